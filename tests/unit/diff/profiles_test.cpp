#include "unit/diff/compared.h"

namespace readlat::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

/// Samples in functions that `serve` calls.
model::Profile sampled(const std::map<std::string, uint64_t>& counts,
                       const std::string& file = "/usr/bin/app", double seconds = 1) {
  model::Profile profile{.info = info_at("db1", 0, seconds),
                         .sampling = {.event = "page-faults", .period = 10},
                         .frames = {{"main", file}, {"serve", file}}};
  for (const auto& [function, count] : counts) {
    const auto leaf = static_cast<uint32_t>(profile.frames.size());
    profile.frames.push_back({function, file});
    profile.rows.push_back({{.comm = "app", .frames = {leaf, 1, 0}}, {count, count * 10}});
  }
  return profile;
}

model::Comparison profiles_diff(const model::Profile& before, const model::Profile& after,
                                model::ProfileScale scale = model::ProfileScale::kTotal) {
  return model::compare({.samples = {before}}, {.samples = {after}}, {}, {.scale = scale});
}

std::string summary_of(const model::Comparison& comparison) {
  return render::profile_sentences(comparison.profiles.at(0));
}

TEST(Profiles, PairFunctionsAcrossBuildsAndNameWhatGrew) {
  const auto comparison =
      profiles_diff(sampled({{"parse.isra.0", 500}, {"old+0x10", 100}, {"check", 100}}, "/a/old"),
                    sampled({{"parse", 510}, {"new+0x99", 100}, {"check", 700}}, "/b/new"));
  EXPECT_EQ(summary_of(comparison),
            "In all, page-faults grew from 7,000 to 13,100. In its own code, check grew from 1,000 "
            "to 7,000. The runs have 700 and 1,310 samples.");
  EXPECT_EQ(comparison.profiles[0].functions.size(), 5U);
  EXPECT_THAT(comparison.pairings, Contains(model::Pairing{"file", "/a/old", "/b/new"}));
}

TEST(Profiles, PairTwoProgramsOnlyIfTheyAreAlike) {
  const auto before = sampled({{"pack", 50}, {"match", 50}}, "/bin/xz");
  const auto other = profiles_diff(before, sampled({{"query", 50}, {"plan", 50}}, "/bin/sqlite3"));
  EXPECT_THAT(other.pairings, testing::IsEmpty());
  EXPECT_THAT(other.notes, Contains(HasSubstr("/bin/xz before, and /bin/sqlite3 after")));
  const auto copy = profiles_diff(before, sampled({{"query", 50}, {"plan", 50}}, "/bin/xz.new"));
  EXPECT_THAT(copy.pairings, Contains(model::Pairing{"file", "/bin/xz", "/bin/xz.new"}));
  EXPECT_THAT(copy.notes, testing::IsEmpty());
}

TEST(Profiles, PairStrippedProgramsByTheOptionThatDiffAdvises) {
  const auto stripped = [](const std::string& name) {
    auto profile = sampled({{name + "+0x10", 100}, {"read@plt", 1}}, "/bin/" + name);
    profile.frames[1].function = name + "+0x80";
    return model::Runs{.samples = {profile}};
  };
  const auto with = [&](const std::vector<std::string>& pairs) {
    return model::compare(stripped("old"), stripped("new"), {}, {.pairs = pairs});
  };
  EXPECT_THAT(with({}).notes, Contains(testing::ContainsRegex("--pair '?/bin/old=/bin/new")));
  EXPECT_THAT(with({"/bin/old=/bin/new"}).notes, testing::IsEmpty());
  EXPECT_THAT(summary_of(with({"/bin/old=/bin/new"})), HasSubstr("No function"));
  EXPECT_THAT(refusal([&] { with({"old=new"}); }), HasSubstr("before has /bin/old"));
}

TEST(Profiles, DoNotTakeWhatWasNotSampledForNothing) {
  auto filtered = sampled({{"a", 100}});
  filtered.ledger.filtered = 400;
  EXPECT_THAT(profiles_diff(filtered, sampled({{"a", 100}, {"b", 400}})).notes,
              Contains(HasSubstr("before: a filter dropped 400 samples")));
  EXPECT_THAT(profiles_diff(filtered, filtered).notes, testing::IsEmpty());
  EXPECT_THAT(refusal([&] { profiles_diff(sampled({}), filtered, model::ProfileScale::kShare); }),
              HasSubstr("the run before has no samples"));
}

TEST(Profiles, GiveTheChangeOfAShareInPoints) {
  const auto comparison =
      profiles_diff(sampled({{"a", 150}, {"b", 850}}),
                    sampled({{"a", 790}, {"b", 110}, {"c", 100}}), model::ProfileScale::kShare);
  const auto row =
      render::profile_reason(comparison.profiles.at(0), 2).passages[0].table.rows.at(1);
  EXPECT_EQ(row.at(3).text, "79%");
  EXPECT_EQ(row.at(4).text, "+64 points");
  EXPECT_THAT(row.at(5).text, testing::EndsWith(" points"));
}

TEST(Profiles, NameTheCallerOfAChangeThatIsSpreadOut) {
  EXPECT_THAT(
      summary_of(profiles_diff(sampled({{"a", 50}, {"b", 50}}), sampled({{"a", 300}, {"b", 300}}))),
      HasSubstr("With its callees, serve grew from 1,000 to 6,000."));
}

TEST(Profiles, SeldomTakeSamplingErrorForAChange) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto noisy = [&random] {
    std::map<std::string, uint64_t> counts;
    for (int i = 1; i <= 50; ++i)
      counts["f" + std::to_string(i)] = std::poisson_distribution<uint64_t>(500.0 / i)(random);
    return sampled(counts);
  };
  int alarms = 0;
  for (int i = 0; i < 100; ++i)
    alarms += summary_of(profiles_diff(noisy(), noisy())).find("No function") == std::string::npos
                  ? 1
                  : 0;
  EXPECT_LE(alarms, 5);
}

TEST(Profiles, OfDifferentLengthsCompareByTheirRates) {
  const auto before = sampled({{"a", 500}});
  const auto after = sampled({{"a", 1500}}, "/usr/bin/app", 3);
  EXPECT_THAT(profiles_diff(before, after).notes, Contains(HasSubstr("--scale rate")));
  EXPECT_THAT(summary_of(profiles_diff(before, after, model::ProfileScale::kRate)),
              HasSubstr("from 5,000/s to 5,000/s, which is no clear change"));
}

TEST(Profiles, CompareOnlyLikeWithLike) {
  const auto before = sampled({{"a", 500}});
  auto after = before;
  after.sampling.user_only = true;
  EXPECT_THAT(profiles_diff(before, after).notes, Contains(HasSubstr("sampled the kernel")));
  after.sampling.event = "cycles";
  EXPECT_THAT(refusal([&] { profiles_diff(before, after); }), HasSubstr("the same -e"));
  EXPECT_THAT(refusal([&] {
                model::compare({.samples = {before}}, {.samples = {before}}, {{"mean", 0.1}});
              }),
              HasSubstr("cannot judge samples"));
}

}  // namespace
}  // namespace readlat::test
