// The calls that were stuck before `readlat top` began.
#include <gmock/gmock.h>

#include "support/environment.h"
#include "support/json.h"
#include "support/tally.h"

namespace readlat::test {
namespace {

using testing::UnorderedElementsAre;
using testing::UnorderedElementsAreArray;

class EarlierCalls : public testing::Test {
 protected:
  /// `launcher` has to execute the workload, or to start it as a descendant.
  void start(const Argv& launcher = {}) {
    output_ = stuck_.emplace(launcher + Argv{workload("stuck"), folder_.path()}).await_out("ready");
  }

  Argv top(const std::string& options) const {
    return Argv{readlat_path(), "top", "-p", std::to_string(stuck_->pid())} +
           words("--children --format json " + options);
  }

  /// "THREAD CALL [LOCK] [HOLDER]" for each, with the folder left out of the locks' names.
  std::vector<std::string> stuck_calls(const std::string& options) const {
    const auto result = run(top(options + " -d 0.3"));
    EXPECT_EQ(result.status, 0) << result;
    const Json total = json_lines(result.out).back();
    std::vector<std::string> calls;
    for (const auto& call : total.value("running", Json::array())) {
      EXPECT_TRUE(call.value("began_earlier", false)) << call;
      std::string line = call.value("comm", "") + " " + call.value("target", "");
      const Json& wait = call.at("wait");
      if (const auto lock = wait.value("lock", Json()); lock.is_string()) {
        const std::string name = lock;
        const auto last = name.substr(name.rfind('/') + 1);
        line += " " + last.substr(0, last.find('+'));
      }
      if (const auto holder = wait.value("holder", Json()); holder.is_object())
        line += " " + holder.value("name", "");
      calls.push_back(line);
    }
    return calls;
  }

  std::vector<std::string> all_that_are_held_up() const {
    std::vector<std::string> calls{"on_mutex futex plain_mutex holder",
                                   "on_pi_mutex futex pi_mutex holder",
                                   "on_rwlock futex table_lock",
                                   "on_flock flock whole keeper",
                                   "behind_flock flock whole keeper",
                                   "on_range fcntl ranges keeper",
                                   "on_open_file fcntl opened keeper",
                                   "on_pipe write",
                                   "on_socket sendto"};
    if (said(output_, "faults") == "1") calls.emplace_back("on_fault page_fault");
    return calls;
  }

  TempDir folder_;
  std::optional<Process> stuck_;
  std::string output_;
};

TEST_F(EarlierCalls, AreFoundWithTheirHoldersAndWithoutIdleThreads) {
  start();
  EXPECT_THAT(stuck_calls(""), UnorderedElementsAreArray(all_that_are_held_up()));
}

TEST_F(EarlierCalls, AreOnlyThoseThatTheRunChooses) {
  start();
  EXPECT_THAT(stuck_calls("--syscall flock,write --not-comm on_flock"),
              UnorderedElementsAre("behind_flock flock whole keeper", "on_pipe write"));
  EXPECT_THAT(stuck_calls("--comm on_mutex --comm on_range -r --not-syscall ^fut"),
              UnorderedElementsAre("on_range fcntl ranges keeper"));
}

using EarlierCallsGuest = EarlierCalls;

TEST_F(EarlierCallsGuest, HaveTheirHoldersInAnotherPidNamespace) {
  start(words("unshare --pid --fork --mount-proc --kill-child"));
  EXPECT_THAT(stuck_calls(""), UnorderedElementsAreArray(all_that_are_held_up()));
}

}  // namespace
}  // namespace readlat::test
