#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace readlat::containers {

/// What one of a runtime's files says about a container. What it does not say is empty.
struct Record {
  std::string name;
  /// As Container::pod.
  std::string pod;
  /// The folder with Docker's own files for the container.
  std::string docker_folder;
};

// Each of these takes a file's text and the container's id, and gives nothing if the text is
// damaged.

/// The config.json of an OCI bundle, as containerd, CRI-O, Podman and Docker write it.
std::optional<Record> parse_bundle(std::string_view text, const std::string& id);

/// Docker's config.v2.json.
std::optional<Record> parse_docker_config(std::string_view text, const std::string& id);

/// The containers.json or volatile-containers.json of Podman's storage.
std::optional<Record> parse_storage_list(std::string_view text, const std::string& id);

}  // namespace readlat::containers
