#include "view/listing.h"

#include <algorithm>

#include "base/strings.h"
#include "render/words/top.h"

namespace readlat::view {
namespace {

using model::TopLine;

/// `value_of` gives an optional. The lines without a value come last in either direction.
template <class ValueOf>
void sort_lines(std::vector<const TopLine*>& lines, bool descending, const ValueOf& value_of) {
  std::vector<std::pair<std::invoke_result_t<ValueOf, const TopLine&>, const TopLine*>> entries;
  entries.reserve(lines.size());
  for (const TopLine* line : lines) entries.emplace_back(value_of(*line), line);
  std::ranges::stable_sort(entries, [descending](const auto& a, const auto& b) {
    if (!a.first || !b.first) return a.first && !b.first;
    return descending ? *b.first < *a.first : *a.first < *b.first;
  });
  for (size_t i = 0; i < lines.size(); ++i) lines[i] = entries[i].second;
}

}  // namespace

void Listing::show(model::Ranking ranking, double seconds) {
  if (titles_.empty() || ranking.by != ranking_.by) {
    const std::string sorted_by = titles_.empty() ? "" : titles_[sort_column_];
    titles_ = render::top_name_titles(ranking);
    for (const auto& column : render::top_columns()) titles_.emplace_back(column.title);
    titles_.emplace_back("cause");
    auto title = std::ranges::find(titles_, sorted_by);
    if (title == titles_.end()) {
      title = titles_.end() - 2;  // The time lost.
      reversed_ = false;
    }
    sort_column_ = static_cast<size_t>(title - titles_.begin());
    chosen_.reset();
  }
  ranking_ = std::move(ranking);
  seconds_ = seconds;
  arrange();
}

bool Listing::is_figure(size_t column) const {
  return column > ranking_.by.size() && column + 1 < titles_.size();
}

bool Listing::is_descending() const {
  return is_figure(sort_column_) != reversed_;
}

void Listing::sort_by_next(int step) {
  const auto count = std::ssize(titles_);
  if (count == 0) return;
  sort_column_ = static_cast<size_t>((static_cast<ptrdiff_t>(sort_column_) + count + step) % count);
  reversed_ = false;
  arrange();
}

void Listing::reverse() {
  reversed_ = !reversed_;
  arrange();
}

void Listing::set_filter(std::string words) {
  filter_ = std::move(words);
  arrange();
}

void Listing::move_selection(ptrdiff_t by) {
  if (lines_.empty()) return;
  selection_ = static_cast<size_t>(
      std::clamp<ptrdiff_t>(static_cast<ptrdiff_t>(selection_) + by, 0, std::ssize(lines_) - 1));
  chosen_ = {selected()->target, selected()->key};
}

void Listing::release_selection() {
  chosen_.reset();
  selection_ = 0;
}

const TopLine* Listing::chosen() const {
  if (!chosen_) return nullptr;
  const auto found = std::ranges::find_if(
      ranking_.lines, [this](const TopLine& line) { return chosen_->is_of(line); });
  return found == ranking_.lines.end() ? nullptr : &*found;
}

bool Listing::passes(const TopLine& line, const std::vector<std::string_view>& words) const {
  std::string text = to_lower(join(render::top_names(line, ranking_), " "));
  const auto has_all = [&] {
    return std::ranges::all_of(words,
                               [&](auto word) { return text.find(word) != std::string::npos; });
  };
  if (has_all()) return true;
  text += ' ' + to_lower(render::top_cause(line));
  return has_all();
}

void Listing::sort() {
  const size_t keys = ranking_.by.size();
  const bool descending = is_descending();
  if (sort_column_ < keys) {
    sort_lines(lines_, descending, [this](const TopLine& line) {
      const auto& value = line.key.at(sort_column_);
      return model::key_text(value) ? std::optional(value) : std::nullopt;
    });
  } else if (sort_column_ == keys) {
    sort_lines(lines_, descending, [](const TopLine& line) {
      return std::optional<std::string_view>(line.target.name);
    });
  } else if (is_figure(sort_column_)) {
    const auto& column = render::top_columns()[sort_column_ - keys - 1];
    // The ranking is in that order already.
    if (column.id == std::string_view("lost") && descending) return;
    sort_lines(lines_, descending, [&](const TopLine& line) {
      const auto figure = column.figure(line, seconds_);
      return figure ? std::optional(figure->value) : std::nullopt;
    });
  } else {
    sort_lines(lines_, descending, [](const TopLine& line) {
      auto cause = render::main_cause(line);
      return cause.empty() ? std::nullopt : std::optional(std::move(cause));
    });
  }
}

void Listing::arrange() {
  const std::string lower = to_lower(filter_);
  auto words = split(lower, ' ');
  std::erase(words, "");
  lines_.clear();
  for (const TopLine& line : ranking_.lines) {
    if (words.empty() || passes(line, words)) lines_.push_back(&line);
  }
  sort();
  const auto found = std::ranges::find(lines_, chosen());
  if (found != lines_.end()) {
    selection_ = static_cast<size_t>(found - lines_.begin());
  } else {
    selection_ = chosen_ && !lines_.empty() ? std::min(selection_, lines_.size() - 1) : 0;
  }
}

}  // namespace readlat::view
