#include "render/markdown/markup.h"
#include "unit/diff/compared.h"

namespace readlat::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

model::Comparison regression_in(const std::string& target) {
  return diff_of(report_of({{1000, 10 * kUs}}, {target, "fentry"}),
                 report_of({{1000, kMs, disk_wait()}}, {target, "fentry"}),
                 {model::parse_gate("p50>10%")});
}

TEST(Markdown, SetsAsCodeWhatGitHubWouldInterpret) {
  for (const std::string word : {"@octocat", "#123", "GH-1", "a5c3785ed8", "www.example.com", "<b>",
                                 "*a*", "a_b_", "[a](b)", "&amp;a", "$x$", "~a~", "a\\"}) {
    EXPECT_EQ(render::markdown::text("by (" + word + ", too"), "by (`" + word + "`, too");
  }
  EXPECT_EQ(render::markdown::text("`a``"), "``` `a`` ```");
  EXPECT_EQ(render::markdown::text("parse > scan grew 1.5% (at most 2ms)."),
            "parse > scan grew 1.5% (at most 2ms).");
  EXPECT_EQ(render::markdown::table({{"a"}, {"b"}, {}, {{{.text = "x|y"}, {.text = "1"}}}}),
            "| a | b |\n|---|--:|\n| `x\\|y` | 1 |\n\n");
}

TEST(Markdown, StartsWithTheVerdictAndFoldsTheDetails) {
  const auto markup = written("markdown", regression_in("vfs_read"));
  EXPECT_THAT(markup, StartsWith("### readlat diff: FAIL (1 check: 1 failed)\n"));
  EXPECT_LT(markup.find("got slower"), markup.find("<details>"));
  EXPECT_GT(markup.find("| p99.9 |"), markup.find("<details>"));
}

TEST(DiffFormats, ShareTheirWords) {
  for (const char* format : {"text", "json", "markdown", "html"}) {
    EXPECT_THAT(written(format, regression_in("vfs_read")),
                HasSubstr("The calls got slower, from 10us to 1.0ms on average."))
        << format;
  }
}

TEST(DiffFormats, KeepTracedTextOutOfTheMarkup) {
  for (const char* format : {"html", "flamegraph"}) {
    EXPECT_THAT(written(format, regression_in("</script><marquee>")),
                AllOf(HasSubstr("marquee"), Not(HasSubstr("<marquee"))));
  }
}

TEST(DiffFormats, CountSamplesThatAreTooFewToPlace) {
  const auto run = [](uint64_t ns, uint64_t samples) {
    return report_of({{.count = 1000, .ns = ns, .samples = {{{{"parse"}}, samples}}}});
  };
  for (const char* format : {"html", "flamegraph"}) {
    EXPECT_THAT(written(format, diff_of(run(10 * kUs, 2), run(90 * kUs, 7))),
                AllOf(HasSubstr("What changed in time per call"), HasSubstr("; 2 samples on the"),
                      HasSubstr("; 7 samples on the"), Not(HasSubstr("latency_per_call"))));
  }
}

TEST(DiffFormats, CallOnlyAChangeNewAndNeverItsBound) {
  const auto cells = [](model::Estimate before, model::Estimate after) {
    const auto row = render::figures_table({.figures = {{"mean", "ns", before, after}}}).rows.at(0);
    return row.at(3).text + "; " + row.at(4).text;
  };
  EXPECT_EQ(cells({10, 0, 20}, {40, 30, 50}), "+300%; at least +50.0%");
  EXPECT_EQ(cells({0, 0, 20}, {40, 30, 50}), "new; at least +50.0%");
}

TEST(DiffFormats, RefuseAFlameGraphWithoutStacks) {
  const auto run = random_run(1, 100, 5000, 1);
  EXPECT_THAT(refusal([&] { written("flamegraph", diff_of(run, run)); }), HasSubstr("--explain"));
}

}  // namespace
}  // namespace readlat::test
