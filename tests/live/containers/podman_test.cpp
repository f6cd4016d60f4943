// Real containers, from Debian's Podman.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/environment.h"
#include "support/tally.h"

namespace readlat::test {
namespace {

/// The guest has no systemd, no overlay file system and no writable /var. Podman's store is in none
/// of the usual places, so readlat has to find it through conmon.
Argv podman_run(const TempDir& folder, const std::string& options, const std::string& script) {
  return Argv{"unshare",
              "--mount",
              "sh",
              "-c",
              R"(mount -t tmpfs none /var && mkdir /var/tmp && exec "$@")",
              "sh"} +
         Argv{"podman", "--root", folder / "store", "--network-config-dir", folder / "networks"} +
         words(
             "--storage-driver vfs --cgroup-manager cgroupfs --events-backend none "
             "run --network none --log-driver none " +
             options) +
         Argv{"--rootfs", folder / "image", "/bin/sh", "-c", script};
}

std::string writes(int count) {
  return fmt::format("/bin/inside if=/dev/zero of=/dev/null count={} status=none", count);
}

TEST(PodmanGuest, ContainersAreNamedAndChosenAndHaveTheirOwnFiles) {
  const TempDir folder;
  const auto made = run_shell("set -e; cd " + folder.path() + R"(; mkdir -p image/bin
    cp /bin/sh image/bin; cp /bin/dd image/bin/inside
    cp --parents $(ldd /bin/dd | grep -o '/[^ ]*') image)");
  ASSERT_EQ(made.status, 0) << made;
  Process web(podman_run(folder, "--name web -i", "echo ready; read line; " + writes(30)));
  web.await_out("ready");

  Tracer everyone(words("--syscall write --comm inside --by container"));
  const char* by_path = "/lib/x86_64-linux-gnu/libc.so.6:read";
  Tracer chosen(words("--func libc:write --syscall write --comm inside --container web --by pod") +
                Argv{"--func", by_path});
  expect_refusal(run_readlat(words("--func inside:nothing --container web")), 1,
                 {"/bin/inside has no function", "list funcs --container web 'inside:*'"});
  expect_refusal(run_readlat(words("--func /bin/dd:main --container web")), 1,
                 {"there is no file '/bin/dd' in container web"});

  const auto brief = run(podman_run(folder, "--name brief --rm", writes(400)));
  EXPECT_EQ(brief.status, 0) << brief;
  web.send("\n");
  EXPECT_EQ(web.finish().status, 0);
  EXPECT_EQ(everyone.stop().total.counts_by("write", "container"),
            (Counts{{"web", 30}, {"brief", 400}}));
  const auto result = chosen.stop();
  for (const char* target : {"libc:write", "write", by_path})
    EXPECT_EQ(result.total.counts_by(target, "pod"), (Counts{{"null", 30}})) << target << result;

  // Podman leaves a cgroup with every controller on, and other tests share the guest.
  const auto tidied = run_shell(R"(cd /sys/fs/cgroup
    until find libpod_parent -depth -type d -exec rmdir {} +; do ((++tries < 100)) || exit; sleep 0.2; done
    for name in $(<cgroup.subtree_control); do echo -$name >cgroup.subtree_control || exit; done)");
  EXPECT_EQ(tidied.status, 0) << tidied;
}

}  // namespace
}  // namespace readlat::test
