#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/profile/profile.h"
#include "saved/field.h"

namespace readlat::saved {

/// Gathers a saved profile's "rows" and "locations", in either order, and holds each name once.
class ProfileLists {
 public:
  /// Parses one item of either list. It throws BrokenJson at once, and leaves any other error to
  /// fill(): the object may yet turn out to be cut off, or of a later format.
  void add(std::string_view text, const char* list, size_t index);

  void add_row(const Field& row);
  void add_location(const Field& location);

  /// The names in the key of the first row that has a key.
  std::vector<std::string> first_key_names() const;

  /// Gives `profile` its frames and rows, with values for the keys that it has.
  void fill(model::Profile& profile) &&;

 private:
  static constexpr uint64_t kNoLocation = UINT64_MAX;

  /// A frame as a row gives it.
  struct Mention {
    uint64_t location;
    std::string name;
    /// The first row that has this frame, and its position in that row.
    size_t row;
    size_t position;
  };

  uint32_t number_of(uint64_t location, const Field& name, size_t position);
  void read_key(const Field& row, model::Stack& stack);
  uint32_t frame_for(Mention& mention, size_t locations);

  std::vector<model::Frame> frames_;
  /// Their frames are indices of `mentions_`, and their keys are in the order of `key_names_`.
  std::vector<model::StackRow> rows_;
  std::vector<Mention> mentions_;
  std::unordered_multimap<size_t, uint32_t> mentions_by_hash_;
  /// The names in the rows' keys. There is an entry for each row at which the names change.
  std::map<size_t, std::vector<std::string>> key_names_;
  std::optional<Error> error_;
};

}  // namespace readlat::saved
