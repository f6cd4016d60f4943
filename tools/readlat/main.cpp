#include <array>
#include <exception>
#include <string_view>

#include "base/console.h"
#include "base/error.h"
#include "base/shell_word.h"
#include "base/strings.h"
#include "commands.h"
#include "kernel/object.h"
#include "run/output.h"

namespace readlat::cli {
namespace {

struct Subcommand {
  std::string_view name;
  int (*run)(const Arguments&, const Inherited&);
};

int print_version(const Arguments& /*arguments*/, const Inherited& /*inherited*/) {
  Output().write("readlat " READLAT_VERSION "\n");
  return 0;
}

constexpr std::array kSubcommands{
    Subcommand{"--version", print_version}, Subcommand{"diff", diff_command},
    Subcommand{"doctor", doctor_command},   Subcommand{"list", list_command},
    Subcommand{"report", report_command},   Subcommand{"sample", sample_command},
    Subcommand{"serve", serve_command},     Subcommand{"stat", stat_command},
    Subcommand{"top", top_command},
};

int dispatch(const Arguments& arguments, const Inherited& inherited) {
  for (const auto& subcommand : kSubcommands) {
    if (!arguments.empty() && arguments.front() == subcommand.name) {
      return subcommand.run({arguments.begin() + 1, arguments.end()}, inherited);
    }
  }
  if (arguments.empty() || arguments.front().starts_with('-'))
    return trace_command(arguments, inherited);

  const std::string& word = arguments.front();
  if (word == "help") {
    const bool has_topic =
        arguments.size() > 1 && arguments[1] != "help" && !arguments[1].starts_with('-');
    return dispatch(has_topic ? Arguments{arguments[1], "--help"} : Arguments{"--help"}, inherited);
  }
  std::vector<std::string_view> names;
  names.reserve(kSubcommands.size());
  for (const auto& subcommand : kSubcommands) names.push_back(subcommand.name);
  const auto near = suggest(word, names);
  throw usage_error(
      "unknown command '" + word + "'",
      near.empty() ? "To time a function, use --func " + shell_word(word) + ". See readlat --help."
                   : near);
}

}  // namespace
}  // namespace readlat::cli

int main(int argc, char** argv) {
  using namespace readlat;
  kernel::set_verbose(false);
  try {
    return cli::dispatch({argv + 1, argv + argc}, prepare_process());
  } catch (const Error& error) {
    say(std::string("readlat: ") + error.what());
    if (!error.remedy().empty()) say(error.remedy());
    return error.exit_status();
  } catch (const std::exception& error) {
    say(std::string("readlat: ") + error.what());
    return exit_status::kFailed;
  }
}
