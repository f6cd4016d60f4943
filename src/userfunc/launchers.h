#pragma once

#include <string>
#include <vector>

#include "userfunc/loader.h"

namespace readlat::userfunc {

struct Launch {
  std::string path;
  Environment environment;
  /// It is there to run the later ones.
  bool runs_others = false;
};

/// The programs that a command can be seen to run, without running it: its first word, what follows
/// a wrapper such as env or taskset, a script's interpreter, and what a shell's script names.
/// Variables are not expanded, and cd is not followed.
std::vector<Launch> launches_of(const std::vector<std::string>& command);

/// The program that the shell would run for `word`; empty if there is none.
std::string executable_named(const std::string& word);

}  // namespace readlat::userfunc
