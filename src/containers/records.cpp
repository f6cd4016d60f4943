#include "containers/records.h"

#include <nlohmann/json.hpp>

#include "containers/cgroup_clue.h"
#include "containers/container.h"

namespace readlat::containers {
namespace {

using nlohmann::json;

/// Null unless `object` is one, and has the member.
const json& member(const json& object, const char* key) {
  static const json null;
  const auto found = object.find(key);
  return found == object.end() ? null : *found;
}

std::string text_of(const json& value) {
  return value.is_string() ? value.get<std::string>() : "";
}

/// Kubernetes allows 253 bytes. A name stays in memory for the whole run, and is in every row.
std::string name_of(const json& value) {
  constexpr size_t kMaxNameBytes = 255;
  return text_of(value).substr(0, kMaxNameBytes);
}

/// The keys under which a runtime keeps what the kubelet has told it.
struct KubernetesKeys {
  const char* pod_namespace;
  const char* pod;
  const char* container;
  const char* type;
};

constexpr KubernetesKeys kContainerdKeys{
    "io.kubernetes.cri.sandbox-namespace", "io.kubernetes.cri.sandbox-name",
    "io.kubernetes.cri.container-name", "io.kubernetes.cri.container-type"};

/// The kubelet's own labels, which CRI-O copies to annotations, and cri-dockerd to Docker's labels.
constexpr KubernetesKeys kKubeletKeys{"io.kubernetes.pod.namespace", "io.kubernetes.pod.name",
                                      "io.kubernetes.container.name",
                                      "io.kubernetes.cri-o.ContainerType"};

std::optional<Record> in_kubernetes(const json& labels, const KubernetesKeys& keys) {
  const auto pod_namespace = name_of(member(labels, keys.pod_namespace));
  const auto pod = name_of(member(labels, keys.pod));
  if (pod_namespace.empty() || pod.empty()) return std::nullopt;
  const bool is_sandbox = text_of(member(labels, keys.type)) == "sandbox";
  return Record{.name = is_sandbox ? kSandboxName : name_of(member(labels, keys.container)),
                .pod = pod_namespace + "/" + pod};
}

/// Docker mounts /etc/hostname and the like from DATA_ROOT/containers/ID.
std::string docker_folder_in(const json& mounts, const std::string& id) {
  if (!mounts.is_array()) return "";
  const std::string ending = "/containers/" + id + "/";
  for (const auto& mount : mounts) {
    const auto source = text_of(member(mount, "source"));
    const size_t at = source.rfind(ending);
    if (at != source.npos && source.starts_with('/'))
      return source.substr(0, at + ending.size() - 1);
  }
  return "";
}

/// Each level of nesting takes the parser some 75 bytes for one of the file's.
bool is_nested_too_deep(std::string_view text) {
  constexpr int kMaxDepth = 64;
  int depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size() && depth <= kMaxDepth; ++at) {
    if (text[at] == '"') in_string = !in_string;
    if (!in_string && (text[at] == '[' || text[at] == '{')) ++depth;
    if (!in_string && (text[at] == ']' || text[at] == '}')) --depth;
    if (text[at] == '\\') ++at;
  }
  return depth > kMaxDepth;
}

json parse_or_discard(std::string_view text) {
  return is_nested_too_deep(text) ? json() : json::parse(text, nullptr, false);
}

}  // namespace

std::optional<Record> parse_bundle(std::string_view text, const std::string& id) {
  const json config = parse_or_discard(text);
  if (!config.is_object()) return std::nullopt;
  const json& annotations = member(config, "annotations");
  if (text_of(member(annotations, "io.container.manager")) == "libpod") {
    // Podman keeps a pod's name only in its database.
    const auto pod = name_of(member(annotations, "io.kubernetes.cri-o.SandboxID"));
    return Record{.pod = is_long_id(pod) ? short_id(pod) : pod};
  }
  for (const auto& keys : {kContainerdKeys, kKubeletKeys}) {
    if (auto record = in_kubernetes(annotations, keys)) return record;
  }
  return Record{.name = name_of(member(annotations, "nerdctl/name")),
                .docker_folder = docker_folder_in(member(config, "mounts"), id)};
}

std::optional<Record> parse_docker_config(std::string_view text, const std::string& id) {
  const json config = parse_or_discard(text);
  if (text_of(member(config, "ID")) != id) return std::nullopt;
  if (auto record = in_kubernetes(member(member(config, "Config"), "Labels"), kKubeletKeys))
    return record;
  const auto name = name_of(member(config, "Name"));
  return Record{.name = name.substr(name.starts_with('/') ? 1 : 0)};
}

std::optional<Record> parse_storage_list(std::string_view text, const std::string& id) {
  const json list = parse_or_discard(text);
  if (!list.is_array()) return std::nullopt;
  for (const auto& entry : list) {
    const json& names = member(entry, "names");
    if (text_of(member(entry, "id")) == id && names.is_array() && !names.empty())
      return Record{.name = name_of(names.front())};
  }
  return Record{};
}

}  // namespace readlat::containers
