// Containers as containerd leaves them on disk, on a real kernel's cgroups.
#include "support/pods.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <csignal>
#include <deque>
#include <optional>

#include "support/environment.h"
#include "support/tally.h"

namespace readlat::test {
namespace {

TEST(Containers, WithoutCgroupVersion2TheyAreRefused) {
  for (const char* option : {"--container web", "--by container", "--by pod"}) {
    const Argv hidden{"unshare", "--mount",     "sh", "-c", R"(umount -a -l -t cgroup2; exec "$@")",
                      "sh",      readlat_path()};
    expect_refusal(run(hidden + words(std::string("--syscall read ") + option + " -- true")), 1,
                   {"cgroup v1"});
  }
}

void read_disk_in(const PodContainer& container, int reads) {
  const auto result =
      run(container.inside(files("/", fmt::format("direct=/dev/vda read={}", reads))));
  ASSERT_EQ(result.status, 0) << result;
}

TEST(PodsGuest, AChosenPodIsFollowedThroughARestartByTheGeneralBuild) {
  std::optional<PodContainer> app(std::in_place, "shop", "web-0", "app");
  const PodContainer proxy("shop", "web-0", "proxy");
  const PodContainer other("shop", "web-1", "app");
  Process keeper(proxy.inside(calls("say=ready wait")));
  keeper.await_out("ready");
  Process tracer(
      Argv{"/usr/bin/env", "READLAT_BUILD=general"} +
      trace_command(words("--disk --syscall getppid --by container,pod --container web-0 "
                          "-i 200ms")));
  tracer.await_err("in pod shop/web-0");
  read_disk_in(*app, 1);
  read_disk_in(proxy, 2);
  read_disk_in(other, 4);
  app.emplace("shop", "web-0", "app");
  // Once readlat has the calls of a later container, it knows of this one too.
  const PodContainer late("shop", "web-0", "late");
  const Process caller(late.inside({"sh", "-c", "while sh -c :; do sleep 0.1; done"}));
  tracer.await_out(R"("container":"late")");
  read_disk_in(*app, 8);
  app.reset();
  tracer.signal(SIGINT);
  const auto result = parse_trace(tracer.finish());
  EXPECT_EQ(result.total.counts_by("disk", "container"), (Counts{{"app", 9}, {"proxy", 2}}));
  EXPECT_EQ(result.total.counts_by("disk", "pod"), (Counts{{"shop/web-0", 11}})) << result;
  EXPECT_THAT(result.err, testing::HasSubstr("container shop/web-0/app started during the run"));
}

TEST(PodsGuest, OnlyRunningContainersCountAgainstTheLimit) {
  std::deque<PodContainer> all;
  for (int i = 0; i < 33; ++i) all.emplace_back("shop", "many", "app" + std::to_string(i));
  std::deque<Process> keepers;
  const auto start_next = [&] {
    keepers.emplace_back(all.at(keepers.size()).inside(calls("say=ready wait"))).await_out("ready");
  };
  const Argv options = words("--syscall getppid --container many -d 100ms");
  start_next();
  EXPECT_EQ(run_readlat(options).status, 0);
  while (keepers.size() < all.size()) start_next();
  expect_refusal(run_readlat(options), 1, {"only 32 containers", "shop/many/app32"});
}

TEST(PodsGuest, SampleAndStatTakeThem) {
  // Enabling any controller, as systemd does, brings perf_event to cgroup v2.
  ASSERT_EQ(run_shell("echo +pids >/sys/fs/cgroup/cgroup.subtree_control").status, 0);
  const PodContainer app("shop", "web-0", "app");
  const PodContainer other("shop", "web-1", "other");
  Process keeper(app.inside(calls("say=ready wait")));
  keeper.await_out("ready");
  const auto measure = [&](const std::string& options) {
    const Argv work = calls("getppid=30");
    const auto result =
        run(Argv{readlat_path()} + words(options + " -e syscalls:sys_enter_getppid --format json") +
            Argv{"--", "sh", "-c",
                 fmt::format("'{}'; '{}'", fmt::join(app.inside(work), "' '"),
                             fmt::join(other.inside(work), "' '"))});
    EXPECT_EQ(result.status, 0) << result;
    return json_lines(result.out).at(0).at("rows");
  };
  // The shell that enters the cgroup calls getppid before it does.
  const auto sampled = measure("sample -c 1 --stack-size 1K --container app --by container,pod");
  ASSERT_EQ(sampled.size(), 1U) << sampled;
  EXPECT_EQ(sampled[0]["key"], (Json{{"container", "app"}, {"pod", "shop/web-0"}}));
  EXPECT_EQ(sampled[0]["count"], 30);
  EXPECT_EQ(measure("stat --container app").at(0)["value"], 30);
}

}  // namespace
}  // namespace readlat::test
