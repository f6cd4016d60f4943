#include <algorithm>

#include "base/file.h"
#include "saved/splitter.h"
#include "unit/saved/files.h"

namespace readlat::test {
namespace {

using render::latency_json;
using testing::HasSubstr;
using testing::IsEmpty;

std::string fixture(const std::string& name) {
  return read_file(source_path("tests/fixtures/saved/format1-" + name + ".json"));
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  EXPECT_THAT(text, HasSubstr(from));
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

/// Three intervals, of 1, 2 and 3 calls, and their total.
std::vector<std::string> run_lines(int64_t start = 0) {
  auto total = latency_run(info_at("db1", start, 3), {"comm"});
  model::Intervals intervals;
  std::vector<std::string> lines;
  for (int i = 0; i < 3; ++i) {
    record(total, {R"(a"}{\\é😀)"}, 1000U << i, i + 1);
    const auto info = info_at("db1", start + i, 1, model::Scope::kInterval);
    lines.push_back(latency_json(intervals.next(total, info)));
  }
  lines.push_back(latency_json(total));
  return lines;
}

uint64_t calls_in(const std::vector<std::string>& texts) {
  return load(texts).latency->total().count();
}

TEST(RunWithoutId, OpensIfItsOnlyIntervalIsAllOfIt) {
  auto total = latency_run(info_at("db1"));
  record(total, {}, 1000, 3);
  auto interval = total;
  interval.info.scope = model::Scope::kInterval;
  EXPECT_EQ(calls_in({latency_json(interval) + latency_json(total)}), 3U);
}

TEST(Format1, IsReadForGood) {
  const auto latency = load({fixture("latency")});
  EXPECT_EQ(latency.latency->total().count(), 508U);
  EXPECT_GE(latency.heat_map.rows().columns().size(), 2U);
  EXPECT_THAT(latency.notes, IsEmpty());
  const auto counters = load({fixture("counters")}).counters.at(0);
  EXPECT_EQ(counters.rows.at(1).tally.estimate, 75U);
  EXPECT_EQ(counters.rows.at(2).status, model::CounterStatus::kNotSupported);
  EXPECT_EQ(model::total_of(load({fixture("samples")}).samples.at(0)).count, 2U);
  EXPECT_THAT(rendered(load({fixture("explain")}), "text"), HasSubstr("the virtio0 interrupt"));
  EXPECT_THAT(rendered(load({fixture("events")}), "text"), HasSubstr("page-faults"));
}

TEST(Format1, NeedsOnlyItsRequiredFields) {
  const auto runs = load({fixture("fewest-fields")});
  EXPECT_THAT(rendered(runs, "csv"), HasSubstr(",total,vfs_read,dd,1000,1124,2\n"));
  EXPECT_FALSE(runs.latency->ledger.kernel_missed);
  EXPECT_EQ(runs.counters.at(0).rows.at(0).value(), 1024);
  EXPECT_EQ(rendered(runs, "folded"), "app;main;touch 4000\n");
  EXPECT_EQ(runs.events.at(0).rows.at(0).config, 4U);
}

TEST(Reading, GivesBackWhatWasSaved) {
  auto run =
      latency_run(info_at("db1"), {"pid", "comm"}, {"read", "tracepoint", "vfs_read", "why"});
  record(run, {int64_t{7}, "a\\x1b"}, 0).self_ns = 0;
  record(run, {std::monostate(), ""}, uint64_t{1} << 60U).bytes = 7;
  run.rows[{.target = run.targets[0], .other = true}].latency.record(55, 3);
  run.slowest = {
      {run.targets[0], 1'767'323'045'678'901, 55, "dd", 7, 8, "/a", "reg", 0, 512, -5, "EIO"}};
  run.slow_calls_skipped = 2;
  for (const auto& gap : model::kGaps) run.*gap.count = 3;
  run.ledger = {0, 9, 5, 1, true, 77, {{"no_room", 3}}, 4, std::nullopt};
  EXPECT_EQ(rendered(load({latency_json(run)})), latency_json(run));
}

TEST(Reading, RecoversTheWholeLinesWhereverTheFileEnds) {
  const auto lines = run_lines();
  const auto whole = lines[0] + lines[1] + lines[2] + lines[3];
  for (size_t size = lines[0].size(); size < whole.size() - 1; size += size % 2 + 6) {
    const auto runs = load({whole.substr(0, size)});
    const auto ends = std::ranges::count(whole.substr(0, size + 1), '\n');
    ASSERT_EQ(runs.latency->total().count(), ends * (ends + 1) / 2) << size;
    ASSERT_EQ(runs.latency->info.seconds, ends);
    ASSERT_THAT(runs.notes, has_note("cut off"));
  }
  EXPECT_EQ(calls_in({lines[0] + lines[1].substr(0, 30) + std::string(4096, '\0')}), 1U);
  EXPECT_EQ(calls_in({lines[0] + lines[1].substr(0, 30) + "\r\n"}), 1U);
  EXPECT_THAT(refusal([&] { load({lines[0].substr(0, 99)}); }), HasSubstr("before its first"));
}

TEST(Reading, NeverTakesADamagedMiddleForTheEnd) {
  const auto lines = run_lines();
  for (size_t size = 1; size < lines[1].size() - 1; ++size) {
    for (const char* gap : {"", "\n"}) {
      const auto text = lines[0] + lines[1].substr(0, size) + gap + lines[2] + lines[3];
      ASSERT_THAT(refusal([&] { load({text}); }), HasSubstr("0.json, line ")) << size;
    }
  }
}

TEST(Reading, CountsEachCallOnceHoweverRunsAreLaidInFiles) {
  const auto a = run_lines();
  const auto b = run_lines(10);
  EXPECT_EQ(calls_in({a[0] + a[1] + b[0] + b[1] + b[2] + b[3]}), 3U + 6U);
  EXPECT_EQ(calls_in({a[0] + a[1], a[2] + a[3]}), 6U);
  EXPECT_EQ(calls_in({a[3] + a[2] + a[1] + a[0]}), 6U);
  EXPECT_EQ(calls_in({a[0] + a[2] + a[3]}), 6U);
  EXPECT_THAT(refusal([&] { load({a[3], a[3]}); }), HasSubstr("would count twice"));
  EXPECT_THAT(refusal([&] { load({a[0], a[0]}); }), HasSubstr("would count twice"));
}

TEST(Reading, TakesOtherEncodingsAndLayouts) {
  const auto line = run_lines().back();
  const auto ascii = replaced(line, "é😀", "#");
  std::string utf16 = "\xff\xfe";
  for (const char c : ascii) {
    utf16 += c == '#' ? std::string("\xe9\0\x3d\xd8\0\xde", 6) : std::string{c, '\0'};
  }
  for (const auto& text :
       {"\xef\xbb\xbf" + line, replaced(line, "\n", "\r\n"), "[" + line + "]", utf16,
        replaced(line, ",\"", ",\r\n  \""), replaced(line, ":6,", ":6e0,"),
        replaced(line, "T03:04:05.678Z", " 08:34:05.678+05:30"),
        replaced(line, "{\"min\"", "{\"later\":[{}],\"min\"")}) {
    EXPECT_EQ(rendered(load({text})), line);
  }
}

TEST(Reading, LeavesOutLaterKindsWithANote) {
  const auto runs = load({"{\"format\":1,\"kind\":\"later\"}\n" + run_lines().back()});
  EXPECT_THAT(runs.notes, has_note("\"later\""));
  EXPECT_EQ(runs.latency->total().count(), 6U);
}

TEST(Reading, KeepsControlCodesOfAnEditedFileFromTheTerminal) {
  const auto text = replaced(run_lines().back(), "vfs_read", "\\u001b[2J");
  EXPECT_THAT(rendered(load({text}), "text"), HasSubstr("\\x1b[2J (fentry)"));
}

TEST(Reading, NamesWhatIsWrong) {
  const auto line = run_lines().back();
  const auto with = [&](const char* from, const char* to) { return replaced(line, from, to); };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "holds no saved run"},
      {"vfs_read (fentry): 3 calls\n", "line 1: this is not a JSON object"},
      {line + "Tracing vfs_read\n", "line 2: this is not a JSON object"},
      {"{\"name\": 1}", "not a saved run"},
      {"\x1f\x8b\x08", "zcat"},
      {"{\n\"a\": nul}", "line 2: the JSON is broken at column 9"},
      {"{\"a\":" + std::string(saved::kMaxDepth, '['), "deeper than the limit of 160"},
      {with("\"format\":1", "\"format\":2"), "format 2 is newer"},
      {with("\"count\":6", "\"count\":7"), "rows[0].count is 7, but the buckets hold 6"},
      {with("\"count\":3", "\"count\":-3"), "rows[0].buckets[2].count is not a whole number"},
      {with("\"max\":1124", "\"max\":1999"), "rows[0].buckets[0] is not one of readlat's buckets"},
      {with("\"ledger\"", "\"leger\""), "has no \"ledger\""},
      {with("[\"comm\"]", "[\"pid\"]"), "rows[0].key has no \"pid\""},
      {with("2026-01-02", "2026-02-31"), "start is not a time"},
      {with("\"seconds\":3.0", "\"seconds\":1e300"), "seconds is over"}};
  for (const auto& [text, words] : cases) {
    EXPECT_THAT(refusal([&content = text] { load({content}); }), HasSubstr(words));
  }
}

TEST(Reading, KeepsTheSkippedProbesThatStrictCountsOrEstimatesThem) {
  const auto read = [](const std::vector<std::string>& backends, bool saved) {
    auto run = latency_run(info_at("db1"));
    run.targets.clear();
    for (const auto& backend : backends) run.targets.push_back({"f", backend});
    run.ledger = {
        .entered = 20, .lost = {{"return_missed", 20}}, .kernel_missed = 50, .skipped_unseen = 7};
    const auto line = latency_json(run);
    const auto runs = load({saved ? line : replaced(line, R"(,"skipped_unseen":7)", "")});
    return runs.latency->ledger.skipped_unseen;
  };
  EXPECT_EQ(read({"kprobe", "fentry"}, true), 7U);
  EXPECT_EQ(read({"kprobe", "fentry"}, false), 30U);
  EXPECT_EQ(read({"kprobe"}, false), 0U);
  EXPECT_EQ(read({"fentry"}, false), 50U);
}

TEST(Reading, NamesWhatIsWrongInAProfileWhoseRowsItTakesAsTheyCome) {
  const auto line = profile_json(profile_run(info_at("a"), {"touch", "main"}, 3));
  const auto with = [&](const char* from, const char* to) { return replaced(line, from, to); };
  const auto column = [&](const char* text) {
    return "broken at column " + std::to_string(line.find(text) + 1);
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {with("\"count\":3", "\"count\":-3"), "rows[0].count is not a whole number"},
      {with("[0,1]", "[0,2]"), "rows[0].locations[1] is past the end"},
      {with("\"kernel\":false", "\"kernel\":0"), "locations[0].kernel is neither"},
      {with("\"keys\":[]", "\"keys\":[\"pid\"]"), "rows[0].key has no \"pid\""},
      {with("\"weight\"", "?\"weight\""), column("\"weight\"")},
      {with("\"source\"", "?\"source\""), column("\"source\"")},
      {with("\"locations\":[{", "?\"locations\":[{"), column("\"locations\":[{")},
      {replaced(with("\"weight\"", "\n\n\"weight\""), "\"source\"", "\n ?"),
       "line 4: the JSON is broken at column 2"},
      {replaced(with("\"count\":3", "\"count\":[]"), "\"format\":1", "\"format\":2"),
       "format 2 is newer"},
      {line.substr(0, line.find("\"source\"")), "breaks off"}};
  for (const auto& [text, words] : cases) {
    EXPECT_THAT(refusal([&content = text] { load({content}); }), HasSubstr(words));
  }
  const auto kind_last =
      replaced(with("\"kind\":\"samples\",", ""), "]}\n", "],\"kind\":\"samples\"}\n");
  EXPECT_EQ(rendered(load({kind_last}), "folded"), "app;main;touch 3\n");
}

}  // namespace
}  // namespace readlat::test
