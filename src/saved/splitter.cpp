#include "saved/splitter.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "base/units.h"

namespace readlat::saved {
namespace {

constexpr std::string_view kSpace = " \t\r\n";
/// What may stand between objects: space, an array around them, and a byte-order mark.
constexpr std::string_view kBetween = " \t\r\n[],\xef\xbb\xbf";
constexpr const char* kHowToSave = "Save a run with --format json -o FILE.";

bool among(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

/// `key` has its quotes.
bool ends_with_key(std::string_view text, std::string_view key) {
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  if (!text.ends_with(':')) return false;
  text = text.substr(0, text.find_last_not_of(kSpace, text.size() - 2) + 1);
  return text.ends_with(key) && !text.substr(0, text.size() - key.size()).ends_with('\\');
}

bool ends_with_profile_kind(std::string_view text) {
  constexpr std::string_view kKind = R"("samples")";
  return text.ends_with(kKind) &&
         ends_with_key(text.substr(0, text.size() - kKind.size()), R"("kind")");
}

/// Moves a line and a column, both counted from 0, past `text`.
void advance(uint64_t& lines, uint64_t& columns, std::string_view text) {
  const size_t last_feed = text.rfind('\n');
  lines += std::ranges::count(text, '\n');
  columns =
      last_feed == std::string_view::npos ? columns + text.size() : text.size() - last_feed - 1;
}

}  // namespace

std::string Splitter::place(uint64_t lines_on) const {
  return fmt::format("{}, line {}", name(), object_line_ + lines_on);
}

Error Splitter::syntax_error(size_t offset) const {
  uint64_t lines = 0;
  uint64_t columns = 0;
  size_t from = 0;
  for (const auto& gap : gaps_) {
    if (gap.offset > offset) break;
    advance(lines, columns, std::string_view(object_).substr(from, gap.offset - from));
    from = gap.offset;
    lines += gap.lines;
    columns = gap.columns + (gap.lines == 0 ? columns : 0);
  }
  advance(lines, columns, std::string_view(object_).substr(from, offset - from));
  return Error(fmt::format("{}: the JSON is broken at column {}", place(lines), columns + 1),
               "Mend or delete the broken object to read the rest.");
}

std::optional<char> Splitter::take() {
  if (piece_.empty()) piece_ = source_.next();
  if (piece_.empty()) return std::nullopt;
  const char c = piece_.front();
  piece_.remove_prefix(1);
  if (c == '\n') ++line_;
  return c;
}

/// A crash can leave zeros where the last blocks should be, and an editor adds a line feed.
void Splitter::expect_only_padding() {
  for (size_t size = 0; const auto c = take(); ++size) {
    if (size > kMaxPieceBytes) throw Error(place() + ": this is not JSON", kHowToSave);
    if (*c != '\0' && !among(*c, kSpace)) {
      throw Error(place() + ": the object breaks off, and more follows it",
                  "Delete the broken line to read the rest.");
    }
  }
}

bool Splitter::find_start() {
  for (size_t size = 0; const auto c = take(); ++size) {
    object_line_ = line_;
    if (*c == '{') return true;
    if (*c == '\0' && line_ > 1) {
      expect_only_padding();
    } else if (!among(*c, kBetween) || size > kMaxPieceBytes) {
      throw Error(place() + ": this is not a JSON object", kHowToSave);
    }
  }
  return false;
}

Splitter::Step Splitter::step(Scan& scan, size_t at) {
  const char c = object_[at];
  if (c == '\n') ++line_;
  if (c == '\0' || (scan.quoted && (c == '\n' || c == '\r'))) return Step::kBroken;
  if (scan.quoted) {
    scan.quoted = scan.escaped || c != '"';
    scan.escaped = !scan.escaped && c == '\\';
    if (!scan.quoted && scan.depth == 1) {
      scan.is_profile |= ends_with_profile_kind(std::string_view(object_).substr(0, at + 1));
    }
    return Step::kGoOn;
  }
  const auto before = std::string_view(object_).substr(0, at);
  if (c == '"') {
    scan.quoted = true;
  } else if (c == ':' && scan.depth > 1 && before.ends_with(R"({"format")")) {
    return Step::kBroken;  // The next report has begun, and could pass for a part of this one.
  } else if (c == '{' || c == '[') {
    if (++scan.depth > kMaxDepth) {
      throw Error(fmt::format("{}: nested deeper than the limit of {}", place(), kMaxDepth),
                  kHowToSave);
    }
    if (scan.depth == 2 && c == '[') open_list(scan, at);
  } else if (c == '}' || c == ']') {
    if (--scan.depth == 0) return Step::kWhole;
    if (scan.depth == 1 && scan.list != nullptr) return Step::kItem;
    if (scan.depth == 1 && std::exchange(scan.in_rows, false)) row_marks_.push_back(at);
  } else if (c == ',' && scan.depth == 2) {
    if (scan.list != nullptr) return Step::kItem;
    if (scan.in_rows) row_marks_.push_back(at);
  }
  return Step::kGoOn;
}

void Splitter::open_list(Scan& scan, size_t at) {
  const auto before = std::string_view(object_).substr(0, at);
  const bool rows = ends_with_key(before, R"("rows")");
  if (scan.is_profile && (rows || ends_with_key(before, R"("locations")"))) {
    scan.list = rows ? "rows" : "locations";
    scan.items = 0;
    gaps_.push_back({.offset = at + 1});
  } else if (rows && row_marks_.empty()) {
    scan.in_rows = true;
    row_marks_.push_back(at);
  }
}

/// Takes out the item that `end`, a comma or a bracket, follows. Gives the offset of the last byte
/// that has been scanned.
size_t Splitter::take_item(Scan& scan, size_t end) {
  Gap& gap = gaps_.back();
  const bool last = object_[end] != ',';
  const auto text = std::string_view(object_).substr(gap.offset, end - gap.offset);
  try {
    if (!last || scan.items > 0 || !trim(text).empty())
      profile_lists_.add(text, scan.list, scan.items++);
  } catch (const BrokenJson&) {
    throw syntax_error(gap.offset + Document::find_fault(text).value_or(0));
  }
  const size_t size = text.size() + (last ? 0 : 1);
  advance(gap.lines, gap.columns, std::string_view(object_).substr(gap.offset, size));
  object_.erase(gap.offset, size);
  if (last) scan.list = nullptr;
  return end - size;
}

void Splitter::check_size(const Scan& scan) const {
  const size_t rows_end = row_marks_.empty() ? 0 : row_marks_.back();
  const size_t before_rows = row_marks_.empty() || scan.in_rows ? 0 : row_marks_.front();
  std::string excess;
  if (object_.size() - rows_end + before_rows > kMaxPieceBytes) {
    excess = fmt::format(
        "{} is larger than the limit of {} MiB",
        scan.in_rows || scan.list != nullptr ? "a row" : "the object, without its rows,",
        kMaxPieceBytes >> 20U);
  } else if (object_.size() >= kMaxObjectBytes) {
    excess = fmt::format("the object is larger than the limit of {} GiB", kMaxObjectBytes >> 30U);
  } else if (row_marks_.size() > kMaxObjectRows + 1) {
    excess = "the object has more than the limit of " + format_count(kMaxObjectRows, "row");
  } else if (scan.items > kMaxProfileItems) {
    excess = "the profile has more than the limit of " + format_count(kMaxProfileItems, "row");
  } else {
    return;
  }
  throw Error(place() + ": " + excess,
              "Record a shorter run or fewer --by keys, or undo any indenting with jq -c.");
}

bool Splitter::read_object() {
  // Small, since what follows the object's end is copied in vain. The string's capacity stays a
  // power of two, and so within the limit.
  constexpr size_t kStride = 4096;
  object_.reserve(kStride);
  object_.push_back('{');
  for (Scan scan;; check_size(scan)) {
    if (piece_.empty()) piece_ = source_.next();
    if (piece_.empty()) return false;
    const size_t from = object_.size();
    const auto stride = piece_.substr(0, kStride - from % kStride);
    object_ += stride;
    for (size_t at = from; at < object_.size(); ++at) {
      const Step result = step(scan, at);
      if (result == Step::kItem) at = take_item(scan, at);
      if (result == Step::kGoOn || result == Step::kItem) continue;
      piece_.remove_prefix(stride.size() - (object_.size() - at - 1));
      object_.resize(result == Step::kWhole ? at + 1 : at);
      if (result == Step::kBroken) expect_only_padding();
      return result == Step::kWhole;
    }
    piece_.remove_prefix(stride.size());
  }
}

std::optional<std::string_view> Splitter::next() {
  object_.clear();
  row_marks_.clear();
  gaps_.clear();
  profile_lists_ = {};
  if (!find_start() || !read_object()) return std::nullopt;
  return object_;
}

}  // namespace readlat::saved
