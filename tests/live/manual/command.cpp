#include "command.h"

#include <algorithm>

#include "base/strings.h"

namespace readlat::test {
namespace {

std::vector<std::string> shell_words(const std::string& text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (const char c : text) {
    if (c == quote || (quote == 0 && (c == '\'' || c == '"'))) {
      quote = quote == 0 ? c : '\0';
    } else if (quote == 0 && (c == ' ' || (c == '=' && words.back().starts_with("--")))) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

bool is_variable(const std::string& word) {
  return word.starts_with('$') && !word.starts_with("$(");
}

/// Whether a function or a point of a span is in a program that only the test runs.
bool is_in_own_program(std::string_view target) {
  for (const std::string_view kind : {"usdt:", "func:", "return:"}) {
    if (target.starts_with(kind)) target.remove_prefix(kind.size());
  }
  return target.starts_with(':') || target.starts_with("./");
}

}  // namespace

Command::Command(const Excerpt& excerpt) : Excerpt(excerpt) {
  const auto all = shell_words(text);
  is_readlat = !all.empty() && all.front() == "readlat";
  if (!is_readlat) return;
  const auto end = std::ranges::find_if(
      all, [](const std::string& word) { return is_one_of(word, "-- | || && ; #"); });
  starts_a_program = end != all.end() && *end == "--";
  words.assign(all.begin() + 1, end);
  if (!words.empty() && !words.front().starts_with('-')) subcommand = words.front();
}

std::vector<std::string> Command::values(std::string_view names) const {
  std::vector<std::string> found;
  for (size_t i = 1; i < words.size(); ++i) {
    if (is_one_of(words[i - 1], names)) found.push_back(words[i]);
  }
  return found;
}

bool Command::has(std::string_view names) const {
  return std::ranges::any_of(words, [names](const auto& word) { return is_one_of(word, names); });
}

bool Command::measures() const {
  return is_readlat && (subcommand.empty() || is_one_of(subcommand, "top sample stat serve")) &&
         !has("-h --help --help-all --version --list-dlfilters");
}

bool Command::follows_a_job() const {
  return std::ranges::any_of(values("-p --pid"), is_variable);
}

bool Command::needs_a_guest() const {
  if (!measures()) return false;
  const auto pids = values("-p --pid");
  const auto is_own = [](const auto& pid) { return pid == kReadersPid || is_variable(pid); };
  if ((pids.empty() && !starts_a_program) || !std::ranges::all_of(pids, is_own)) return true;
  if (has("-a --all -t --tid --everywhere --set-counters -G --cgroup --container --disk --device "
          "--queued") ||
      (subcommand != "sample" && has("-c")) ||
      (subcommand == "stat" && text.find("cgroup") != std::string::npos))
    return true;

  for (const auto& list : values("--func --during --span")) {
    for (const auto target : split(list, ',')) {
      if (target.starts_with("syscall:") || is_in_own_program(target)) continue;
      // With --children, a shared file is probed in every process.
      const bool in_a_file = target.find(':') != std::string::npos && !has("--span");
      if (has("--children") || !(in_a_file || target.starts_with("usdt:"))) return true;
    }
  }
  return false;
}

std::optional<std::string> Command::output_file() const {
  for (const auto& word : words) {
    if (word.size() > 1 && word.starts_with('>')) return word.substr(1);
  }
  const auto files = values("-o --output >");
  return files.empty() ? std::nullopt : std::optional(files.back());
}

std::vector<Command> commands_of(const Page& page, bool in_guest) {
  std::vector<Command> commands(page.commands.begin(), page.commands.end());
  const bool has_jobs = !std::ranges::all_of(commands, &Command::is_readlat);
  const bool all_in_guest = std::ranges::any_of(commands, [has_jobs](const Command& command) {
    return command.needs_a_guest() && (has_jobs || command.output_file());
  });
  std::erase_if(commands, [&](const Command& command) {
    return (all_in_guest || command.needs_a_guest()) != in_guest;
  });
  return commands;
}

}  // namespace readlat::test
