#include <fcntl.h>
#include <gmock/gmock.h>
#include <linux/futex.h>
#include <sys/mman.h>

#include "trace/names/syscall_table.h"
#include "trace/read/earlier_threads.h"
#include "trace/read/earlier_waits.h"
#include "trace/read/thread_memory.h"

namespace readlat::trace {
namespace {

using testing::ElementsAre;
using enum model::Activity;

BlockedCall blocked_in(const std::string& name, uint64_t second = 0, uint64_t third = 0) {
  return {.number = syscall_table().at(name)[ABI_NATIVE], .arguments = {0, second, third}};
}

bool held_up(const BlockedCall& call, model::Activity activity,
             const std::vector<std::string>& frames) {
  return (activity == kBlocked || may_be_held_up(call)) &&
         is_held_up(call, {.activity = activity, .frames = frames, .kernel_frames = frames.size()});
}

TEST(ThreadFiles, ANameCannotPassForOtherFields) {
  const std::string rest =
      " D 1 7 7 0 -1 4194368 1 0 0 0 0 0 0 0 20 0 2 0 8800 1 2 3 4 5 6 0 0 0 0 0 0 1 0 0 -1 3 0\n";
  const auto stat = parse_thread_stat("7 (a) S 1 (\n)" + rest);
  ASSERT_TRUE(stat);
  EXPECT_EQ(stat->comm, "a) S 1 (\n");
  EXPECT_EQ(stat->state, 'D');
  EXPECT_EQ(stat->flags, 4194368U);
  EXPECT_EQ(stat->start_ticks, 8800U);
  EXPECT_EQ(stat->cpu, 3);
  for (const auto* broken : {"", "7 (a", "7 )a( S", "7 (a) S 1"})
    EXPECT_FALSE(parse_thread_stat(broken)) << broken;
}

TEST(ThreadFiles, ACallHasItsAbiAndArguments) {
  const auto number = std::to_string(syscall_table().at("flock")[ABI_NATIVE].value());
  const std::string arguments = " 0x3 0x2 0x0 0x0 0x0 0xff ";
  const auto call = parse_blocked_call(number + arguments + "0x7ffc00001000 0x401000\n").value();
  EXPECT_EQ(call.name(), "flock");
  EXPECT_THAT(call.arguments, ElementsAre(3, 2, 0, 0, 0, 255));
  EXPECT_EQ(call.stack_pointer, 0x7ffc00001000U);
  EXPECT_EQ(call.program_counter, 0x401000U);
  EXPECT_NE(parse_blocked_call(number + arguments + "0xffd01000 0xf7f01000\n").value().name(),
            "flock");
  EXPECT_FALSE(parse_blocked_call("-1 0x7ffc00001000 0x401000\n").value().number);
  for (const auto* other : {"running\n", "", "5 0x1 0x2", "-1 0x1 zz"})
    EXPECT_FALSE(parse_blocked_call(other)) << other;
}

TEST(ThreadFiles, FramesAndFieldsLoseTheirDecorations) {
  EXPECT_THAT(
      parse_kernel_stack("[<0>] a.isra.0+0x1/0x9 [ext4]\n[<0>] b+0x1/0x2\n[<0>] 0xffff01\n"),
      ElementsAre("a", "b", "[kernel]"));
  EXPECT_EQ(named_field("inode:\t1\nino:\t22\n", "ino"), "22");
  EXPECT_EQ(named_field("inode:\t1\n", "ino"), "");
}

TEST(EarlierWaits, DelaysCount) {
  EXPECT_TRUE(held_up(blocked_in("fsync"), kBlocked, {"jbd2_log_wait_commit"}));
  EXPECT_TRUE(held_up(blocked_in("clone"), kBlocked, {"percpu_rwsem_wait", "copy_process"}));
  EXPECT_TRUE(held_up(blocked_in("read"), kSleeping, {"request_wait_answer"}));
  EXPECT_TRUE(held_up(blocked_in("splice"), kSleeping, {"pipe_wait_writable"}));
  EXPECT_TRUE(held_up({}, kBlocked, {"folio_wait_bit_common", "handle_mm_fault"}));
}

TEST(EarlierWaits, TheCallDecidesWhereTheStackIsHidden) {
  for (const auto& call :
       {blocked_in("flock"), blocked_in("fcntl", F_OFD_SETLKW), blocked_in("sendmsg"),
        blocked_in("futex", FUTEX_LOCK_PI_PRIVATE), blocked_in("futex", FUTEX_WAIT_PRIVATE, 2)})
    EXPECT_TRUE(held_up(call, kSleeping, {})) << call.name();
  for (const auto& call : {blocked_in("read"), blocked_in("epoll_pwait"), blocked_in("splice"),
                           blocked_in("futex", FUTEX_WAIT_BITSET_PRIVATE, 0),
                           blocked_in("futex", FUTEX_WAIT_REQUEUE_PI, 2)})
    EXPECT_FALSE(held_up(call, kSleeping, {})) << call.name();
  EXPECT_TRUE(held_up({}, kBlocked, {}));
  EXPECT_FALSE(held_up(blocked_in("clone3"), kBlocked, {}));
}

TEST(EarlierWaits, IdleAndFrozenThreadsDoNotCount) {
  EXPECT_FALSE(held_up(blocked_in("ioctl"), kSleeping, {"some_driver_wait"}));
  EXPECT_FALSE(held_up(blocked_in("sendfile"), kSleeping, {"pipe_wait_readable"}));
  EXPECT_FALSE(
      held_up(blocked_in("clone"), kBlocked, {"wait_for_completion_state", "kernel_clone"}));
  EXPECT_FALSE(held_up(blocked_in("flock"), kSleeping, {"do_freezer_trap", "get_signal"}));
  EXPECT_FALSE(held_up({}, kBlocked, {"__refrigerator", "get_signal", "asm_exc_page_fault"}));
}

TEST(EarlierThreads, FollowTheFilterOnTasks) {
  const auto chooses = [](const TaskFilter& tasks, const ThreadStat& thread) {
    return EarlierThreads(tasks).is_chosen_sleeper(thread);
  };
  const ThreadStat sleeper{.comm = "fifteen_letters", .state = 'S', .cpu = 1};
  EXPECT_TRUE(chooses({.comms = {"fifteen_letters_and_more"}, .cpus = {1}}, sleeper));
  EXPECT_FALSE(chooses({.comms = {"fifteen"}}, sleeper));
  EXPECT_FALSE(chooses({.not_comms = {"fifteen_letters"}}, sleeper));
  EXPECT_FALSE(chooses({.cpus = {0, 2}}, sleeper));
  for (const char state : {'R', 'T', 't', 'Z', 'I'}) EXPECT_FALSE(chooses({}, {.state = state}));
  EXPECT_FALSE(chooses({}, {.state = 'D', .flags = 0x208040}));
  for (const TaskFilter& nobody : {TaskFilter{.command = {"true"}}, TaskFilter{.pids = {getpid()}}})
    EXPECT_TRUE(EarlierThreads(nobody).list().empty());
}

TEST(ThreadMemory, BringsNoPageIn) {
  const auto page = static_cast<size_t>(getpagesize());
  auto* pages = static_cast<char*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  pages[page - 1] = 'x';
  const ThreadId self{getpid(), gettid()};
  EXPECT_EQ(read_resident(self, reinterpret_cast<uint64_t>(pages + page - 1), 8), "x");
  EXPECT_EQ(read_resident(self, reinterpret_cast<uint64_t>(pages + page), 8), "");
  EXPECT_EQ(read_resident(self, UINT64_MAX - 3, 8), "");
  munmap(pages, 2 * page);
}

}  // namespace
}  // namespace readlat::trace
