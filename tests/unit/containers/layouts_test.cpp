// Each runtime's cgroups and files, whole and damaged.
#include <sys/stat.h>

#include "host.h"

namespace readlat::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Layouts : public testing::Test, public Host {
 protected:
  void podman(const std::string& folder, const char* list = "containers.json") const {
    write(folder + "/" + id + "/userdata/config.json",
          R"({"annotations":{"io.container.manager":"libpod"}})");
    write(folder + "/" + list,
          fmt::format(R"([{{"id":"{}","names":["other"]}},{{"id":"{}","names":["web"]}}])",
                      long_id("1"), id));
  }

  const std::string id = long_id("abcdef123456789");
  const std::string uid = "0f6c2a9e-41d3-4b57-9c1e-7a20d5e8b364";
  const std::string slice =
      "/kubepods.slice/kubepods-burstable.slice/"
      "kubepods-burstable-pod0f6c2a9e_41d3_4b57_9c1e_7a20d5e8b364.slice";
  const std::string tasks = "/run/containerd/io.containerd.runtime.v2.task";
  const std::string storage = "/var/lib/containers/storage/overlay-containers";
  const std::string docker_file = "/var/lib/docker/containers/" + id + "/config.v2.json";
};

TEST_F(Layouts, Docker) {
  write(docker_file, docker_config(id, "web"));
  EXPECT_EQ(name_of("/system.slice/docker-" + id + ".scope"), "web");
  EXPECT_EQ(name_of("/docker/" + id), "web");
  EXPECT_EQ(name_of("/my/own/parent/" + id), "web");
  EXPECT_EQ(name_of("/system.slice/docker.service"), "(host)");
  EXPECT_EQ(name_of("/docker/buildkit"), "(host)");
  EXPECT_THAT(news, ElementsAre());
}

TEST_F(Layouts, DockerUnderKubernetes) {
  write(docker_file, docker_config(id, "k8s_app_web-0_shop_0", R"({"io.kubernetes.pod.name":"web-0",
      "io.kubernetes.pod.namespace":"shop","io.kubernetes.container.name":"app"})"));
  EXPECT_EQ(name_of(slice + "/docker-" + id + ".scope"), "app in shop/web-0");
}

TEST_F(Layouts, DockerWithAnotherDataRoot) {
  write("/data/containers/" + id + "/config.v2.json", docker_config(id, "web"));
  write(tasks + "/moby/" + id + "/config.json",
        R"({"mounts":[{"source":"proc"},{"source":"/data/containers/)" + id + R"(/hosts"}]})");
  EXPECT_EQ(name_of("/docker/" + id), "web");
}

TEST_F(Layouts, RootlessDocker) {
  const auto own = "/home/ann/.local/share/docker/containers/" + id;
  const std::string state = "/run/user/1000/docker/containerd";
  write(own + "/config.v2.json", docker_config(id, "web"));
  write(state + "/daemon/io.containerd.runtime.v2.task/moby/" + id + "/config.json",
        R"({"mounts":[{"source":")" + own + R"(/hostname"}]})");
  process(70, "containerd-shim",
          "shim -namespace moby -id " + id + " -address " + state + "/containerd.sock");
  EXPECT_EQ(
      name_of("/user.slice/user-1000.slice/user@1000.service/user.slice/docker-" + id + ".scope"),
      "web");
}

TEST_F(Layouts, Podman) {
  podman(storage);
  EXPECT_EQ(name_of("/machine.slice/libpod-" + id + ".scope"), "web");
  EXPECT_EQ(name_of("/machine.slice/libpod-" + id + ".scope/container"), "web");
  EXPECT_EQ(name_of("/libpod_parent/libpod-" + id), "web");
  EXPECT_EQ(name_of("/system.slice/web.service/libpod-payload-" + id), "web");
  EXPECT_EQ(name_of("/system.slice/web.service/runtime"), "(host)");
  EXPECT_EQ(name_of("/machine.slice/libpod-conmon-" + id + ".scope"), "(host)");
  EXPECT_EQ(name_of("/libpod_parent/conmon"), "(host)");
}

TEST_F(Layouts, PodmanWithRmAndAnotherDriver) {
  podman("/var/lib/containers/storage/btrfs-containers", "volatile-containers.json");
  write("/var/lib/containers/storage/btrfs-containers/containers.json", "[]");
  EXPECT_EQ(name_of("/libpod_parent/libpod-" + id), "web");
}

TEST_F(Layouts, PodmanWithATransientStore) {
  std::filesystem::create_directories(at(storage + "/" + id + "/userdata"));
  podman("/run/containers/storage/overlay-containers", "volatile-containers.json");
  EXPECT_EQ(name_of("/libpod_parent/libpod-" + id), "web");
}

TEST_F(Layouts, PodmanWithAnotherGraphRoot) {
  write("/run/containers/storage/vfs-containers/" + id + "/userdata/pidfile", "71");
  podman("/data/vfs-containers");
  process(70, "conmon", "conmon -c " + id + " -b /data/vfs-containers/" + id + "/userdata");
  EXPECT_EQ(name_of("/libpod_parent/libpod-" + id), "web");
}

TEST_F(Layouts, APodOfPodmanGoesByItsId) {
  podman(storage);
  const auto pod = long_id("feed");
  EXPECT_EQ(name_of("/machine.slice/machine-libpod_pod_" + pod + ".slice/libpod-" + id + ".scope"),
            "web in feed00000000");
  EXPECT_EQ(name_of("/libpod_parent/" + pod + "/libpod-" + id), "web in feed00000000");
  EXPECT_EQ(name_of("/libpod_parent/" + pod + "/conmon"), "(host)");
  write(storage + "/" + id + "/userdata/config.json",
        R"({"annotations":{"io.container.manager":"libpod","io.kubernetes.cri-o.SandboxID":")" +
            pod + "\"}}");
  EXPECT_EQ(name_of("/libpod_parent/libpod-" + id), "web in feed00000000");
}

TEST_F(Layouts, RootlessPodman) {
  const std::string own = "/home/ann/.local/share/containers/storage/overlay-containers";
  podman(own);
  process(70, "conmon", "conmon --api-version 1 -c " + id + " -b " + own + "/" + id + "/userdata");
  EXPECT_EQ(name_of("/user.slice/user-1000.slice/user@1000.service/user.slice/libpod-" + id +
                    ".scope/container"),
            "web");
}

TEST_F(Layouts, CriO) {
  const auto file = "/run/containers/storage/overlay-containers/" + id + "/userdata/config.json";
  const std::string pod = R"({"annotations":{"io.container.manager":"cri-o",
      "io.kubernetes.pod.name":"web-0","io.kubernetes.pod.namespace":"shop",)";
  write(file, pod + R"("io.kubernetes.container.name":"app"}})");
  EXPECT_EQ(name_of(slice + "/crio-" + id + ".scope/container"), "app in shop/web-0");
  EXPECT_EQ(name_of("/kubepods/burstable/pod" + uid + "/crio-" + id), "app in shop/web-0");
  EXPECT_EQ(name_of(slice + "/crio-conmon-" + id + ".scope"), "(host)");
  write(file, pod + R"("io.kubernetes.cri-o.ContainerType":"sandbox"}})");
  EXPECT_EQ(name_of(slice + "/crio-" + id + ".scope"), "POD in shop/web-0");
}

TEST_F(Layouts, ContainerdUnderKubernetes) {
  write(tasks + "/k8s.io/" + id + "/config.json", cri_bundle("shop", "web-0", "app"));
  EXPECT_EQ(name_of(slice + "/cri-containerd-" + id + ".scope"), "app in shop/web-0");
  EXPECT_EQ(name_of("/kubepods/pod" + uid + "/" + id), "app in shop/web-0");
  EXPECT_EQ(name_of("/system.slice/containerd.service/kubepods-pod1.slice:cri-containerd:" + id),
            "app in shop/web-0");
  write(tasks + "/k8s.io/" + id + "/config.json", cri_bundle("shop", "web-0", ""));
  EXPECT_EQ(name_of("/kubepods/pod" + uid + "/" + id), "POD in shop/web-0");
}

TEST_F(Layouts, NerdctlAndCtr) {
  write(tasks + "/default/" + id + "/config.json", R"({"annotations":{"nerdctl/name":"web"}})");
  EXPECT_EQ(name_of("/system.slice/nerdctl-" + id + ".scope"), "web");
  EXPECT_EQ(name_of("/default/" + id), "web");
  write(tasks + "/default/a-rather-long-word/config.json", "{}");
  EXPECT_EQ(name_of("/default/a-rather-long-word"), "a-rather-long-word");
  EXPECT_EQ(name_of("/other/a-rather-long-word"), "(host)");
}

TEST_F(Layouts, KubernetesInsideAContainer) {
  const auto node = long_id("1");
  const auto sandbox = long_id("2");
  docker(node, "kind-worker");
  process(70, "containerd-shim", "shim -namespace k8s.io -id " + sandbox + " -address /c.sock");
  std::filesystem::create_symlink(tasks + "/k8s.io/" + sandbox, at("/proc/70/cwd"));
  write("/proc/70/root" + tasks + "/k8s.io/" + id + "/config.json", cri_bundle("a", "b", "app"));
  EXPECT_EQ(name_of("/docker/" + node + slice + "/cri-containerd-" + id + ".scope"), "app in a/b");
  EXPECT_EQ(name_of("/docker/" + node + "/system.slice/kubelet.service"), "kind-worker");
  EXPECT_EQ(name_of("/docker/" + node + "/docker/" + long_id("3")), "kind-worker");
}

TEST_F(Layouts, AContainerCannotTakeAnothersName) {
  docker(id, "victim");
  docker(long_id("f"), "other");
  EXPECT_EQ(name_of("/docker/" + long_id("f") + "/docker-" + id + ".scope"), "other");
}

TEST_F(Layouts, WithoutFilesThereAreIds) {
  EXPECT_EQ(name_of("/docker/" + id), "abcdef123456");
  EXPECT_EQ(name_of(slice + "/crio-" + id + ".scope"), "abcdef123456 in " + uid);
  EXPECT_EQ(name_of("/docker/" + id.substr(1)), "(host)");
  EXPECT_EQ(name_of("/system.slice/backup-" + id + ".scope"), "(host)");
}

TEST_F(Layouts, ADamagedFileLeavesTheIdAndSaysWhy) {
  const auto whole = docker_config(id, "web");
  for (const auto& text : {std::string(), whole.substr(0, 90), std::string(100'000, '['),
                           std::string("[1]"), std::string("\xff\xfe{}"), docker_config(id, "\xc3"),
                           docker_config(id, "web", std::string(70, '[') + std::string(70, ']')),
                           docker_config(long_id("1"), "web")}) {
    const auto path = write(docker_file, text);
    EXPECT_EQ(name_of("/docker/" + id), "abcdef123456");
    EXPECT_THAT(news, ElementsAre("container abcdef123456 has no name: " + path + " is damaged"));
  }
  write(docker_file, whole + std::string(5 << 20, ' '));
  EXPECT_EQ(name_of("/docker/" + id), "abcdef123456");
  EXPECT_THAT(news, ElementsAre(HasSubstr("over the limit of 4 MiB")));
  remove(docker_file);
  ASSERT_EQ(mkfifo(at(docker_file).c_str(), 0600), 0);
  EXPECT_EQ(name_of("/docker/" + id), "abcdef123456");
  EXPECT_THAT(news, ElementsAre(HasSubstr("is not a regular file")));
}

TEST_F(Layouts, ValuesOfTheWrongTypeAreNoNames) {
  for (const char* bundle : {R"({"annotations":[],"mounts":{"source":1}})",
                             R"({"annotations":{"nerdctl/name":7},"mounts":[1,{"source":[]}]})"}) {
    write(storage + "/" + id + "/userdata/config.json", bundle);
    for (const char* names : {"[]", "[{}]", "\"web\"", "null"}) {
      write(storage + "/containers.json",
            fmt::format(R"([3,[],{{"id":"{}","names":{}}}])", id, names));
      EXPECT_EQ(name_of("/libpod_parent/libpod-" + id), "abcdef123456");
    }
  }
}

TEST_F(Layouts, NamesStayText) {
  write(docker_file, docker_config(id, R"(a\u001b[2J\n\\b)"));
  EXPECT_EQ(name_of("/docker/" + id), R"(a\x1b[2J\x0a\\b)");
  write(docker_file, docker_config(id, "(host)"));
  EXPECT_EQ(name_of("/docker/" + id), R"(\x28host))");
  write(docker_file, docker_config(id, std::string(100'000, 'x')));
  EXPECT_EQ(name_of("/docker/" + id), std::string(254, 'x'));
}

}  // namespace
}  // namespace readlat::test
