#include "stage.h"

#include <csignal>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/file.h"
#include "support/schema.h"

namespace readlat::test {
namespace {

const std::string kCgroups = "/sys/fs/cgroup/";

bool is_row_of(const Json& row, const std::string& target, const std::string& comm) {
  return row.at("target") == target && row.at("key").value("comm", Json()) == comm;
}

void set_in_cgroups(const std::string& file, const std::string& value) {
  EXPECT_TRUE(std::ofstream(kCgroups + file) << value << std::flush) << file << ": " << value;
}

}  // namespace

Stage::Stage(const std::string& scenes, const std::string& folder)
    : folder_(folder.empty() ? temporary_.path() : folder),
      workload_(Argv{workload("scenes"), folder_} + words(scenes)),
      printed_(workload_.await_out("ready\n")) {}

void Stage::play(const std::string& scenes) {
  workload_.send(scenes + "\n");
  printed_ = workload_.await_out("played " + std::to_string(++played_) + "\n");
}

Argv Stage::whom() const {
  if (!guest_series().empty()) return {};
  return {"-p", std::to_string(workload_.pid()), "--children"};
}

const Json& Delayed::finding_of(const std::string& program, const std::string& target) const {
  for (const auto& finding : findings()) {
    if (finding.at("program") == program && finding.at("target") == target) return finding;
  }
  throw Error(program + " has no finding in " + target + testing::PrintToString(*this));
}

double Delayed::sum(const std::string& field, const std::string& target,
                    const std::string& comm) const {
  double sum = 0;
  for (const auto& row : json.at("rows")) {
    if (is_row_of(row, target, comm)) sum += row.at(field).get<double>();
  }
  return sum;
}

Json Delayed::causes(const std::string& target, const std::string& comm) const {
  Json all = Json::array();
  for (const auto& row : json.at("rows")) {
    if (!is_row_of(row, target, comm)) continue;
    for (const auto& cause : row.value("causes", Json::array())) all.push_back(cause);
  }
  return all;
}

double Delayed::blamed_ns(const std::string& target, const std::string& comm,
                          const std::string& pointer, const Json& value) const {
  double ns = 0;
  for (const auto& cause : causes(target, comm)) {
    if (cause.value(Json::json_pointer(pointer), Json()) == value)
      ns += cause.at("ns").get<double>();
  }
  return ns;
}

std::string Delayed::report(const Argv& options) const {
  const TempDir folder;
  const Result result = run_readlat(Argv{"report", folder.write("run.json", out)} + options);
  EXPECT_EQ(result.status, 0) << result;
  return result.out;
}

void Delayed::expect_schema() const {
  test::expect_schema(out);
}

std::ostream& operator<<(std::ostream& stream, const Delayed& run) {
  constexpr size_t kMaxBytes = 1500;
  for (const char* part : {"/top/findings", "/top/lines", "/running", "/ledger"}) {
    stream << '\n' << part << ' ';
    stream << run.json.value(Json::json_pointer(part), Json()).dump().substr(0, kMaxBytes);
  }
  return stream << '\n' << run.err;
}

Delayed watch(Stage& stage, const std::string& scenes) {
  Tracer tracer(words(kTop) + stage.whom());
  stage.play(scenes);
  Delayed run(tracer.stop());
  EXPECT_EQ(run.status, 0) << run;
  return run;
}

std::string follow(const std::string& command, Stage& stage, const std::string& scenes) {
  const std::string folder = std::filesystem::path(readlat_path()).parent_path();
  Process next({"bash", "-c", "PATH=$0:$PATH; exec " + command, folder});
  next.await_err(command.starts_with("readlat sample") ? "Sampling" : "Tracing");
  stage.play(scenes);
  next.signal(SIGINT);
  const Result result = next.finish();
  EXPECT_EQ(result.status, 0) << command << '\n' << result;
  return result.out;
}

Limited::Limited(const std::string& pid, const std::string& quota)
    : pid_(pid),
      had_controller_(testing::Value(read_file(kCgroups + "cgroup.subtree_control"),
                                     ContainsRegex("cpu[ \n]"))) {
  if (guest_series().empty()) throw Error("only a guest's cgroups may be changed");
  set_in_cgroups("cgroup.subtree_control", "+cpu");
  std::filesystem::create_directory(kCgroups + "limited");
  set_in_cgroups("limited/cpu.max", quota);
  set_in_cgroups("limited/cgroup.procs", pid);
}

Limited::~Limited() {
  set_in_cgroups("cgroup.procs", pid_);
  std::error_code ignored;
  std::filesystem::remove(kCgroups + "limited", ignored);
  if (!had_controller_) set_in_cgroups("cgroup.subtree_control", "-cpu");
}

}  // namespace readlat::test
