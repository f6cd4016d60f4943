#include <bpf/libbpf.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "readlat/latency.h"

namespace readlat::test {
namespace {

int logged_messages = 0;

int count_message(libbpf_print_level /*level*/, const char* /*format*/, va_list /*arguments*/) {
  return ++logged_messages;
}

TEST(Library, GivesItsHostsLibbpfLoggerBack) {
  const auto before = libbpf_set_print(count_message);
  LatencyTrace({.syscalls = {"fsync"}, .pids = {getpid()}}).stop();
  EXPECT_EQ(libbpf_set_print(before), count_message);
  EXPECT_EQ(logged_messages, 0);
}

}  // namespace
}  // namespace readlat::test
