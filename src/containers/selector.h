#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "containers/container.h"

namespace readlat::containers {

/// One value of --container.
class Selector {
 public:
  /// Settles what `text` means among the containers that are `running`. Throws if it can mean
  /// several, unless it is a glob.
  Selector(const std::string& text, const std::vector<Container>& running);

  /// Also for a container that starts later.
  bool matches(const Container& container) const;

  /// "container web" or "pod shop/web-0". It is escaped.
  std::string describe() const;

  /// A notice, if the text has been read in a way that may surprise.
  std::optional<std::string> remark() const;

  /// For when it matches none of `running`. The remedy may be empty.
  Error none_among(const std::vector<Container>& running) const;

 private:
  /// What the text can be, in the order in which that is tried.
  enum class Reading { kName, kPod, kId };

  bool fits(const Container& container, Reading reading) const;
  Error ambiguous(const std::vector<const Container*>& found, Reading reading) const;

  std::string text_;
  bool only_pods_ = false;
  /// These are set if the text meant one container or pod at the start.
  std::optional<Reading> reading_;
  Container meant_;
};

}  // namespace readlat::containers
