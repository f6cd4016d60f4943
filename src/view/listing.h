#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/top/ranking.h"

namespace readlat::view {

/// The lines of the table: those that pass the filter, in the chosen order, with one selected.
class Listing {
 public:
  /// Takes the lines of a report that lasted `seconds`. A selection that the user has made stays on
  /// its line for as long as there is one. Until then, the first line is selected.
  void show(model::Ranking ranking, double seconds);

  const model::Ranking& ranking() const { return ranking_; }
  double seconds() const { return seconds_; }
  const std::vector<const model::TopLine*>& lines() const { return lines_; }

  /// The names' titles, the figures', and "cause".
  const std::vector<std::string>& titles() const { return titles_; }

  /// A place in titles(). Figures start with the greatest, and text with the least.
  size_t sort_column() const { return sort_column_; }
  bool is_descending() const;
  void sort_by_next(int step);
  void reverse();

  /// A line passes if each word is somewhere in its names or its cause, in either case.
  const std::string& filter() const { return filter_; }
  void set_filter(std::string words);

  /// A place in lines(), unless there are none.
  size_t selection() const { return selection_; }
  const model::TopLine* selected() const { return lines_.empty() ? nullptr : lines_[selection_]; }
  void move_selection(ptrdiff_t by);
  /// Back to the first line, whichever that is from now on.
  void release_selection();

  /// The line that the user selected last, even if the filter hides it. Null if it has gone.
  const model::TopLine* chosen() const;

 private:
  struct LineId {
    model::Target target;
    std::vector<model::KeyValue> key;

    bool is_of(const model::TopLine& line) const {
      return line.key == key && line.target == target;
    }
  };

  bool is_figure(size_t column) const;
  bool passes(const model::TopLine& line, const std::vector<std::string_view>& words) const;
  void sort();
  void arrange();

  model::Ranking ranking_;
  double seconds_ = 0;
  std::vector<std::string> titles_;
  std::vector<const model::TopLine*> lines_;
  size_t sort_column_ = 0;
  bool reversed_ = false;
  std::string filter_;
  size_t selection_ = 0;
  std::optional<LineId> chosen_;
};

}  // namespace readlat::view
