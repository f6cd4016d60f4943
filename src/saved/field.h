#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"

namespace readlat::saved {

class Document;

/// Thrown for text that is not JSON.
struct BrokenJson : std::exception {};

/// `what` is like "rows[0].count is not a number".
Error damaged(const std::string& what);

/// A value in a Document. Asking for what it is not throws an Error that gives its path.
class Field {
 public:
  /// A member that has to be there.
  Field operator[](const char* name) const;

  /// Nothing if the member is null, or not there.
  std::optional<Field> find(const char* name) const;

  std::vector<Field> items() const;
  std::vector<std::pair<std::string, Field>> members() const;

  /// Visits each item of "rows" in a document's root. An item lives only during its visit.
  void for_each_row(const std::function<void(const Field&)>& visit) const;

  bool is_null() const;
  bool is_text() const;
  /// Whether it is a whole number that count() can give, and integer() cannot.
  bool is_large_number() const;

  /// Control characters are escaped, since anyone may have edited the file.
  std::string text() const;
  std::vector<std::string> texts() const;
  /// The text as it is in the file. It lives as long as the field's document or item.
  std::string_view unescaped_text() const;
  /// A whole number. One written like 1e+17 is accepted, since jq writes them so.
  uint64_t count(uint64_t most = UINT64_MAX) const;
  int64_t integer() const;
  double number() const;
  bool flag() const;

  std::optional<std::string> optional_text(const char* name) const;
  std::optional<uint64_t> optional_count(const char* name) const;
  std::optional<int64_t> optional_integer(const char* name) const;
  /// There are no items if the member is not there.
  std::vector<Field> optional_items(const char* name) const;
  /// False if it is not there.
  bool optional_flag(const char* name) const;

  /// "rows[0].count " and the `complaint`.
  Error error(const std::string& complaint) const;

 private:
  friend class Document;
  /// What was parsed as one piece: a document without its rows, or one item of a list.
  struct Tree {
    const nlohmann::json* root;
    const Document* document = nullptr;
    /// For an item of a list: the list's name, and the item's index in it.
    const char* list = nullptr;
    size_t index = 0;
  };

  Field(const Tree& tree, const nlohmann::json& value) : tree_(&tree), value_(&value) {}

  const Tree* tree_;
  const nlohmann::json* value_;
};

/// One parsed object. It keeps the JSON library, which is slow to compile, in a single file.
/// Parsed JSON is many times the size of its text, so the rows are parsed one at a time.
class Document {
 public:
  /// The offset at which `text` stops being JSON; its size or more if it only ends too soon.
  static std::optional<size_t> find_fault(std::string_view text);

  /// Parses one item of the root's member `list`. It lives only during the call. Throws BrokenJson.
  static void visit_item(std::string_view text, const char* list, size_t index,
                         const std::function<void(const Field&)>& visit);

  /// `row_marks` are the offsets of the brackets of "rows" and of the commas between them, if it is
  /// there. Both arguments have to outlive the document. Throws BrokenJson.
  Document(std::string_view text, const std::vector<size_t>& row_marks);
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;
  ~Document();

  Field root() const { return {tree_, *root_}; }

 private:
  friend class Field;

  std::string_view text_;
  const std::vector<size_t>& row_marks_;
  std::unique_ptr<nlohmann::json> root_;
  Field::Tree tree_;
};

}  // namespace readlat::saved
