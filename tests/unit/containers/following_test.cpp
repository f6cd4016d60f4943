// Containers that come and go, and the ways to name them in --container.
#include <atomic>
#include <future>
#include <set>

#include "containers/choice.h"
#include "host.h"

namespace readlat::test {
namespace {

using containers::Choice;
using containers::Labels;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Following : public testing::Test, public Host {
 protected:
  /// What the names come to, with the number of topmost cgroups; or the error and its remedy.
  std::string choose(const std::vector<std::string>& names) const {
    try {
      Choice choice(watch(), names);
      choice.settle(false);
      return fmt::format("{}: {}", choice.describe(),
                         std::ranges::count_if(choice.cgroups(), &ChosenCgroup::is_topmost));
    } catch (const Error& error) {
      return error.what() + (". " + error.remedy());
    }
  }

  void start_some() const {
    docker(long_id("abc1"), "redis");
    docker(long_id("abc2"), "abc1");
    cgroup("/docker/" + long_id("abc1") + "/inner");
    in_pod(long_id("10"), "shop", "web-0", "");
    in_pod(long_id("11"), "shop", "web-0", "app");
    in_pod(long_id("12"), "shop", "web-0", "proxy");
    in_pod(long_id("21"), "shop", "web-1", "app");
    in_pod(long_id("31"), "test", "web-1", "app");
  }
};

TEST_F(Following, TheThreadNamesAContainerThatNobodyAsksAboutUntilItIsGone) {
  std::promise<void> seen;
  const auto id = long_id("1");
  cgroup("/docker");
  std::atomic<bool> armed = false;
  Labels labels(watch(), {});
  labels.publish([&](uint64_t /*cgroup*/, uint32_t number) {
    if (armed && number != 0) seen.set_value();
  });
  armed = true;
  const uint64_t cgroup = docker(id, "brief");
  ASSERT_EQ(seen.get_future().wait_for(std::chrono::minutes(1)), std::future_status::ready);
  remove("/var");
  remove("/cgroup/docker/" + id);
  EXPECT_EQ(labels.of_cgroup(~cgroup).container, "(unknown)");
  EXPECT_EQ(labels.of_cgroup(cgroup).container, "brief");
}

TEST_F(Following, CgroupsOfOneLabelShareANumber) {
  const uint64_t app = in_pod(long_id("1"), "shop", "web-0", "app");
  const uint64_t again = in_pod(long_id("2"), "shop", "web-0", "app");
  const uint64_t proxy = in_pod(long_id("3"), "shop", "web-0", "proxy");
  for (const bool by_container : {true, false}) {
    std::map<uint64_t, uint32_t> numbers;
    Labels labels(watch(), {.by_container = by_container});
    labels.publish([&](uint64_t cgroup, uint32_t number) { numbers[cgroup] = number; });
    EXPECT_EQ(numbers.at(app), numbers.at(again));
    EXPECT_EQ(numbers.at(app) != numbers.at(proxy), by_container);
    EXPECT_EQ(labels.of_number(numbers.at(proxy)).pod, "shop/web-0");
  }
}

TEST_F(Following, OnlyTheLatestRemovedCgroupsAreRemembered) {
  std::vector<uint64_t> ids;
  ids.reserve(4);
  for (const char* name : {"a", "b", "c", "d"}) ids.push_back(docker(long_id(name), name));
  const auto shared = watch();
  Labels labels(shared, {.max_removed = 2});
  for (const char* name : {"a", "b", "c"}) remove("/cgroup/docker/" + long_id(name));
  {
    const auto held = shared->lock();
    shared->catch_up();
  }
  EXPECT_EQ(labels.of_cgroup(ids[3]).container, "d");
  EXPECT_EQ(labels.of_cgroup(ids[1]).container, "b");
  EXPECT_EQ(labels.of_cgroup(ids[0]).container, "(unknown)");
}

TEST_F(Following, EveryUsualSpellingIsUnderstood) {
  start_some();
  EXPECT_EQ(choose({"redis"}), "container redis: 1");
  EXPECT_EQ(choose({"/redis"}), "container redis: 1");
  EXPECT_EQ(choose({"abc10"}), "container redis: 1");
  EXPECT_EQ(choose({"abc1"}), "container abc1: 1");
  EXPECT_EQ(choose({"containerd://" + long_id("21")}), "container shop/web-1/app: 1");
  EXPECT_EQ(choose({"proxy"}), "container shop/web-0/proxy: 1");
  EXPECT_EQ(choose({"web-0/app"}), "container shop/web-0/app: 1");
  EXPECT_EQ(choose({"test/web-1/app"}), "container test/web-1/app: 1");
  EXPECT_EQ(choose({"web-0"}), "pod shop/web-0: 3");
  EXPECT_EQ(choose({"pod/web-0"}), "pod shop/web-0: 3");
  EXPECT_EQ(choose({"shop/web-1", "redis"}), "pod shop/web-1 or container redis: 2");
  EXPECT_EQ(choose({"shop/web-*"}), "containers shop/web-*: 4");
  EXPECT_EQ(choose({"*/app"}), "containers */app: 3");
}

TEST_F(Following, ErrorsNameWhatThereIs) {
  EXPECT_EQ(choose({"web"}), "no running container or pod is called 'web'. Start it first.");
  start_some();
  EXPECT_THAT(choose({"rdis"}), HasSubstr("is called 'rdis'. Did you mean redis?"));
  EXPECT_THAT(choose({"zzzzzz"}),
              HasSubstr("Running now: abc1, redis, shop/web-0, shop/web-1 and"));
  EXPECT_THAT(choose({"app"}), HasSubstr("shop/web-0/app, shop/web-1/app or test/web-1/app."));
  EXPECT_THAT(choose({"web-1"}), HasSubstr("can mean shop/web-1 or test/web-1."));
  EXPECT_THAT(choose({"abc"}), HasSubstr("can mean abc100000000 or abc200000000."));
  EXPECT_THAT(choose({""}), HasSubstr("the name is empty"));
  docker(long_id("5"), "redis");
  EXPECT_THAT(choose({"redis"}), HasSubstr("can mean 500000000000 or abc100000000."));
  write("/cgroup/docker/" + long_id("5") + "/cgroup.events", "populated 0\n");
  EXPECT_THAT(choose({"redis"}), testing::StartsWith("container redis"));
  write("/var/lib/docker/containers/" + long_id("abc1") + "/config.v2.json", "{");
  EXPECT_THAT(choose({"redis"}), AllOf(HasSubstr("It may be abc100000000"), HasSubstr("damaged")));
}

TEST_F(Following, ANameOutlastsARollout) {
  in_pod(long_id("1"), "shop", "web-0", "app");
  Choice choice(watch(), {"app"});
  choice.settle(false);
  in_pod(long_id("2"), "shop", "web-1", "app");
  in_pod(long_id("3"), "shop", "web-1", "app");
  EXPECT_THAT(choice.take_news("good"),
              ElementsAre("container shop/web-1/app started during the run (2 times); good"));
}

TEST_F(Following, ANameOfHexDigitsIsNoIdInSilence) {
  Choice waiting(watch(), {"db1"});
  waiting.settle(true);
  docker(long_id("db1a"), "web");
  EXPECT_THAT(waiting.take_news(""), testing::IsEmpty());
  EXPECT_THAT(Choice(watch(), {"db1"}).settle(false),
              ElementsAre("no container is called 'db1', but the id of container web starts so"));
}

TEST_F(Following, AChoiceFollowsARestartAndALateStart) {
  in_pod(long_id("1"), "shop", "web-0", "app");
  std::set<uint64_t> chosen;
  Choice choice(watch(), {"web-0/app", "late"});
  EXPECT_THAT(choice.settle(true), ElementsAre(HasSubstr("'late'; it is measured once it starts")));
  const auto following = choice.follow([&](const std::vector<ChosenCgroup>& now) {
    chosen.clear();
    for (const auto& cgroup : now) chosen.insert(cgroup.id);
  });
  const uint64_t again = in_pod(long_id("2"), "shop", "web-0", "app");
  in_pod(long_id("3"), "shop", "web-1", "app");
  const uint64_t late = docker(long_id("4"), "late");
  remove("/cgroup/kubepods/besteffort/pod" + std::string(32, 'f') + "/" + long_id("1"));
  EXPECT_THAT(choice.take_news("good"),
              ElementsAre("container shop/web-0/app started during the run; good",
                          "container late started during the run; good",
                          "container shop/web-0/app ended during the run"));
  EXPECT_EQ(chosen, (std::set{again, late}));
}

}  // namespace
}  // namespace readlat::test
