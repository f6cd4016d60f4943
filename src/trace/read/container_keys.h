#pragma once

#include <memory>

#include "containers/labels.h"
#include "trace/spec/request.h"

namespace readlat::trace {

/// Names the keys container and pod, which share the word of the key cgroup.
class ContainerKeys {
 public:
  explicit ContainerKeys(const Request& request);

  /// Keeps the programs' `container_numbers` up to date from now on.
  void share(std::shared_ptr<__u64> numbers);

  containers::Label label(uint64_t word);
  std::vector<std::string> take_news() { return labels_.take_news(); }

 private:
  containers::Labels labels_;
  bool by_cgroup_;
};

}  // namespace readlat::trace
