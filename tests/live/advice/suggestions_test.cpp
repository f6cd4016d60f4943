// What a message suggests is cut out of it, and run in a shell as it was printed.
#include <gmock/gmock.h>

#include <regex>

#include "support/environment.h"
#include "support/process.h"

namespace readlat::test {
namespace {

struct Case {
  /// It brings the message about.
  std::string first;
  /// Its group is the suggestion.
  std::string pattern;
  /// "$1" stands for the suggestion.
  std::string then = "$1";
};

void follow(const std::vector<Case>& cases) {
  const TempDir folder;
  const auto shell = [&](const std::string& script) {
    return run_shell(R"(readlat() { "$READLAT" "$@"; }; cd )" + folder.path() + "; " + script);
  };
  for (const auto& [first, pattern, then] : cases) {
    const auto said = shell(first);
    const std::string text = said.err + said.out;
    std::smatch found;
    if (!std::regex_search(text, found, std::regex(pattern))) {
      ADD_FAILURE() << first << " does not say " << pattern << said;
      continue;
    }
    const auto result = shell(found.format(then));
    EXPECT_EQ(result.status, 0) << found.format(then) << result;
    EXPECT_THAT(result.err, testing::Not(testing::HasSubstr("had no calls"))) << result;
  }
}

TEST(Suggestions, OfNames) {
  const std::string odd = "cp /bin/bash \"it's a\tshell\"; ";
  follow({
      {"readlat --func malloc -- ls", "use (--func libc:malloc)\\.", "readlat $1 -- ls"},
      {"readlat --func openat -- ls", "use (--syscall \\w+)", "readlat $1 -- ls"},
      {"readlat --func :malloc -- cat", "use (\\S+)\\.", "readlat --func $1 -- cat"},
      {"readlat --func libm:qsort -- true", "use (\\S+)\\.", "readlat list funcs $1"},
      {"readlat --func :no_such_thing_at_all -- bash", "See (readlat list .*)"},
      {odd + "readlat --func ':zz*' -- ./it*", "See (readlat list .*)"},
      {"readlat --func 'libc:*' -- true", "See (readlat list .*)"},
      {"readlat -r --func 'libc:^[a-z_]' -- true", "See (readlat list .*)"},
      {"readlat --func 'qqq*' -- true", "(readlat list funcs) shows"},
      {"readlat --syscall qqqq -- true", "(readlat list syscalls) shows"},
      {"readlat --span qqqq,zzzz -- true", "(readlat list tracepoints) shows"},
      {"readlat stat -e qqqqqqqq -- true", "(readlat list events)"},
      {"readlat libc:read", "use (--func \\S+)\\.", "readlat $1 -- cat"},
      {"readlat -r --func '(' -- true", "such as ('.*')", "readlat list funcs $1"},
#if defined(__x86_64__)
      {"readlat --syscall open -- ls", "Try (--syscall \\S+)\\.", "readlat $1 -- ls"},
#endif
  });
}

TEST(Suggestions, OfOptions) {
  const std::string family = "sh -c 'sleep 2; exit' & sleep 0.2; ";
  follow({
      {"readlat -d 1 -- true", "such as --func vfs_read or (--syscall read)", "readlat $1 -- cat"},
      {"readlat -d 1 -- true", "See (readlat --help)"},
      {"readlat --syscall read --tail p99 -- cat", "Add (\\S+)\\.",
       "readlat --syscall read --tail p99 $1 -- cat"},
      {"readlat --syscall read -o a.json -- cat", "give (--format \\w+)",
       "readlat --syscall read -o a.json $1 -- cat && jq . a.json"},
      {"readlat --syscall read --slower-than 1 -- cat", "write (\\w+)",
       "readlat --syscall read --slower-than $1 -- cat"},
      {"readlat --syscall read --explain --tail 99 -- cat", "write (\\w+)",
       "readlat --syscall read --explain --tail $1 -- cat"},
      {"readlat --syscall read --by device -- cat", "use (--by \\w+)",
       "readlat --syscall read $1 -- cat"},
      {family + "readlat --syscall read -d 0.1 -p $!", "Add (--\\w+)",
       family + "readlat --syscall wait4 -p $! $1 --format json"},
      {"readlat sample -e cpu-clock --slower-than 1ms -- cat", "such as (.*)\\.",
       "readlat sample -e cpu-clock --slower-than 1ms $1 -- cat"},
  });
}

TEST(SuggestionsGuest, ForTheKernelAndTheWholeMachine) {
  follow({
      {"readlat --func '*' -d 1", "See (readlat list .*)"},
      {"readlat --func ext4:vfs_read -d 1", "use (--func \\w+)", "readlat $1 -- cat"},
      {"readlat --disk --explain", "(readlat --reads --explain)", "$1 -- cat"},
      {"readlat -d 1 -- true", "such as (--func \\w+)", "readlat $1 -- cat"},
  });
}

}  // namespace
}  // namespace readlat::test
