#include "parser.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/console.h"
#include "base/error.h"
#include "base/strings.h"
#include "run/output.h"

namespace readlat::cli {
namespace {

Error unknown_option(const CLI::App& app, const std::string& word, const std::string& hint) {
  std::vector<std::string> names;
  for (const auto* option : app.get_options()) {
    for (const auto& name : option->get_lnames()) names.push_back("--" + name);
  }
  const auto near = suggest(word.substr(0, word.find('=')), {names.begin(), names.end()});
  return usage_error("unknown option " + word, near.empty() ? hint : near);
}

bool is_id_list(const std::string& word) {
  return !word.empty() && word.find_first_not_of("0123456789, \t\r\n") == std::string::npos;
}

/// The option in `word` that takes a value, and whether `word` holds that value too.
std::pair<const CLI::Option*, bool> valued_option(const CLI::App& app, const std::string& word) {
  const auto find = [&app](const std::string& name) {
    const auto* option = app.get_option_no_throw(name);
    return option != nullptr && option->get_items_expected_max() > 0 ? option : nullptr;
  };
  if (word.starts_with("--"))
    return {find(word.substr(0, word.find('='))), word.find('=') != std::string::npos};
  for (size_t i = 1; i < word.size(); ++i) {
    if (const auto* option = find({'-', word[i]})) return {option, i + 1 < word.size()};
  }
  return {nullptr, false};
}

bool accumulates(const Help::Option& option) {
  return option.value_name.ends_with("...") ||
         (option.text + option.group).find("repeatable") != std::string::npos;
}

std::string see(const std::string& command) {
  return "See " + command + ".";
}

}  // namespace

Parser::Parser(const std::string& usage, const std::string& summary, const std::string& footer)
    : app_(std::make_unique<CLI::App>()),
      help_{.usage = usage, .summary = summary, .footer = footer} {
  app_->set_help_flag("-h,--help");
  app_->set_help_all_flag("--help-all");
  app_->prefix_command();
}

Parser::~Parser() = default;

void Parser::most_used(std::vector<std::string> names, std::string footer) {
  help_.most_used = std::move(names);
  help_.short_footer = std::move(footer);
}

void Parser::flag(const std::string& names, const std::string& help,
                  const std::function<void()>& on_set) {
  help_.options.push_back({names, "", help, group_});
  app_->add_flag_callback(names, on_set)->disable_flag_override();
}

void Parser::flag(const std::string& names, const std::string& help, bool& value) {
  flag(names, help, [&value] { value = true; });
}

void Parser::option(const std::string& names, const std::string& value_name,
                    const std::string& help, const Handler& on_value) {
  const auto handle = [this, names, on_value](const CLI::results_t& values) {
    std::ranges::copy(values, std::back_inserter(values_[long_name(names)]));
    try {
      for (const auto& value : values) on_value(value);
    } catch (const Error& error) {
      const auto name = join(CLI::detail::split(names, ','), "/");
      throw Error(name + ": " + error.what(), error.remedy(), error.exit_status());
    }
    return true;
  };
  help_.options.push_back({names, value_name, help, group_});
  app_->add_option(names, CLI::callback_t(handle))
      ->type_name(value_name)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->trigger_on_parse();
}

void Parser::id_option(const std::string& names, const std::string& value_name,
                       const std::string& help, const Handler& on_value) {
  option(names, value_name, help, on_value);
  id_options_.insert(long_name(names));
}

/// Repairs what shell variables and substitutions do to a command line, which CLI11 would misread.
Arguments Parser::mend(const Arguments& words) const {
  Arguments mended;
  auto next = words.begin();
  while (next != words.end() && next->starts_with('-')) {
    const std::string& word = mended.emplace_back(*next++);
    const auto [option, has_value] = valued_option(*app_, word);
    if (option == nullptr) continue;
    const auto name = option->get_name();
    if (word == name + "=") {
      throw usage_error(word + " has no value", "Is it from a shell variable that is not set?");
    }
    const bool takes_ids = id_options_.contains(name);
    if (takes_ids && !has_value && (next == words.end() || next->starts_with('-'))) {
      throw usage_error(word + " has no id after it",
                        "pidof and pgrep print nothing when no process matches.");
    }
    if (!has_value && next != words.end()) mended.push_back(*next++);
    while (takes_ids && next != words.end() && is_id_list(*next)) mended.back() += "," + *next++;
  }
  mended.insert(mended.end(), next, words.end());
  return mended;
}

bool Parser::given(const std::string& name) const {
  return given_.contains(name);
}

std::vector<std::string> Parser::values(const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::vector<std::string>() : found->second;
}

void Parser::remark_no_effect(const std::vector<std::string>& names, const std::string& condition) {
  for (const auto& name : names) {
    if (given(name)) remark(name + " has no effect " + condition);
  }
}

void Parser::remark_on_repeats() {
  for (const auto& option : help_.options) {
    const auto name = long_name(option.names);
    const auto values = this->values(name);
    if (values.empty() || accumulates(option)) continue;
    if (std::ranges::count(values, values.back()) == std::ssize(values)) continue;
    remark(name + " is given more than once, and only the last counts: " + values.back());
  }
}

bool Parser::parse(const Arguments& arguments) {
  if (!parse_quietly(arguments)) return false;
  std::ranges::for_each(remarks_, notice);
  return true;
}

bool Parser::parse_quietly(const Arguments& arguments) {
  const auto dashes = std::find(arguments.begin(), arguments.end(), "--");
  Arguments reversed = mend({arguments.begin(), dashes});
  std::ranges::reverse(reversed);
  try {
    app_->parse(reversed);
  } catch (const CLI::CallForHelp&) {
    Output().write(help_.short_text());
    return false;
  } catch (const CLI::CallForAllHelp&) {
    Output().write(help_.full_text());
    return false;
  } catch (const CLI::ParseError& error) {
    throw usage_error(error.what(), see(help_.full_command()));
  }

  Arguments words = app_->remaining();
  if (!words.empty() && words.front().starts_with('-')) {
    throw unknown_option(*app_, words.front(), see(help_.full_command()));
  }
  if (dashes != arguments.end()) {
    words.insert(words.end(), words.empty() ? dashes + 1 : dashes, arguments.end());
    if (words.empty()) throw usage_error("nothing follows --", see(help_.short_command()));
  }
  if (rest_ != nullptr) {
    *rest_ = std::move(words);
  } else if (!words.empty()) {
    throw usage_error("unexpected argument '" + words.front() + "'", see(help_.short_command()));
  }
  for (const auto* option : app_->get_options()) {
    if (option->count() > 0) given_.insert(option->get_name());
  }
  remarks_.clear();
  remark_on_repeats();
  for (const auto& check : checks_) check();
  return true;
}

}  // namespace readlat::cli
