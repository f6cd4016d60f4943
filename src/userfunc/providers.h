#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "userfunc/locate.h"
#include "userfunc/program.h"

namespace readlat::userfunc {

/// Why the calls of a program may not reach the file that is traced.
struct Bypass {
  /// A clause, already escaped: "app takes malloc from libarena.so".
  std::string reason;
  /// The FILE that has the function instead, if one is known.
  std::optional<std::string> provider;
  /// False where a call of dlopen() or another program may well change it.
  bool certain = true;
};

/// Knows from which file the programs of a query take each function.
class Providers {
 public:
  /// `query` must outlive this.
  Providers(const Query& query, const std::vector<Located>& targets);

  /// Set if none of the programs has any of the targets loaded.
  const std::optional<Bypass>& not_loaded() const { return not_loaded_; }

  /// Set if a program has a target loaded, but binds this symbol to a file that comes before it.
  std::optional<Bypass> overridden(std::string_view symbol) const;

  /// The FILE, not escaped, that defines a function of this name for one of the programs.
  std::optional<std::string> find(const std::string& name) const;

 private:
  struct Definition {
    const Program* program;
    const symbols::ElfFile* file;
  };

  std::string name_of(const Definition& definition) const;
  Bypass explain_absence(const Located& target) const;

  const Query& query_;
  std::vector<Program> programs_;
  std::optional<Bypass> not_loaded_;
  /// What the files before a target export.
  std::unordered_map<std::string_view, Definition> earlier_;
};

/// The first file of the program that defines a function of this name for it, or null.
const symbols::ElfFile* first_with(const Program& program, const std::string& name);

}  // namespace readlat::userfunc
