#include "containers/cgroup_clue.h"

#include <algorithm>

#include "base/strings.h"
#include "containers/container.h"

namespace readlat::containers {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";
constexpr size_t kIdLength = 64;
constexpr std::string_view kPodmanParent = "libpod_parent";

std::string_view without_suffix(std::string_view text, std::string_view suffix) {
  return text.ends_with(suffix) ? text.substr(0, text.size() - suffix.size()) : text;
}

/// The id in ID, RUNTIME-ID, RUNTIME-ID.scope or SLICE:RUNTIME:ID. The last comes about when a
/// path for the systemd driver reaches the cgroupfs one. conmon's scopes have the id too, after
/// "libpod-conmon" and "crio-conmon", and are no part of the container.
std::string_view id_in(std::string_view name) {
  name = without_suffix(name, ".scope");
  if (name.size() <= kIdLength) return is_long_id(name) ? name : "";
  const auto id = name.substr(name.size() - kIdLength);
  auto runtime = name.substr(0, name.size() - kIdLength - 1);
  if (name[runtime.size()] == ':') runtime.remove_prefix(runtime.rfind(':') + 1);
  const bool is_known =
      is_one_of(runtime, "docker libpod libpod-payload crio cri-containerd nerdctl");
  return is_known && is_long_id(id) ? id : "";
}

/// The id in the name of a pod's cgroup. The kubelet's is podUID, or kubepods-CLASS-podUID.slice
/// with underscores for the UID's dashes. Podman's is ID, or SLICE-libpod_pod_ID.slice.
std::string pod_in(std::string_view name) {
  name = without_suffix(name.substr(0, name.find(':')), ".slice");
  const auto last = name.substr(name.size() - std::min(name.size(), kIdLength));
  const auto before = name.substr(0, name.size() - last.size());
  if (is_long_id(last) && before.ends_with("libpod_pod_")) return short_id(std::string(last));
  const size_t word = name.rfind("pod");
  if (word == name.npos || (word > 0 && name[word - 1] != '-')) return "";
  std::string uid(name.substr(word + 3));
  std::ranges::replace(uid, '_', '-');
  constexpr size_t kUidDigits = 32;
  const auto digits = std::ranges::count_if(
      uid, [](char digit) { return kHexDigits.find(digit) != kHexDigits.npos; });
  return digits == kUidDigits ? uid : "";
}

}  // namespace

bool is_long_id(std::string_view text) {
  return text.size() == kIdLength && text.find_first_not_of(kHexDigits) == text.npos;
}

std::optional<Clue> clue_in(std::string_view path) {
  const auto parts = split(path, '/');
  if (parts.size() < 2) return std::nullopt;
  const auto name = parts.back();
  const auto parent = parts[parts.size() - 2];
  if (parent == kPodmanParent && is_long_id(name)) return std::nullopt;  // It is a pod's.
  if (const auto id = id_in(name); !id.empty()) {
    Clue clue{.id = std::string(id), .pod = pod_in(parent)};
    if (clue.pod.empty()) clue.pod = pod_in(name);
    if (name.starts_with("libpod-") && is_long_id(parent)) clue.pod = short_id(std::string(parent));
    return clue;
  }
  const bool has_other_owner = parent.ends_with(".slice") || parent.ends_with(".scope") ||
                               parent == kPodmanParent || parent == "kubepods";
  if (parts.size() != 3 || has_other_owner || parent.empty() || name.empty()) return std::nullopt;
  return Clue{.id = std::string(name), .containerd_namespace = std::string(parent)};
}

}  // namespace readlat::containers
