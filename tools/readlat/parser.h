#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "help.h"

namespace CLI {
class App;
}

namespace readlat::cli {

using Arguments = std::vector<std::string>;

/// One subcommand's options. It keeps CLI11, which is slow to compile, in a single file.
class Parser {
 public:
  using Handler = std::function<void(const std::string&)>;

  /// `usage` is what follows "Usage: " in the help, and `footer` ends it.
  Parser(const std::string& usage, const std::string& summary, const std::string& footer);
  ~Parser();

  /// Makes --help show only the options of these long names, and end with `footer`. It describes
  /// each by its help up to the first semicolon. Without this call, it shows what --help-all does.
  void most_used(std::vector<std::string> names, std::string footer);

  /// The heading in the help of the options added from here on.
  void group(std::string heading) { group_ = std::move(heading); }

  /// `names` is like "-p,--pid".
  void flag(const std::string& names, const std::string& help, const std::function<void()>& on_set);
  void flag(const std::string& names, const std::string& help, bool& value);

  /// `on_value` runs for each use, in the order of the command line. An Error from it gains the
  /// option's name.
  /// Unless `value_name` ends in "..." or `help` says "repeatable", the last use wins.
  void option(const std::string& names, const std::string& value_name, const std::string& help,
              const Handler& on_value);

  /// An option of ids that also takes the numbers after its value: -p 12 34, from $(pidof app).
  void id_option(const std::string& names, const std::string& value_name, const std::string& help,
                 const Handler& on_value);

  /// Takes the words after "--", or from the first one that is no option.
  void rest(Arguments& words) { rest_ = &words; }

  /// `check` runs once all options are read, and may call remark().
  void after_parse(std::function<void()> check) { checks_.push_back(std::move(check)); }

  /// False if the help was asked for, and printed. Throws usage errors, and prints the remarks.
  bool parse(const Arguments& arguments);

  /// The same, but it leaves the remarks to the caller. It can be given a command line in parts.
  bool parse_quietly(const Arguments& arguments);

  /// Whether the option of this long name was used, and what each use gave it.
  bool given(const std::string& name) const;
  std::vector<std::string> values(const std::string& name) const;

  /// For a command line that works, but probably not as it was meant to.
  void remark(std::string text) { remarks_.push_back(std::move(text)); }
  const std::vector<std::string>& remarks() const { return remarks_; }

  /// Remarks on each of `names` that was used: "NAME has no effect " and then `condition`.
  void remark_no_effect(const std::vector<std::string>& names, const std::string& condition);

 private:
  Arguments mend(const Arguments& words) const;
  void remark_on_repeats();

  std::vector<std::function<void()>> checks_;
  std::vector<std::string> remarks_;
  std::set<std::string> id_options_;
  std::set<std::string> given_;
  /// By the long name of each option that takes a value.
  std::map<std::string, std::vector<std::string>> values_;
  std::unique_ptr<CLI::App> app_;
  Help help_;
  std::string group_ = "Options";
  Arguments* rest_ = nullptr;
};

}  // namespace readlat::cli
