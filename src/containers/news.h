#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/escape.h"

namespace readlat::containers {

/// Notices that wait for the main thread. They stay few, however many containers come and go.
class News {
 public:
  void add(const std::string& text) {
    constexpr size_t kMaxTexts = 10;
    const auto known = std::ranges::find(texts_, text, &Repeated::first);
    if (known != texts_.end()) {
      ++known->second;
    } else if (texts_.size() <= kMaxTexts) {
      texts_.emplace_back(
          texts_.size() < kMaxTexts ? text : "more notes on containers are left out", 1);
    }
  }

  /// They are escaped.
  std::vector<std::string> take() {
    std::vector<std::string> all;
    for (const auto& [text, times] : std::exchange(texts_, {}))
      all.push_back(escape_name(text) +
                    (times > 1 ? " (" + std::to_string(times) + " times)" : ""));
    return all;
  }

 private:
  using Repeated = std::pair<std::string, size_t>;
  std::vector<Repeated> texts_;
};

}  // namespace readlat::containers
