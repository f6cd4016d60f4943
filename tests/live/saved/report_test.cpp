#include <gmock/gmock.h>

#include "base/file.h"
#include "support/environment.h"
#include "support/trace.h"

namespace readlat::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class SavedRun : public testing::Test {
 protected:
  /// Runs `script` in a folder of its own, where `readlat` is a command and $FIXTURES is set.
  Result attempt(const std::string& script) const {
    return run_shell("set -eo pipefail; cd '" + folder.path() + "'; CALLS='" + workload("calls") +
                     "'; SOURCE='" + source_path("") +
                     "'; FIXTURES=$SOURCE/tests/fixtures/saved\n" +
                     "readlat() { \"$READLAT\" \"$@\"; }\n" + script);
  }

  std::string shell(const std::string& script) const {
    const auto result = attempt(script);
    EXPECT_EQ(result.status, 0) << result;
    return result.out;
  }

  /// latency.json, counters.json, samples.json and events.json.
  void save_each_kind() const {
    shell(R"(
      readlat --syscall read --syscall write --by comm,pid,errno -i 0.05 --format json \
        -o latency.json -- "$CALLS" name==1+1 read=30 sleep=120 write=2 read_ebadf=1
      readlat stat -e task-clock,page-faults,cycles -i 0.05 --format json -o counters.json -- sleep 0.1
      readlat sample -e page-faults -c 5 --by pid --format json -o samples.json -- true
      readlat list events --format json >events.json)");
  }

  /// The published schema lets later versions add fields. Here each has to be in it.
  void expect_schema(const std::string& files) const {
    shell("cat " + files + R"( | split --lines=1 - line.
      jq '."$defs" |= walk(if type == "object" and has("properties")
                           then .additionalProperties = false else . end)' \
        "$SOURCE/docs/schema.json" >schema
      /usr/bin/python3 -m jsonschema $(printf -- '-i %s ' line.*) schema)");
  }

  TempDir folder;
};

TEST_F(SavedRun, KeepsEveryFieldOfEveryKindThroughJq) {
  save_each_kind();
  shell(R"(
    for kind in latency counters samples events; do
      # Rates come from the length of the run, which is saved to the microsecond.
      same='del(.elapsed_seconds, .rows[].derived.value)'
      tail -n 1 $kind.json | jq -S "$same" >wanted
      for filter in cat 'jq .' 'jq -S --tab .' 'jq -s .' 'sed s/$/\r/'; do
        $filter <$kind.json | readlat report - --format json | jq -S "$same" | diff wanted -
      done
    done
    readlat report latency.json --intervals --format json | cmp - latency.json)");
}

TEST_F(SavedRun, MatchesTheSchemaWhichNamesEveryField) {
  save_each_kind();
  shell(R"(
    sed 's/"host":"/&other-/' latency.json >other.json
    readlat report latency.json other.json --by host,comm --format json >merged.json
    readlat diff latency.json other.json --fail-if 'calls>1%' --format json >diff.json
    readlat diff counters.json counters.json --format json >>diff.json)");
  expect_schema("./*.json $FIXTURES/*.json");
  const auto wrong = attempt(R"(
    tail -n 1 latency.json | jq '.rows[0].count = null' >wrong
    /usr/bin/python3 -m jsonschema -i wrong "$SOURCE/docs/schema.json")");
  EXPECT_THAT(wrong.err, HasSubstr("is not of type 'integer'"));
}

TEST_F(SavedRun, RendersEachKindInItsFormats) {
  save_each_kind();
  EXPECT_THAT(shell("readlat report latency.json --by comm -u"), HasSubstr("@us[read, =1+1]:\n"));
  EXPECT_THAT(shell("readlat report --format csv latency.json"), HasSubstr(",total,read,'=1+1,"));
  EXPECT_THAT(shell("readlat report counters.json --format csv"), HasSubstr(",,page-faults,"));
  EXPECT_THAT(shell("readlat report samples.json --by none --format folded"), StartsWith("true;"));
  EXPECT_THAT(shell("readlat report samples.json --format flamegraph"), StartsWith("<?xml"));
  EXPECT_THAT(shell("readlat report samples.json --format pprof | zcat"), HasSubstr("page-faults"));
  const auto all = shell("readlat report ./*.json");
  for (const char* part : {"write (tracepoint): 2 calls", "CPUs utilized", " taken: ", "opens"}) {
    EXPECT_THAT(all, HasSubstr(part));
  }
  EXPECT_THAT(attempt("readlat report ./*.json --format folded").err,
              HasSubstr("leaves out the latencies, counters, events"));
}

TEST_F(SavedRun, KeepsAnExplanationWholeAndMovesItsTail) {
  shell(R"(
    readlat --syscall read --syscall nanosleep --by file --explain --slowest 3 --slower-than 1ms \
      --format json -o run.json -- "$CALLS" read=300 repeat=200 [ sleep=0 ] repeat=10 [ sleep=5 ]
    # The next command of a report reads the saved run, and that of the run traces again.
    without_next() { sed -E 's/"next":(null|"[^"]*")//g'; }
    readlat report run.json --format json | without_next | cmp - <(tail -n 1 run.json | without_next))");
  expect_schema("run.json");
  EXPECT_EQ(shell("readlat report run.json --tail 4ms --format json | jq .tail.over_ns"),
            "4000000\n");
  expect_refusal(attempt("readlat report $FIXTURES/format1-latency.json --tail p90"), 1,
                 {"--explain"});
}

TEST_F(SavedRun, MergesHostsWithoutPrivileges) {
  const auto merged = parse_trace(attempt(R"(
    for calls in 10 200; do
      readlat --syscall getppid --format json -- "$CALLS" getppid=$calls |
        jq ".host = \"db$calls\"" >$calls.json
    done
    cp "$READLAT" readlat
    chmod -R a+rX .
    setpriv --reuid=65534 --regid=65534 --clear-groups \
      ./readlat report 10.json --by host 200.json --format json)"));
  EXPECT_EQ(merged.total.counts_by("getppid", "host"), (Counts{{"db10", 10}, {"db200", 200}}));
}

TEST_F(SavedRun, OpensAfterSigkill) {
  const auto result = attempt(R"(
    mkfifo input
    exec 3<>input
    "$READLAT" --syscall getppid -i 20ms --format json -o run.json \
      -- "$CALLS" getppid=25 wait=1 <input 2>/dev/null &
    until jq -se 'map(.rows[].count) | add == 25' run.json &>/dev/null; do
      kill -0 $!
      sleep 0.05
    done
    kill -KILL $!
    echo >&3
    wait $! || true
    readlat report run.json)");
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.out, HasSubstr("getppid (tracepoint): 25 calls"));
  EXPECT_THAT(result.err, HasSubstr("run.json: the run was cut off before its total"));
}

TEST_F(SavedRun, NeedsNoMoreMemoryForMoreIntervals) {
  // 100 MB of intervals go through a process that may have 16 MB of data.
  const auto result = attempt(R"(
    line=$(head -n 1 "$FIXTURES/format1-fewest-fields.json" |
      jq -c '.scope = "interval" | .seconds = 1 | .start = "%s" | .padding = "x" * 3000')
    jq -rn 'range(30000) | todate' | awk -v line="$line" '{ printf line "\n", $1 }' |
      (ulimit -d 16000; readlat report - --format html))");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("hold 60,000 calls, in columns of 64\u00a0s"));
}

TEST_F(SavedRun, RefusesWithOneClearError) {
  shell(R"(cp "$FIXTURES/format1-latency.json" run.json; echo kept >out)");
  expect_refusal(attempt("readlat report"), 2, {"needs a FILE"});
  expect_refusal(attempt("readlat report run.json --tpo 3"), 2, {"--top"});
  expect_refusal(attempt("readlat report run.json -o ./run.json"), 2, {"would overwrite"});
  expect_refusal(attempt("readlat report run.json gone.json -o out"), 1, {"gone.json", "No such"});
  expect_refusal(attempt("readlat report ."), 1, {"directory"});
  expect_refusal(attempt("readlat report run.json --by pid"), 1,
                 {"--by pid", "host, comm or none"});
  expect_refusal(attempt("readlat report run.json --format pprof -o out"), 1, {"for stacks"});
  expect_refusal(attempt("readlat report /dev/zero"), 1, {"not a JSON object"});
  expect_refusal(attempt(R"(readlat report <(printf '{"a":"'; tr '\0' x </dev/zero 2>/dev/null))"),
                 1, {"limit of 128 MiB"});
  EXPECT_EQ(read_file(folder / "out"), "kept\n");
}

TEST_F(SavedRun, MeansAndDataMatchTheSchemaAndComeBackWhole) {
  shell(R"(
    readlat stat -r 2 -e faults,cycles,user_time,faults:h --format json -o means.json -- true
    readlat sample -e page-faults -c 5 --by cacheline --format json -o data.json -- true
    rows() { jq -S '.rows | del(.[].derived)'; }  # Rates follow the rounded seconds.
    for run in means.json data.json; do readlat report $run --format json | rows | cmp - <(rows <$run); done)");
  expect_schema("means.json data.json");
}

}  // namespace
}  // namespace readlat::test
