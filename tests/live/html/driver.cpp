#include "driver.h"

#include <gtest/gtest.h>
#include <regex.h>

#include <array>
#include <chrono>
#include <thread>

#include "base/error.h"
#include "base/file.h"

namespace readlat::test {
namespace {

constexpr std::chrono::milliseconds kPollPeriod{20};

std::optional<int> number_in(const std::string& text, const std::string& pattern) {
  regex_t compiled;
  if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED) != 0) throw Error("bad pattern " + pattern);
  std::array<regmatch_t, 2> groups{};
  const bool found = regexec(&compiled, text.c_str(), groups.size(), groups.data(), 0) == 0;
  regfree(&compiled);
  if (!found) return std::nullopt;
  return std::stoi(text.substr(static_cast<size_t>(groups[1].rm_so)));
}

}  // namespace

bool comes_true(const std::function<bool()>& condition, int seconds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  while (std::chrono::steady_clock::now() < end) {
    if (condition()) return true;
    std::this_thread::sleep_for(kPollPeriod);
  }
  return condition();
}

Supervised::Supervised(const TempDir& home, const Argv& command)
    : home_(home.path()),
      process_(Argv{source_path("tests/live/html/supervise"), home_} + command) {}

Supervised::~Supervised() {
  EXPECT_NO_THROW(process_.finish());
}

int Supervised::await_port(const std::string& file, const std::string& pattern) const {
  std::optional<int> port;
  const auto announced = [&] {
    port = number_in(try_read_file(home_ + "/" + file).value_or(""), pattern);
    return port.has_value();
  };
  comes_true(announced, kBrowserPatienceSeconds);
  if (!port) throw Error("the browser did not start; its output:\n" + read_file(home_ + "/log"));
  return *port;
}

}  // namespace readlat::test
