#include "options.h"

#include <stdexcept>

#include "base/strings.h"
#include "support/process.h"

namespace readlat::test {
namespace {

Result ask_for_help(const std::string& command, const std::string& flag) {
  const auto words = split(command, ' ');
  return run_readlat(Argv(words.begin() + 1, words.end()) + Argv{flag});
}

}  // namespace

std::vector<std::string> subcommands() {
  std::vector<std::string> commands{"readlat", "readlat list usdt", "readlat list events",
                                    "readlat list args"};
  const auto help = help_of("readlat", "--help");
  for (const auto line : split(help, '\n')) {
    if (!line.starts_with("  readlat ") || line.starts_with("  readlat -")) continue;
    const std::string command(line.substr(2, line.find("  ", 2) - 2));
    const bool is_left_out = ask_for_help(command, "--help").err.starts_with("readlat: this build");
    if (!is_left_out) commands.push_back(command);
  }
  return commands;
}

std::string help_of(const std::string& command, const std::string& flag) {
  const auto result = ask_for_help(command, flag);
  if (result.status != 0 || !result.err.empty())
    throw std::runtime_error(command + " " + flag + " failed: " + result.err);
  return result.out;
}

std::set<std::string> options_in(const std::string& help) {
  std::set<std::string> names;
  for (const auto line : split(help, '\n')) {
    if (!line.starts_with("  -")) continue;
    for (const auto name : split(split(line.substr(2), ' ').front(), ',')) names.emplace(name);
  }
  return names;
}

}  // namespace readlat::test
