#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "saved/byte_source.h"
#include "saved/profile_lists.h"

namespace readlat::saved {

constexpr size_t kMaxObjectBytes = size_t{2} << 30U;
/// Of what is parsed at once: one of an object's rows, or all the rest of it.
constexpr size_t kMaxPieceBytes = size_t{128} << 20U;
constexpr size_t kMaxObjectRows = 10'000'000;
constexpr size_t kMaxProfileItems = 100'000'000;
constexpr size_t kMaxDepth = 160;

/// Cuts a file into its JSON objects, whether they are one to a line, indented, or in an array.
/// It holds one at a time, and checks the limits before a parser spends memory on it.
///
/// A profile repeats its names in every row, so its text can be a hundred times the size of what it
/// holds. Its "rows" and "locations" are therefore parsed as they come, and left empty in the text.
class Splitter {
 public:
  explicit Splitter(const std::string& path) : source_(path) {}

  /// Nothing at the end of the file.
  std::optional<std::string_view> next();

  /// Those of the object at hand, if it is a profile.
  ProfileLists& profile_lists() { return profile_lists_; }

  /// For Document.
  const std::vector<size_t>& row_marks() const { return row_marks_; }

  /// After the end: the start of an object that the file breaks off in, if any.
  const std::string& remainder() const { return object_; }

  const std::string& name() const { return source_.name(); }

  /// "run.json, line 3", for the object at hand, or for a line so far into it.
  std::string place(uint64_t lines_on = 0) const;

  /// For a fault at this offset in the text of the object at hand.
  Error syntax_error(size_t offset) const;

 private:
  /// Where the scan of an object stands.
  struct Scan {
    size_t depth = 1;
    bool quoted = false;
    bool escaped = false;
    bool in_rows = false;
    bool is_profile = false;
    /// The list of a profile that it is in, and how many of its items have been taken.
    const char* list = nullptr;
    size_t items = 0;
  };
  enum class Step { kGoOn, kItem, kWhole, kBroken };

  /// The text of a list's items, which has been taken out of the object at `offset`.
  struct Gap {
    size_t offset = 0;
    uint64_t lines = 0;
    /// After its last line feed.
    uint64_t columns = 0;
  };

  Step step(Scan& scan, size_t at);
  void open_list(Scan& scan, size_t at);
  size_t take_item(Scan& scan, size_t end);
  void check_size(const Scan& scan) const;
  std::optional<char> take();
  bool find_start();
  bool read_object();
  void expect_only_padding();

  ByteSource source_;
  std::string_view piece_;
  std::string object_;
  std::vector<size_t> row_marks_;
  std::vector<Gap> gaps_;
  ProfileLists profile_lists_;
  uint64_t line_ = 1;
  uint64_t object_line_ = 1;
};

}  // namespace readlat::saved
