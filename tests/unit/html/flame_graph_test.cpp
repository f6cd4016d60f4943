#include <gmock/gmock.h>

#include "render/profile.h"
#include "render/stacks/flame_tree.h"
#include "unit/saved/made_runs.h"

namespace readlat::test {
namespace {

using render::FlameTree;
using testing::HasSubstr;
using testing::Not;

/// A stack of `main` and one callee for each count.
model::Profile flat_profile(const std::map<std::string, uint64_t>& counts, double seconds = 1) {
  model::Profile profile{.info = info_at("a", 0, seconds),
                         .sampling = {.event = "page-faults", .period = 1},
                         .frames = {{.function = "main", .file = "/bin/app"}}};
  for (const auto& [function, count] : counts) {
    const auto index = static_cast<uint32_t>(profile.frames.size());
    profile.frames.push_back({.function = function, .file = "/lib/libwork.so"});
    profile.rows.push_back({{.comm = "app", .frames = {index, 0}}, {count, count}});
  }
  model::normalize(profile);
  return profile;
}

TEST(Flames, HoldFramesThatAreTooNarrowToDrawAndTheirFiles) {
  const auto file = render::flame_graph_file(flat_profile({{"wide", 10'000'000}, {"hair", 1}}));
  EXPECT_THAT(file, HasSubstr("<title>wide ("));
  EXPECT_THAT(file, Not(HasSubstr("<title>hair")));
  EXPECT_THAT(file, HasSubstr(R"(["hair",)"));
  EXPECT_THAT(file, HasSubstr(R"("/lib/libwork.so")"));
}

TEST(Flames, KeepTheWidestFramesAndAllTheWeightWhenTheyShrink) {
  std::map<std::string, uint64_t> counts;
  for (uint64_t i = 1; i <= 1000; ++i) counts["f" + std::to_string(i)] = i;
  FlameTree tree(flat_profile(counts));
  const size_t all = tree.count_frames();
  tree.shrink_to(2000);
  const size_t lost = all - tree.count_frames();
  EXPECT_EQ(tree.root().amounts[0].weight, 500'500U);
  EXPECT_EQ(tree.paths.size(), 1000 - lost + 1);
  const auto& rest = tree.paths.back();
  EXPECT_EQ(tree.labels[rest.labels.back()].kind, FlameTree::Kind::kLeftOut);
  EXPECT_EQ(tree.labels[rest.labels.back()].file, "/lib/libwork.so");
  EXPECT_EQ(rest.amounts[0].weight, lost * (lost + 1) / 2);
}

TEST(Flames, StaySmallAndSayWhatTheyLeaveOut) {
  std::map<std::string, uint64_t> counts;
  for (uint64_t i = 1; i <= 3000; ++i) counts[std::to_string(i) + std::string(1900, 'x')] = i;
  const auto element = render::flame_graph_element(flat_profile(counts));
  EXPECT_LT(element.size(), 4'100'000U);
  for (const char* part :
       {"Left out: ", " of 3,002 frames", "[left out, in libwork.so]", "\"3000x"})
    EXPECT_NE(element.find(part), std::string::npos) << part;
}

TEST(Flames, SayWhyThereAreNoSamples) {
  auto profile = flat_profile({});
  EXPECT_THAT(render::flame_graph_element(profile), HasSubstr("page-faults happened too seldom"));
  profile.ledger.filtered = 3;
  EXPECT_THAT(render::flame_graph_file(profile), HasSubstr("were filtered out"));
  profile.sampling.during.emplace();
  EXPECT_THAT(render::flame_graph_element(profile), HasSubstr("none of the calls"));
}

TEST(Flames, CompareByTheChosenMeasureAndShowWhatIsGone) {
  const auto before = flat_profile({{"kept", 100}, {"old", 100}});
  const auto after = flat_profile({{"kept", 300}, {"young", 100}}, 2);
  const auto graph = [&](const char* measure) {
    return render::differential_flame_graph_file(before, after, measure);
  };
  EXPECT_THAT(graph("total"), HasSubstr("kept (before 100, after 300, +200%)"));
  EXPECT_THAT(graph("rate"), HasSubstr("kept (before 100/s, after 150/s, +50%)"));
  EXPECT_THAT(graph("share"), HasSubstr("kept (before 50%, after 75%, +50%)"));
  EXPECT_THAT(graph("total"), HasSubstr("old (before 100, after 0, gone)"));
  EXPECT_THAT(graph("total"), HasSubstr("young (before 0, after 100, new)"));
  EXPECT_THAT(render::differential_flame_graph_element(before, flat_profile({})),
              HasSubstr("No samples"));
}

}  // namespace
}  // namespace readlat::test
