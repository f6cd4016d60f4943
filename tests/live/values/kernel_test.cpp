// The values of system calls, spans and kernel functions.
#include <sys/syscall.h>

#include "requests.h"

namespace readlat::test {
namespace {

std::string loopback(const Result& result, const char* label) {
  return "\"127.0.0.1:" + said(result.err, label) + "\"|" + said(result.err, label);
}

void expect_peers(const Trace& result) {
  EXPECT_EQ(keyed(result, "recvfrom"), (Counts{{loopback(result, "first"), 5},
                                               {loopback(result, "second"), 3},
                                               {R"("server.sock"|null)", 2},
                                               {loopback(result, "sender"), 4}}));
  EXPECT_EQ(keyed(result, "recvmsg"), (Counts{{loopback(result, "sender"), 1}}));
  EXPECT_EQ(keyed(result, "sendto"), (Counts{{loopback(result, "receiver"), 5}}));
  EXPECT_EQ(keyed(result, "connect"), (Counts{{loopback(result, "first"), 1},
                                              {loopback(result, "second"), 1},
                                              {R"("server.sock"|null)", 1}}));
  // The server's ends have their own port, and the clients as their peers.
  EXPECT_THAT(
      result.total.counts_by("read", "port"),
      IsSupersetOf(Counts{{said(result.err, "first"), 5}, {said(result.err, "second"), 3}}));
  const auto client = result.total.row("read", {{"port", said(result.err, "first")}}).key;
  EXPECT_EQ(result.total.row("accept4", client).count, 1U);
  EXPECT_NE(client.at("peer"), "127.0.0.1:" + said(result.err, "first"));
}

const Argv kOnSockets{"--syscall", "recvfrom,recvmsg,sendto,connect,accept4,read", "--by",
                      "peer,port"};

TEST_F(Requests, SocketsHaveTheirPeersAndPorts) {
  expect_peers(trace(kOnSockets, scenes({"sockets"})));
}

TEST_F(Requests, APathIsTheFileWhetherOrNotItExists) {
  EXPECT_THAT(keyed(trace({"--syscall", "newfstatat", "--by", "file,errno"}, scenes({"paths"}))),
              IsSupersetOf(Counts{{quoted("sub/present") + R"(|"OK")", 4},
                                  {quoted("absent") + R"(|"ENOENT")", 2},
                                  {R"("/nowhere/at/all"|"ENOENT")", 1},
                                  {quoted("mapped") + R"(|"OK")", 1},
                                  {R"-("(unreadable)"|"EFAULT")-", 1}}));
}

TEST_F(Requests, TheFilterOnFilesTakesPathsToo) {
  const auto result = trace(
      {"--syscall", "newfstatat", "--by", "file", "--file", "mapped", "--file", folder_ / "sub/"},
      scenes({"paths"}));
  EXPECT_EQ(keyed(result), (Counts{{quoted("sub/present"), 4}, {quoted("mapped"), 1}}));
  EXPECT_EQ(result.total.ledger.entered, 5U);
}

TEST_F(Requests, APathIsReadOnlyIfItIsAskedFor) {
  const Argv slow_calls{"--syscall", "newfstatat", "--slowest", "100"};
  EXPECT_THAT(trace(slow_calls, scenes({"paths"})).out, Not(HasSubstr("absent")));
  const TempDir other;
  EXPECT_THAT(
      trace(slow_calls + Argv{"--show", "file"}, {workload("requests"), other.path(), "paths"}).out,
      HasSubstr(other / "absent"));
}

TEST_F(Requests, OperationsHaveNames) {
  const Argv calls{"--syscall", "futex,ioctl,fcntl", "--by", "op"};
  EXPECT_EQ(keyed(trace(calls, scenes({"operations"}))), (Counts{{R"("FUTEX_WAKE")", 3},
                                                                 {R"("FUTEX_WAIT")", 2},
                                                                 {R"("FUTEX_WAKE_BITSET")", 1},
                                                                 {R"("FIONREAD")", 1},
                                                                 {R"("0xc0de7e57")", 1},
                                                                 {R"("F_GETFL")", 1}}));
  EXPECT_EQ(keyed(trace({"--syscall", "futex", "--by", "errno", "--where", "op == FUTEX_WAIT"},
                        scenes({"operations"}))),
            (Counts{{R"("EAGAIN")", 2}}));
}

TEST_F(Requests, SystemCallsHaveTheKernelsNamesAndTypes) {
  const auto result =
      trace({"--syscall", "pread64", "--by", "args.count,arg3,ret", "--where", "args.count < 4"},
            scenes({"operations"}));
  EXPECT_EQ(keyed(result), (Counts{{"1|2|1", 4}, {"3|0|3", 1}, {"1|0|-9", 1}}));
  EXPECT_EQ(keyed(trace({"--syscall", "pread64", "--by", "args.fd", "--where", "ret == -EBADF"},
                        scenes({"operations"}))),
            (Counts{{"-1", 1}}));
}

TEST_F(Requests, TheCallerOfASystemCallIsOutsideTheCLibrary) {
  EXPECT_THAT(keyed(trace({"--syscall", "pread64", "--by", "caller"}, scenes({"callers"}))),
              IsSupersetOf(Counts{{R"("load_config")", 2}, {R"("load_data")", 5}}));
}

TEST_F(Requests, ASpanHasTheArgumentsOfItsStart) {
  const auto result = trace({"--span", "sys_enter,sys_exit", "--by", "args.regs->si & 0x7f",
                             "--where", "args.id == " + std::to_string(SYS_futex)},
                            scenes({"operations"}));
  EXPECT_EQ(keyed(result), (Counts{{"1", 3}, {"0", 2}, {"10", 1}}));
  expect_refusal(run(trace_command({"--span", "sys_enter,sys_exit", "--by", "ret"}, {"true"})), 2,
                 {"returns nothing"});
}

TEST_F(Requests, AFamilyDoesWithoutAValueAndANamedTargetDoesNot) {
  const auto result = trace({"--syscall", "*", "--by", "args.cmd"}, scenes({"operations"}));
  EXPECT_THAT(result.err, HasSubstr("has no value for some targets"));
  EXPECT_EQ(keyed(result, "fcntl"), (Counts{{"3", 1}}));
  EXPECT_EQ(keyed(result, "futex"), (Counts{{"null", 6}}));
  expect_refusal(run(trace_command({"--syscall", "fcntl,futex", "--by", "args.cmd"}, {"true"})), 2,
                 {"futex has no such argument"});
}

TEST_F(Requests, ACallThatItsResultWillDecideIsBesideTheLedger) {
  Tracer tracer(
      {"--syscall", "read", "--where", "args.fd == 0", "--where", "ret > 0", "-i", "0.05"},
      scenes({"wait"}));
  tracer.await_out(R"("undecided":1)");
  const auto result = parse_trace(tracer.finish());
  EXPECT_EQ(result.total.ledger.entered, 0U);
  EXPECT_EQ(total_of(result).at("where").at("undecided"), 0);
  EXPECT_THAT(result.err, HasSubstr("--where may have left them all out"));
}

TEST(Substitutes, DoNotLendTheirArguments) {
  const auto result = run(trace_command({"--func", "vfs_read", "--by", "arg2"}, {"true"}));
  if (kernel_can_probe_functions()) {
    EXPECT_EQ(result.status, 0) << result;
  } else {
    expect_refusal(result, 2, {"is timed in its place", "--syscall read"});
  }
}

class RequestsGuest : public Requests {};

TEST_F(RequestsGuest, KernelFunctionsHaveValuesOnEveryBackend) {
  const std::string name = "args.file->f_path.dentry->d_name.name";
  for (const char* backend : {"fentry", "kprobe"}) {
    const auto result = trace(
        {"--func", "vfs_read", "--backend", backend, "--where", "str(" + name + ") ~ fil*", "--by",
         "args.file->f_flags & 0x400,arg2,ret,sym(args.file->f_op->open),caller,stack"},
        scenes({"operations"}));
    EXPECT_EQ(result.total.ledger.entered, 5U) << result;
    EXPECT_EQ(
        result.total
            .row("vfs_read", {{"args.file->f_flags & 0x400", "0"}, {"arg2", "1"}, {"ret", "1"}})
            .count,
        4U);
    const auto& key =
        result.total
            .row("vfs_read", {{"args.file->f_flags & 0x400", "1024"}, {"arg2", "3"}, {"ret", "3"}})
            .key;
    EXPECT_THAT(key.at("sym(args.file->f_op->open)"), testing::AnyOf("0x0", "shmem_file_open"));
    EXPECT_THAT(key.at("caller"), testing::EndsWith("pread64"));
    EXPECT_THAT(key.at("stack"),
                testing::ContainsRegex(
                    R"(;main;.*pread.*;do_syscall_64_\[k\];.*pread64_\[k\];vfs_read_\[k\]$)"));
  }
}

// A plain number has a build of its own. vfs_read calls rw_verify_area, which takes the slow path.
TEST_F(RequestsGuest, PlainArgumentsAreReadInNestedCalls) {
  for (const auto& backend : distinct_backends()) {
    const auto result = trace({"--func", "vfs_read", "--func", "rw_verify_area", "--backend",
                               backend, "--by", "args.count"},
                              scenes({"operations"}));
    for (const char* function : {"vfs_read", "rw_verify_area"})
      EXPECT_GE(result.total.row(function, {{"args.count", "3"}}).count, 1U) << result;
    EXPECT_EQ(keyed(trace({"--func", "vfs_read", "--backend", backend, "--by", "arg2", "--where",
                           "arg2 == 3"},
                          scenes({"operations"}))),
              (Counts{{"3", 1}}));
  }
}

// do_futex has seven arguments.
TEST_F(RequestsGuest, SocketsAndArgumentsOnTheStackAreFound) {
  const auto result = trace({"--func", "tcp_sendmsg", "--by", "peer,port"}, scenes({"sockets"}));
  EXPECT_THAT(keyed(result), IsSupersetOf(Counts{{loopback(result, "first"), 5},
                                                 {loopback(result, "second"), 3}}));
  for (const auto& backend : distinct_backends()) {
    EXPECT_EQ(keyed(trace({"--func", "do_futex", "--backend", backend, "--by", "hex(args.val3)",
                           "--where", "args.op == 10"},
                          scenes({"operations"}))),
              (Counts{{R"("0x55")", 1}}));
  }
}

TEST_F(RequestsGuest, SystemCallsSpansAndUserFunctionsHaveValues) {
  expect_peers(trace(kOnSockets, scenes({"sockets"})));
  const auto result = trace({"--syscall", "newfstatat,pread64", "--func", ":load_*", "--span",
                             "sys_enter,sys_exit", "--by", "file,caller"},
                            scenes({"paths", "callers"}));
  EXPECT_THAT(keyed(result, "newfstatat"), Contains(Pair(quoted("mapped") + R"(|"main")", 1)));
  EXPECT_THAT(keyed(result, "pread64"), Contains(Pair(quoted("file") + R"(|"load_data")", 5)));
  EXPECT_EQ(keyed(result, ":load_config"), (Counts{{R"(null|"main")", 2}}));
  EXPECT_THAT(keyed(result, "sys_enter,sys_exit"),
              testing::Each(Pair(testing::ContainsRegex("syscall"), testing::Gt(0))));
}

}  // namespace
}  // namespace readlat::test
