// Holds the program against what was released. tests/fixtures/released/README.md has the files.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <sstream>

#include "base/file.h"
#include "support/environment.h"
#include "support/json.h"
#include "support/process.h"

namespace readlat::test {
namespace {

std::string released_path(const std::string& name) {
  return source_path("tests/fixtures/released/0.1.0/" + name);
}

std::vector<std::string> pieces_of(const std::string& text, char separator) {
  std::vector<std::string> pieces;
  std::istringstream stream(text);
  for (std::string piece; std::getline(stream, piece, separator);) pieces.push_back(piece);
  return pieces;
}

/// A line of runs.txt or statuses.txt.
struct ListedCommand {
  std::string label;
  std::string script;
};

/// The commands whose label ends with one of `endings`. Fails the test if there is none.
std::vector<ListedCommand> listed_in(const std::string& file, const Argv& endings = {""}) {
  std::vector<ListedCommand> commands;
  for (const auto& line : pieces_of(read_file(released_path(file)), '\n')) {
    const auto label = line.substr(0, line.find(' '));
    if (std::ranges::any_of(endings, [&](const auto& ending) { return label.ends_with(ending); })) {
      commands.push_back({label, line.substr(label.size())});
    }
  }
  EXPECT_FALSE(commands.empty()) << file;
  return commands;
}

/// Runs a command with the variables that it had when it was recorded.
Result run_listed(const ListedCommand& command) {
  const TempDir folder;
  return run_shell("set -e; cd '" + folder.path() + "'; BIN='" + build_path("tests/bin") +
                   "'; OUTPUT='" + released_path("output") + "'; PATH=$BIN:$PATH\n" +
                   "readlat() { \"$READLAT\" \"$@\"; }\n" + command.script);
}

std::string released_output(const ListedCommand& command) {
  return read_file(released_path("output/" + command.label));
}

/// Every value of `saved` must be in `read`, at the same place. `read` may have more fields.
void expect_kept(const Json& saved, const Json& read, const std::string& place) {
  if (saved.is_object()) {
    for (const auto& [name, value] : saved.items()) {
      ASSERT_TRUE(read.contains(name)) << place << "." << name;
      expect_kept(value, read[name], place + "." + name);
    }
  } else if (saved.is_array()) {
    ASSERT_EQ(read.size(), saved.size()) << place;
    for (size_t i = 0; i < saved.size(); ++i) {
      expect_kept(saved[i], read.at(i), place + "[" + std::to_string(i) + "]");
    }
  } else if (saved.is_number_float() && read.is_number()) {
    // A rate is worked out anew from the run's length, which is saved to the microsecond.
    const auto wanted = saved.get<double>();
    EXPECT_NEAR(read.get<double>(), wanted, std::abs(wanted) * 0.002) << place;
  } else {
    EXPECT_EQ(read, saved) << place;
  }
}

/// That release took a user function's wait for input for an idle one.
void correct_idle_verdict(Json& explanation) {
  EXPECT_EQ(explanation.at("finding"), "idle");
  explanation["finding"] = "slow";
  explanation["verdict"] =
      "The slowest 2.0% (4 calls, mean 40ms) spend 99.9% of their time in (anonymous "
      "namespace)::read_all, blocked in anon_pipe_read, woken by producer.";
  explanation.at("humps").at(1).update(
      {{"idle", false}, {"summary", "blocked in anon_pipe_read, woken by producer"}});
}

/// The types that occur at each path, such as "latency.rows[].count". Null is no type.
using FieldTypes = std::map<std::string, std::set<std::string>>;

void add_field_types(const Json& value, const std::string& path, FieldTypes& types) {
  auto& here = types[path];
  if (!value.is_null()) here.insert(value.type_name());
  if (value.is_number_integer()) here.insert("integer");
  if (!value.is_structured()) return;
  for (const auto& [name, inner] : value.items()) {
    add_field_types(inner, path + (value.is_array() ? "[]" : "." + name), types);
  }
}

FieldTypes field_types(const std::string& output) {
  FieldTypes types;
  for (const auto& line : json_lines(output)) add_field_types(line, line.value("kind", ""), types);
  return types;
}

/// The cells of each line, with "#" for those that start with a digit: numbers and times.
std::vector<Argv> csv_shape(const std::string& output) {
  std::vector<Argv> lines;
  for (const auto& line : pieces_of(output, '\n')) {
    for (auto& cell : lines.emplace_back(pieces_of(line, ','))) {
      const size_t start = cell.find_first_not_of(' ');
      if (start != std::string::npos && std::isdigit(cell[start]) != 0) cell = "#";
    }
  }
  return lines;
}

/// Runs the lines of flags.txt that are for `serve`, or all the others. readlat names the first
/// word that it cannot take, so an unknown flag at the end shows that it took the rest, and runs
/// nothing.
void expect_flags_accepted(bool of_serve) {
  int tried = 0;
  for (const auto& line : pieces_of(read_file(released_path("flags.txt")), '\n')) {
    if (line.starts_with("serve ") != of_serve) continue;
    const auto result = run(Argv{"env", "DEBUGINFOD_URLS=file:///nonexistent", readlat_path()} +
                            pieces_of(line, ' ') + Argv{"--the-end"});
    if (line.ends_with("-h") || line.ends_with("--help")) {
      EXPECT_EQ(result.status, 0) << line;
      EXPECT_THAT(result.out, testing::HasSubstr("Usage:")) << line;
    } else {
      EXPECT_THAT(result.err, testing::HasSubstr("unknown option --the-end")) << line;
    }
    tried++;
  }
  EXPECT_GT(tried, 0);
}

TEST(Released, SavedRunsOpenWhole) {
  for (const auto& command : listed_in("runs.txt", {".json"})) {
    auto saved = json_lines(released_output(command));
    // These lines are a log beside the run, which a report does not repeat.
    std::erase_if(saved, [](const Json& line) { return line.at("kind") == "slow_call"; });
    if (command.label == "explain.json") {
      correct_idle_verdict(saved.at(0).at("explanations").at(0));
      correct_idle_verdict(saved.at(0).at("rows").at(0).at("explain"));
    }
    const auto result =
        run_readlat(Argv{"report", released_path("output/" + command.label), "--format", "json"} +
                    (saved.size() > 1 ? Argv{"--intervals"} : Argv{}));
    EXPECT_EQ(result.status, 0) << result;
    expect_kept(saved, json_lines(result.out), command.label);
  }
}

TEST(Released, FlagsAreAccepted) {
  expect_flags_accepted(false);
}

TEST(Released, FlagsOfServeAreAccepted) {
#ifndef READLAT_HAS_SERVE
  GTEST_SKIP() << "this build has no serve";
#endif
  expect_flags_accepted(true);
}

TEST(Released, ChoicesWorkAndExitStatusesHold) {
  for (const auto& command : listed_in("statuses.txt")) {
    const auto result = run_listed(command);
    EXPECT_EQ(result.status, std::stoi(command.label)) << command.script << "\n" << result.err;
  }
}

TEST(Released, JsonFieldsKeepTheirNamesAndTypes) {
  for (const auto& command : listed_in("runs.txt", {".json", ".jsonl"})) {
    const auto result = run_listed(command);
    EXPECT_EQ(result.status, 0) << command.script << result;
    const auto now = field_types(result.out);
    for (const auto& [path, types] : field_types(released_output(command))) {
      const auto found = now.find(path);
      EXPECT_TRUE(found != now.end() && std::ranges::includes(found->second, types))
          << command.label << " lacks " << path << " as " << testing::PrintToString(types);
    }
  }
}

TEST(Released, CsvKeepsItsColumns) {
  for (const auto& command : listed_in("runs.txt", {".csv"})) {
    const auto result = run_listed(command);
    EXPECT_EQ(result.status, 0) << command.script << result;
    EXPECT_EQ(csv_shape(result.out), csv_shape(released_output(command))) << command.script;
  }
}

}  // namespace
}  // namespace readlat::test
