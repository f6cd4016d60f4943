#include "reader.h"

#include <fmt/core.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <thread>

#include "base/error.h"
#include "base/file.h"

namespace readlat::test {
namespace {

constexpr std::chrono::minutes kLongestCommand(3);

std::string with_pid(std::string text, pid_t pid) {
  for (const std::string option : {"-p ", "--pid "}) {
    const size_t at = text.find(option + std::string(kReadersPid));
    if (at != std::string::npos)
      text.replace(at + option.size(), kReadersPid.size(), std::to_string(pid));
  }
  return text;
}

}  // namespace

Reader::Reader() {
  namespace fs = std::filesystem;
  // They are copies, so that no other test's process has the probed files mapped.
  const auto provide = [this](const char* name, const char* program) {
    fs::create_directories(fs::path(folder_ / name).parent_path());
    fs::copy_file(workload(program), folder_ / name);
  };
  provide("app", "manual_app");
  provide("v1/app", "manual_app");
  provide("v2/app", "manual_slower_app");
  // Without a Go toolchain, only the commands that need it fail.
  if (path_exists(workload("go_debian_manual"))) provide("goapp", "go_debian_manual");
  const auto wrapper = records_.write(
      "bin/readlat",
      fmt::format("#!/bin/sh\necho $$ >\"$RECORD.pid\"\nexec '{}' \"$@\"\n", readlat_path()));
  fs::permissions(wrapper, fs::perms::owner_all);
  shell_.send(fmt::format("cd '{}'; PATH='{}':$PATH; set -o pipefail; trap 'kill 0' EXIT\n",
                          folder_.path(), records_ / "bin"));

  const Argv app{"env", "-C", folder_.path(), "./app", "serve"};
  if (!guest_series().empty()) container_.emplace("shop", "web-0", "web");
  app_.emplace(container_ ? container_->inside(app) : app);
  app_->send("\n");
  app_->await_out(fmt::format("round {}\n", ++rounds_));
}

Reader::~Reader() {
  kill(-shell_.pid(), SIGKILL);
}

std::string Reader::recorded(const std::string& name) const {
  return try_read_file(records_ / fmt::format("{}.{}", typed_, name)).value_or("");
}

void Reader::await(const std::function<bool()>& condition) const {
  const auto deadline = std::chrono::steady_clock::now() + kLongestCommand;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline)
      throw Error("the command hangs; its stderr:\n" + recorded("err"));
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
  }
}

std::string Reader::work_and_interrupt(const Command& command) {
  app_->send("\n");
  app_->await_out(fmt::format("round {}\n", ++rounds_));
  std::string metrics;
  if (command.subcommand == "serve") {
    const auto said = recorded("err");
    const size_t url = said.find("http://");
    metrics =
        run({"curl", "-sS", "--noproxy", "*", said.substr(url, said.find(' ', url) - url)}).out;
  }
  if (recorded("status").empty()) kill(std::stoi(recorded("pid")), SIGINT);
  return metrics;
}

Result Reader::type(const Command& command) {
  shell_.send(
      fmt::format("export RECORD='{}'\n{{ {}\n}} </dev/null >$RECORD.out 2>$RECORD.err\n"
                  "echo $? >$RECORD.status\n",
                  records_ / std::to_string(++typed_), with_pid(command.text, app_->pid())));
  const auto has_ended = [this] { return recorded("status").ends_with('\n'); };
  std::string metrics;
  if (command.measures() && !command.starts_a_program && !command.follows_a_job()) {
    await([&] {
      return has_ended() || ('\n' + recorded("err")).find("\nTracing ") != std::string::npos;
    });
    if (!has_ended()) metrics = work_and_interrupt(command);
  }
  await(has_ended);
  const auto file = command.output_file();
  return {.status = std::stoi(recorded("status")),
          .out = metrics + (file ? try_read_file(folder_ / *file).value_or("") : recorded("out")),
          .err = recorded("err")};
}

}  // namespace readlat::test
