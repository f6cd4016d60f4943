#include "userfunc/launchers.h"

#include <algorithm>
#include <span>

#include "base/bytes.h"
#include "base/error.h"
#include "base/executable.h"
#include "base/file.h"
#include "base/strings.h"
#include "symbols/paths.h"

namespace readlat::userfunc {
namespace {

using Strings = std::vector<std::string>;

/// These bound the time that readlat takes to start.
constexpr size_t kLongestScript = 1 << 16;
constexpr size_t kMaxLaunches = 32;

constexpr std::string_view kWrappers =
    "chrt env ionice nice nohup numactl prlimit setarch setpriv setsid stdbuf taskset time timeout";
constexpr std::string_view kShells = "ash bash dash ksh sh zsh";
/// What a shell does itself, though there is a program of that name.
constexpr std::string_view kBuiltIns = "[ echo false kill printf pwd test true";
/// A command can follow these.
constexpr std::string_view kKeywords = "! { command do elif else exec if then until while";

/// Roughly: quotes are dropped, and nothing is expanded.
std::vector<Strings> commands_in(std::string script) {
  std::erase_if(script, [](char c) { return c == '"' || c == '\''; });
  std::ranges::replace(script, '\t', ' ');
  std::vector<Strings> commands;
  for (const auto line : split(script, '\n')) {
    std::string text(line.substr(0, line.find('#')));
    const auto separates = [](char c) {
      return std::string_view(";&|()`").find(c) != std::string_view::npos;
    };
    std::ranges::replace_if(text, separates, ';');
    for (const auto part : split(text, ';')) {
      Strings words;
      for (const auto word : split(part, ' ')) {
        if (!word.empty() && (!words.empty() || !is_one_of(word, kKeywords)))
          words.emplace_back(word);
      }
      if (!words.empty() && !is_one_of(words[0], kBuiltIns)) commands.push_back(std::move(words));
    }
  }
  return commands;
}

class LaunchSearch {
 public:
  std::vector<Launch> launches;

  /// `wrapped`: words that name no program may come first, as a wrapper's options do.
  void add_command(std::span<const std::string> words, Environment environment, bool wrapped) {
    for (; !words.empty() && launches.size() < kMaxLaunches; words = words.subspan(1)) {
      environment.set(words[0]);
      const auto path = executable_named(words[0]);
      if (!path.empty()) return add_program(path, words.subspan(1), environment);
      if (!wrapped && words[0].find('=') == std::string::npos) return;
    }
  }

  void add_program(const std::string& path, std::span<const std::string> arguments,
                   const Environment& environment) {
    const auto name = symbols::base_name(path);
    const bool is_wrapper = is_one_of(name, kWrappers);
    const bool is_shell = is_one_of(name, kShells);
    const auto is_same = [&](const Launch& known) {
      return known.path == path && known.environment == environment;
    };
    if (!is_wrapper && !is_shell && std::ranges::any_of(launches, is_same)) return;
    const size_t index = launches.size();
    launches.push_back({path, environment});
    if (is_wrapper) {
      add_command(arguments, environment, true);
    } else if (is_shell) {
      add_shell(arguments, environment);
    } else if (const auto script = read_script(path); script.starts_with("#!")) {
      auto words = commands_in(script.substr(2, script.find('\n') - 2));
      if (words.empty()) return;
      words[0].push_back(path);
      words[0].insert(words[0].end(), arguments.begin(), arguments.end());
      add_command(words[0], environment, false);
    }
    launches[index].runs_others = launches.size() > index + 1;
  }

 private:
  static std::string read_script(const std::string& path) {
    const Fd file = symbols::open_regular_file(path);
    return read_at<std::string>(file.get(), 0, file ? kLongestScript : 0);
  }

  void add_shell(std::span<const std::string> arguments, Environment environment) {
    bool is_inline = false;
    auto first = arguments.begin();
    for (; first != arguments.end() && first->find_first_of("-+") == 0; ++first) {
      if (first->starts_with("--")) continue;
      is_inline |= first->find('c') != std::string::npos;
      const bool takes_name = first->find_first_of("oO") != std::string::npos;
      if (takes_name && std::next(first) != arguments.end()) ++first;
    }
    if (first == arguments.end()) return;
    for (const auto& words : commands_in(is_inline ? *first : read_script(*first))) {
      if (words[0] == "export") {
        for (const auto& word : words) environment.set(word);
      } else if (words[0] == "$@") {
        const auto skipped = static_cast<size_t>(first - arguments.begin()) + (is_inline ? 2 : 1);
        add_command(arguments.subspan(std::min(skipped, arguments.size())), environment, false);
      } else {
        add_command(words, environment, false);
      }
    }
  }
};

}  // namespace

std::vector<Launch> launches_of(const Strings& command) {
  if (command.empty()) return {};
  LaunchSearch search;
  search.add_program(find_executable(command[0]), std::span(command).subspan(1),
                     Environment::own());
  return std::move(search.launches);
}

std::string executable_named(const std::string& word) {
  try {
    return find_executable(word);
  } catch (const Error&) {
    return "";
  }
}

}  // namespace readlat::userfunc
