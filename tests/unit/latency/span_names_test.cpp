#include <gtest/gtest.h>

#include "base/error.h"
#include "trace/spec/spans.h"

namespace readlat::trace {
namespace {

TEST(SpanNames, APrefixGivesThePointsKind) {
  using enum Point::Kind;
  const auto parsed = [](std::string_view text) {
    const Point point = parse_point(text);
    return std::tuple(point.kind, point.returns, point.name);
  };
  EXPECT_EQ(parsed("lock:contention_begin"),
            std::tuple(kTracepoint, false, "lock:contention_begin"));
  EXPECT_EQ(parsed(" usdt::query__start "), std::tuple(kUsdt, false, ":query__start"));
  EXPECT_EQ(parsed("func:./app:enqueue"), std::tuple(kFunction, false, "./app:enqueue"));
  EXPECT_EQ(parsed("uretprobe:libc:read"), std::tuple(kFunction, true, "libc:read"));
  EXPECT_EQ(parsed("return:vfs_read"), std::tuple(kFunction, true, "vfs_read"));
  EXPECT_EQ(parsed("syscall:read"), std::tuple(kSyscall, false, "read"));
  EXPECT_EQ(parsed("t:syscalls:sys_exit_read"), std::tuple(kSyscall, true, "read"));
}

TEST(SpanNames, ACommaInAFunctionsNameDoesNotSplit) {
  const Span span = parse_span("func::Map<int, int>::put(int, int), return::operator<");
  EXPECT_EQ(span.start.name, ":Map<int, int>::put(int, int)");
  EXPECT_EQ(span.end.name, ":operator<");
  EXPECT_EQ(parse_span("func::operator<<,func::main.(*T).Get").end.name, ":main.(*T).Get");
}

TEST(SpanNames, ASpanHasTwoPoints) {
  for (const char* text : {"", "a", "a,", ",b", "a,b,c", "func:,b"})
    EXPECT_THROW(parse_span(text), Error) << text;
}

}  // namespace
}  // namespace readlat::trace
