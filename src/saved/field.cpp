#include "saved/field.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/escape.h"
#include "base/strings.h"

namespace readlat::saved {
namespace {

using nlohmann::json;

/// Searches for a value's path only when an error needs it, so that a sound file pays nothing.
std::optional<std::string> path_to(const json* wanted, const json& from) {
  if (&from == wanted) return "";
  if (!from.is_structured()) return std::nullopt;
  for (const auto& item : from.items()) {
    if (const auto rest = path_to(wanted, item.value())) {
      return (from.is_array() ? '[' + item.key() + ']' : '.' + item.key().substr(0, 64)) + *rest;
    }
  }
  return std::nullopt;
}

bool is_whole(const json& value, double least, double most) {
  if (!value.is_number_float()) return false;
  const auto number = value.get<double>();
  return number >= least && number <= most && number == std::floor(number);
}

json parse(std::string_view text) {
  auto value = json::parse(text, nullptr, false);
  if (value.is_discarded()) throw BrokenJson();
  return value;
}

json parse_without_rows(std::string_view text, const std::vector<size_t>& marks) {
  if (marks.empty()) return parse(text);
  return parse(std::string(text.substr(0, marks.front() + 1)).append(text.substr(marks.back())));
}

}  // namespace

Error damaged(const std::string& what) {
  return Error(what, "The file was changed or damaged after readlat wrote it. Use the original.");
}

Error Field::error(const std::string& complaint) const {
  const auto path = (tree_->list ? fmt::format(".{}[{}]", tree_->list, tree_->index) : "") +
                    path_to(value_, *tree_->root).value_or("");
  return damaged((path.empty() ? "the object" : path.substr(1)) + ' ' + complaint);
}

Field Field::operator[](const char* name) const {
  if (!value_->is_object()) throw error("is not an object");
  const auto found = value_->find(name);
  if (found == value_->end()) throw error(fmt::format("has no \"{}\"", name));
  return {*tree_, *found};
}

std::optional<Field> Field::find(const char* name) const {
  if (!value_->is_object()) throw error("is not an object");
  const auto found = value_->find(name);
  if (found == value_->end() || found->is_null()) return std::nullopt;
  return Field(*tree_, *found);
}

std::vector<Field> Field::items() const {
  if (!value_->is_array()) throw error("is not an array");
  std::vector<Field> items;
  items.reserve(value_->size());
  for (const auto& item : *value_) items.push_back({*tree_, item});
  return items;
}

std::vector<std::pair<std::string, Field>> Field::members() const {
  if (!value_->is_object()) throw error("is not an object");
  std::vector<std::pair<std::string, Field>> members;
  for (const auto& item : value_->items()) {
    members.emplace_back(escape_controls(item.key()), Field(*tree_, item.value()));
  }
  return members;
}

void Field::for_each_row(const std::function<void(const Field&)>& visit) const {
  // This list is empty, unless "rows" is spelled with escapes and the Splitter did not find it.
  for (const auto& row : (*this)["rows"].items()) visit(row);
  const auto& marks = tree_->document->row_marks_;
  for (size_t i = 1; i < marks.size(); ++i) {
    const auto text = tree_->document->text_.substr(marks[i - 1] + 1, marks[i] - marks[i - 1] - 1);
    if (marks.size() == 2 && trim(text).empty()) return;
    Document::visit_item(text, "rows", i - 1, visit);
  }
}

bool Field::is_null() const {
  return value_->is_null();
}

bool Field::is_text() const {
  return value_->is_string();
}

std::string_view Field::unescaped_text() const {
  if (!is_text()) throw error("is not a string");
  return value_->get_ref<const std::string&>();
}

std::string Field::text() const {
  return escape_controls(unescaped_text());
}

std::vector<std::string> Field::texts() const {
  std::vector<std::string> texts;
  for (const auto& item : items()) texts.push_back(item.text());
  return texts;
}

uint64_t Field::count(uint64_t most) const {
  std::optional<uint64_t> count;
  if (value_->is_number_unsigned()) {
    count = value_->get<uint64_t>();
  } else if (is_whole(*value_, 0, 0x1p64)) {  // The largest counts round up to 2^64 in a double.
    count = number() == 0x1p64 ? UINT64_MAX : static_cast<uint64_t>(number());
  }
  if (!count || *count > most) throw error(fmt::format("is not a whole number from 0 to {}", most));
  return *count;
}

bool Field::is_large_number() const {
  return value_->is_number_unsigned() ? value_->get<uint64_t>() > INT64_MAX
                                      : is_whole(*value_, 0x1p63, 0x1p64);
}

int64_t Field::integer() const {
  if (value_->is_number_unsigned()) return static_cast<int64_t>(count(INT64_MAX));
  if (value_->is_number_integer()) return value_->get<int64_t>();
  if (!is_whole(*value_, -0x1p62, 0x1p62)) throw error("is not a whole number");
  return static_cast<int64_t>(value_->get<double>());
}

double Field::number() const {
  if (!value_->is_number() || value_->get<double>() < 0) throw error("is not a number from 0 up");
  return value_->get<double>();
}

bool Field::flag() const {
  if (!value_->is_boolean()) throw error("is neither true nor false");
  return value_->get<bool>();
}

std::optional<std::string> Field::optional_text(const char* name) const {
  const auto field = find(name);
  return field ? std::optional(field->text()) : std::nullopt;
}

std::optional<uint64_t> Field::optional_count(const char* name) const {
  const auto field = find(name);
  return field ? std::optional(field->count()) : std::nullopt;
}

std::optional<int64_t> Field::optional_integer(const char* name) const {
  const auto field = find(name);
  return field ? std::optional(field->integer()) : std::nullopt;
}

std::vector<Field> Field::optional_items(const char* name) const {
  const auto field = find(name);
  return field ? field->items() : std::vector<Field>();
}

bool Field::optional_flag(const char* name) const {
  const auto field = find(name);
  return field && field->flag();
}

Document::Document(std::string_view text, const std::vector<size_t>& row_marks)
    : text_(text),
      row_marks_(row_marks),
      root_(std::make_unique<json>(parse_without_rows(text, row_marks))),
      tree_{.root = root_.get(), .document = this} {}

Document::~Document() = default;

void Document::visit_item(std::string_view text, const char* list, size_t index,
                          const std::function<void(const Field&)>& visit) {
  const json item = parse(text);
  const Field::Tree tree{.root = &item, .list = list, .index = index};
  visit(Field(tree, item));
}

std::optional<size_t> Document::find_fault(std::string_view text) {
  try {
    const auto keep_nothing = [](int /*depth*/, json::parse_event_t /*event*/, json& /*value*/) {
      return false;
    };
    std::ignore = json::parse(text, keep_nothing);
    return std::nullopt;
  } catch (const json::parse_error& error) {
    return error.byte - 1;
  } catch (const json::out_of_range&) {  // A number beyond a double's range.
    return 0;
  }
}

}  // namespace readlat::saved
