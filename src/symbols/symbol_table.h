#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/elf_image.h"

namespace readlat::symbols {

struct Symbol {
  /// As the linker has it, so mangled, but without a version. It lives as long as its file.
  std::string_view name;
  uint64_t address = 0;
  /// A symbol that states no size reaches to the next one.
  uint64_t size = 0;
  /// One of the STB_ constants.
  uint8_t binding = 0;
  /// An IFUNC: the code at `address` only picks the implementation.
  bool indirect = false;
  /// A version that is kept for old programs, like memcpy@GLIBC_2.2.5.
  bool old_version = false;
  /// It comes from DWARF, which gives a copy or a part of a function that function's name.
  bool from_dwarf = false;
};

/// The functions that a file defines, from its own symbol tables and its debug file's.
class SymbolTable {
 public:
  /// `debug` may be null. Both images must outlive the table. `more` names the addresses that they
  /// do not.
  SymbolTable(const ElfImage& image, const ElfImage* debug, const std::vector<Symbol>& more = {});
  SymbolTable(const SymbolTable&) = delete;
  SymbolTable& operator=(const SymbolTable&) = delete;

  /// By address. Every alias is there once, and the best known name of an address comes first.
  const std::vector<Symbol>& functions() const { return functions_; }

  /// The function that holds `address`, or its stub ("puts@plt"), or null.
  const Symbol* at(uint64_t address) const;

  /// Every function at the symbol's address.
  std::span<const Symbol> aliases(const Symbol& symbol) const;

  /// Whether it has no function that is private to the file.
  bool is_stripped() const;

  /// The names that the file leaves to shared libraries.
  const std::vector<std::string_view>& imports() const { return imports_; }

 private:
  void add_table(const ElfImage& image, uint32_t type);
  void arrange(const ElfImage& image);
  void add_stubs(const ElfImage& image);

  std::vector<Symbol> functions_;
  std::vector<Symbol> stubs_;
  std::deque<std::string> stub_names_;
  std::vector<std::string_view> imports_;
};

}  // namespace readlat::symbols
