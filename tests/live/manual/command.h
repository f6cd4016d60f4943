#pragma once

#include <optional>
#include <string>
#include <vector>

#include "page.h"

namespace readlat::test {

/// What the manual writes for the id of the reader's process.
constexpr std::string_view kReadersPid = "1234";

/// A command of the manual, as far as it can be understood without running it.
struct Command : Excerpt {
  explicit Command(const Excerpt& excerpt);

  bool is_readlat = false;
  /// Empty for the tracer.
  std::string subcommand;
  /// The words that are readlat's own, without their quotes.
  std::vector<std::string> words;
  /// Whether a program follows "--".
  bool starts_a_program = false;

  /// Each value of the options in `names`, which are separated by spaces.
  std::vector<std::string> values(std::string_view names) const;
  bool has(std::string_view names) const;

  /// Whether it attaches to something, as opposed to listing or reading files.
  bool measures() const;
  /// Whether it measures a process that an earlier command of its page has started.
  bool follows_a_job() const;
  /// Whether it would see processes that the test has not started, or probe the kernel's functions.
  bool needs_a_guest() const;

  /// The file that gets its results, if stdout does not.
  std::optional<std::string> output_file() const;
};

/// The commands of `page` that are to run in a guest, or those for outside one. All stay together
/// if one for a guest can depend on another.
std::vector<Command> commands_of(const Page& page, bool in_guest);

}  // namespace readlat::test
