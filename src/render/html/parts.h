#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The pieces that the page is made of. Parameters called `markup` are HTML; all others are text,
/// and are escaped.
namespace readlat::render::html {

/// Safe between tags, and in a quoted attribute.
std::string escape(std::string_view text);

std::string element(std::string_view tag, std::string_view text);
std::string section(std::string_view title, std::string_view subtitle, std::string_view markup);
/// One that the scripts keep in step with the reader's selection. While there is a selection, every
/// other section is labelled as covering the whole run.
std::string following_section(std::string_view title, std::string_view subtitle,
                              std::string_view markup);
std::string figure(std::string_view title, std::string_view markup, std::string_view caption);

/// "2026-01-02 03:04:05 UTC".
std::string date_and_time(int64_t ms);

struct Tile {
  std::string label;
  std::string value;
};

/// A row of large figures.
std::string tiles(const std::vector<Tile>& figures);

struct Cell {
  std::string markup;
};

Cell text_cell(std::string_view text);

/// `markup` is one or more attributes, each after a space.
Cell with_attributes(Cell cell, std::string_view markup);

/// Sorts by `value`. With a `share` from 0 to 1, it has a bar of that length.
Cell number_cell(double value, std::string_view text, std::optional<double> share = {});
Cell count_cell(uint64_t count);
Cell time_cell(std::optional<uint64_t> ns);

/// Sorts after every number.
Cell missing_cell(std::string_view text = "–");

/// The reader can sort it by each column, and filter it if it is long.
class Table {
 public:
  /// More rows than this are counted, and left out.
  static constexpr size_t kMaxRows = 1000;
  /// So are those that come after this much markup, as with very long names.
  static constexpr size_t kMaxBytes = 2'000'000;

  /// The columns: those of text, those of numbers, and any that do not sort.
  Table(const std::vector<std::string>& names, const std::vector<std::string>& numbers,
        const std::vector<std::string>& others = {});

  void limit_to(size_t bytes) { max_bytes_ = bytes; }
  bool full() const { return listed_ >= kMaxRows || body_.size() >= max_bytes_; }
  void add(const std::vector<Cell>& cells);
  std::string html() const;

 private:
  std::string head_;
  std::string body_;
  size_t rows_ = 0;
  size_t listed_ = 0;
  size_t max_bytes_ = kMaxBytes;
};

}  // namespace readlat::render::html
