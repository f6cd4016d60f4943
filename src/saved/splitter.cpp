#include "saved/splitter.h"

#include <fmt/core.h>

#include <utility>

#include "model/units.h"

namespace readlat::saved {
namespace {

constexpr std::string_view kSpace = " \t\r\n";
/// What may stand between objects: space, an array around them, and a byte-order mark.
constexpr std::string_view kBetween = " \t\r\n[],\xef\xbb\xbf";
constexpr const char* kHowToSave = "Save a run with --format json -o FILE.";

bool among(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

bool ends_with_rows_key(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  if (!text.ends_with(':')) return false;
  text = text.substr(0, text.find_last_not_of(kSpace, text.size() - 2) + 1);
  return text.ends_with(R"("rows")") && !text.ends_with(R"(\"rows")");
}

}  // namespace

std::string Splitter::place(uint64_t lines_on) const {
  return fmt::format("{}, line {}", name(), object_line_ + lines_on);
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
    if (size > kMostPieceBytes) throw Error(place() + ": this is not JSON", kHowToSave);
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
    } else if (!among(*c, kBetween) || size > kMostPieceBytes) {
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
    return Step::kGoOn;
  }
  const auto before = std::string_view(object_).substr(0, at);
  if (c == '"') {
    scan.quoted = true;
  } else if (c == ':' && scan.depth > 1 && before.ends_with(R"({"format")")) {
    return Step::kBroken;  // The next report has begun, and could pass for a part of this one.
  } else if (c == '{' || c == '[') {
    if (++scan.depth > kMostDepth) {
      throw Error(fmt::format("{}: nested deeper than the limit of {}", place(), kMostDepth),
                  kHowToSave);
    }
    if (scan.depth == 2 && c == '[' && row_marks_.empty() && ends_with_rows_key(before)) {
      scan.in_rows = true;
      row_marks_.push_back(at);
    }
  } else if (c == '}' || c == ']') {
    if (--scan.depth == 0) return Step::kWhole;
    if (scan.depth == 1 && std::exchange(scan.in_rows, false)) row_marks_.push_back(at);
  } else if (c == ',' && scan.depth == 2 && scan.in_rows) {
    row_marks_.push_back(at);
  }
  return Step::kGoOn;
}

void Splitter::check_size(const Scan& scan) const {
  const size_t rows_end = row_marks_.empty() ? 0 : row_marks_.back();
  const size_t before_rows = row_marks_.empty() || scan.in_rows ? 0 : row_marks_.front();
  std::string excess;
  if (object_.size() - rows_end + before_rows > kMostPieceBytes) {
    excess = fmt::format("{} is larger than the limit of {} MiB",
                         scan.in_rows ? "a row" : "the object, without its rows,",
                         kMostPieceBytes >> 20U);
  } else if (object_.size() >= kMostObjectBytes) {
    excess = fmt::format("the object is larger than the limit of {} GiB", kMostObjectBytes >> 30U);
  } else if (row_marks_.size() > kMostObjectRows + 1) {
    excess = "the object has more than the limit of " + model::format_count(kMostObjectRows, "row");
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
    object_ += piece_.substr(0, kStride - from % kStride);
    for (size_t at = from; at < object_.size(); ++at) {
      const Step result = step(scan, at);
      if (result == Step::kGoOn) continue;
      piece_.remove_prefix(at + 1 - from);
      object_.resize(result == Step::kWhole ? at + 1 : at);
      if (result == Step::kBroken) expect_only_padding();
      return result == Step::kWhole;
    }
    piece_.remove_prefix(object_.size() - from);
  }
}

std::optional<std::string_view> Splitter::next() {
  object_.clear();
  row_marks_.clear();
  if (!find_start() || !read_object()) return std::nullopt;
  return object_;
}

}  // namespace readlat::saved
