#pragma once

#include <string>
#include <vector>

namespace readlat::cli {

/// What a subcommand says about itself. tools/packaging makes the man page and the completions
/// from its full text.
struct Help {
  struct Option {
    /// Like "-p,--pid".
    std::string names;
    /// Empty for a flag.
    std::string value_name;
    std::string text;
    std::string group;
  };

  std::string usage;
  std::string summary;
  /// Its indented lines stay as they are, and the others are wrapped as paragraphs.
  std::string footer;
  std::vector<Option> options;

  /// The long names of the options in the short text. With none, it is the full text.
  std::vector<std::string> most_used;
  std::string short_footer;

  /// For --help-all.
  std::string full_text() const;
  /// For --help. It describes an option by the part of its text before the first semicolon.
  std::string short_text() const;

  /// Like "readlat top --help".
  std::string short_command() const;
  /// The command that lists every option.
  std::string full_command() const;
};

/// "--pid", of "-p,--pid". An option that has no long name keeps its short one.
std::string long_name(const std::string& names);

}  // namespace readlat::cli
