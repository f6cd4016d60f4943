#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "trace/sources/io_arguments.h"

namespace readlat::trace {
namespace {

using Fields = std::vector<int>;
using kernel::Parameter;

Fields fields_of(const site& place) {
  const io_arguments& io = place.io;
  return {io.file_source, io.file, io.size_source, io.size, io.offset_source, io.offset};
}

Parameter pointer(const char* name, const char* type = "") {
  return {name, type, true, 8};
}
Parameter number(const char* name, unsigned size = 8) {
  return {name, "", false, size};
}

site function(std::vector<Parameter> parameters, const char* result = "ssize_t") {
  site place{};
  describe_function_io({.parameters = std::move(parameters), .result_type = result}, place);
  return place;
}

site system_call(const char* name, bool destination = false) {
  site place{};
  describe_syscall_io(name, destination, place);
  return place;
}

TEST(FunctionArguments, OfVfsRead) {
  const site place =
      function({pointer("file", "file"), pointer("buf"), number("count"), pointer("pos")});
  EXPECT_EQ(fields_of(place), (Fields{FILE_POINTER, 0, SIZE_VALUE, 2, OFFSET_POINTER, 3}));
  EXPECT_EQ(place.flags, SITE_RETURNS_BYTES);
}

TEST(FunctionArguments, OfAKiocbAndAnIterator) {
  EXPECT_EQ(fields_of(function({pointer("iocb", "kiocb"), pointer("to", "iov_iter")})),
            (Fields{FILE_KIOCB, 0, SIZE_ITERATOR, 1, OFFSET_KIOCB, 0}));
}

TEST(FunctionArguments, ACopyGoesByItsSource) {
  EXPECT_EQ(fields_of(function({pointer("file_in", "file"), number("pos_in"),
                                pointer("file_out", "file"), number("pos_out"), number("len")})),
            (Fields{FILE_POINTER, 0, SIZE_VALUE, 4, OFFSET_VALUE, 1}));
}

TEST(FunctionArguments, OnlyASignedSizeIsBytes) {
  EXPECT_EQ(function({pointer("file", "file"), number("datasync", 4)}, "int").flags, 0);
}

TEST(FunctionArguments, NothingIsTakenWithoutAFileInARegister) {
  EXPECT_EQ(fields_of(function({number("fd", 4), pointer("buf"), number("count")})), Fields(6));
  EXPECT_EQ(fields_of(function({number("pair", 16), pointer("file", "file")})), Fields(6));
  std::vector<Parameter> seven(6, number("x"));
  seven.push_back(pointer("file", "file"));
  EXPECT_EQ(fields_of(function(seven)), Fields(6));
}

RC_GTEST_PROP(FunctionArguments, EachIndexIsOfAParameterOfThatKind, ()) {
  const std::vector choices{pointer("file", "file"),
                            pointer("iocb", "kiocb"),
                            pointer("to", "iov_iter"),
                            pointer("pos"),
                            pointer("len"),
                            number("len"),
                            number("len", 4),
                            number("pos"),
                            number("pair", 16)};
  std::vector<Parameter> parameters(8);
  for (auto& parameter : parameters) {
    parameter = choices.at(*rc::gen::resize(100, rc::gen::inRange<size_t>(0, choices.size())));
  }
  const io_arguments io = function(parameters).io;
  RC_ASSERT(std::max({io.file, io.size, io.offset}) < 6);
  const Parameter &file = parameters[io.file], &size = parameters[io.size],
                  &offset = parameters[io.offset];
  RC_ASSERT(io.file_source != FILE_POINTER || file.points_to == "file");
  RC_ASSERT(io.file_source != FILE_KIOCB || file.points_to == "kiocb");
  RC_ASSERT(io.size_source != SIZE_VALUE || (!size.is_pointer && size.size == 8));
  RC_ASSERT(io.size_source != SIZE_ITERATOR || size.points_to == "iov_iter");
  RC_ASSERT(io.offset_source != OFFSET_KIOCB || offset.points_to == "kiocb");
  RC_ASSERT(io.offset_source != OFFSET_POINTER || offset.is_pointer);
  RC_ASSERT(io.offset_source != OFFSET_VALUE || !offset.is_pointer);
}

TEST(SyscallArguments, FollowTheManualPages) {
  EXPECT_EQ(fields_of(system_call("pread64")),
            (Fields{FILE_DESCRIPTOR, 0, SIZE_VALUE, 2, OFFSET_VALUE, 3}));
  EXPECT_EQ(fields_of(system_call("writev")),
            (Fields{FILE_DESCRIPTOR, 0, SIZE_IOVECS, 1, OFFSET_OF_FILE, 0}));
  EXPECT_EQ(fields_of(system_call("mmap")),
            (Fields{FILE_DESCRIPTOR, 4, SIZE_VALUE, 1, OFFSET_VALUE, 5}));
  EXPECT_EQ(fields_of(system_call("fsync")), (Fields{FILE_DESCRIPTOR, 0, 0, 0, 0, 0}));
  EXPECT_EQ(fields_of(system_call("openat")), Fields(6));
  EXPECT_EQ(system_call("lseek").flags | system_call("mmap").flags, 0);
}

TEST(SyscallArguments, ACopyHasTwoEnds) {
  EXPECT_EQ(system_call("sendfile").io.file, 1);
  EXPECT_EQ(system_call("sendfile", true).io.file, 0);
  EXPECT_EQ(system_call("splice").io.file, 0);
  EXPECT_EQ(system_call("copy_file_range", true).io.file, 2);
  EXPECT_EQ(system_call("write", true).io.file, 0);
}

}  // namespace
}  // namespace readlat::trace
