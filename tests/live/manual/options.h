#pragma once

#include <set>
#include <string>
#include <vector>

namespace readlat::test {

/// Each command that has a help of its own in this build, like "readlat list events".
std::vector<std::string> subcommands();

/// What `command` prints for `flag`, which is --help or --help-all.
std::string help_of(const std::string& command, const std::string& flag);

/// Every spelling of the options that a help lists.
std::set<std::string> options_in(const std::string& help);

}  // namespace readlat::test
