#include "blamed.h"

#include <sstream>

namespace readlat::test {
namespace {

constexpr int kGuestCalls = 400;

double tail_ns_of(const Json& node, const std::string& name) {
  if (node.at("name") == name) return node.at("tail_ns");
  double ns = 0;
  for (const auto& child : node.value("children", Json::array())) ns += tail_ns_of(child, name);
  return ns;
}

/// Sums over as many of the workload's slowest calls as the tail has, in microseconds.
struct OwnTail {
  explicit OwnTail(const Blamed& run) {
    const Json& slowest = run.own.at("slowest");
    for (; count < run.tail("count") && count < static_cast<double>(slowest.size()); ++count) {
      const std::vector<double> call = slowest.at(static_cast<size_t>(count));
      latency += call.at(0);
      cause += call.at(1);
      if (call.at(1) < call.at(0) / 2) stalled += call.at(0);
    }
  }

  double count = 0;
  double latency = 0;
  double cause = 0;
  /// The time of calls that the machine held up, and not the planted cause.
  double stalled = 0;
};

Argv cases_of_guest() {
  if (guest_series() == "5.10") return words("quota no-quota nested mutex");
  return words(
      "helper no-helper tcp poll unix mutex no-mutex tailcall heap flock fcntl rwsem kmutex kind "
      "no-kind caller result quota no-quota nested neighbour high reclaim dirty");
}

}  // namespace

Blamed::Blamed(const Inquiry& run, const std::string& name, const std::string& target)
    : it(run.total.at("explanations").at(0)) {
  for (const auto& [field, value] : run.total.items()) {
    if (field != "rows") total[field] = value;
  }
  for (const auto& row : run.total.at("rows")) {
    const bool is_target = target.empty() || row.at("target") == target;
    if (is_target && row.at("key").value("comm", Json()) == name) it = row.at("explain");
  }
  verdict = it.at("verdict");
  std::istringstream lines(run.printed);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(R"({"case":")" + name + '"')) own = Json::parse(line);
  }
  if (own.is_null()) throw std::runtime_error("the workload did not run the case " + name);
}

double Blamed::tree_share(const std::string& name) const {
  return tail_ns_of(it.at("tree"), name) / tail("mean_ns");
}

double Blamed::wait_share(const std::string& pointer, const Json& value) const {
  double ns = 0;
  for (const auto& wait : it.at("stacks")) {
    if (wait.value(Json::json_pointer(pointer), Json()) == value) ns += wait.at("ns").get<double>();
  }
  return ns / (tail("mean_ns") * tail("count"));
}

void Blamed::expect_share_of_cause(double share) const {
  const OwnTail sum(*this);
  const double expected = sum.cause / sum.latency;
  testing::Test::RecordProperty("share", std::to_string(share));
  testing::Test::RecordProperty("own_share", std::to_string(expected));
  // The workload's clocks count a stall within the cause as the cause's. Guests have no stalls.
  const double held_up = guest_series().empty() ? tail("irq_ns") + tail("runqueue_ns") : 0;
  EXPECT_NEAR(share, expected,
              expected / 10 + sum.stalled / sum.latency + held_up / tail("mean_ns"))
      << *this;
  EXPECT_GT(share, 0.4) << *this;
}

void Blamed::expect_nothing_blamed() const {
  EXPECT_THAT(it.at("values"), IsEmpty()) << *this;
  EXPECT_THAT(verdict, Not(ContainsRegex("rebuild_index|compactor|compact_|table_lock|quota")))
      << *this;
  // Other work can give the workload a tail, and readlat is right to say so. In a guest that takes
  // a kernel thread which keeps it from the CPU, or holds up the holder of its harmless lock.
  const bool is_exposed =
      guest_series().empty() || own.contains("cgroup") || tail("context_switches") > 0;
  const double slowest_ns = own.at("slowest").at(0).at(0).get<double>() * 1000;
  if (is_exposed && slowest_ns > 1.9 * own.at("median_ns").get<double>()) return;
  // A timer's interrupt can make a call of a few microseconds a tail anywhere.
  if (it.at("cause") == "irq" && it.at("tail").at("irq_ns") < 50'000) return;
  EXPECT_EQ(it.at("finding"), "no_tail") << *this;
  EXPECT_EQ(it.at("hot_path"), nullptr) << *this;
}

std::ostream& operator<<(std::ostream& stream, const Blamed& run) {
  stream << run.verdict;
  for (const char* field : {"tail", "samples", "hot_path", "values", "locks", "stacks", "tree"}) {
    stream << '\n' << field << ' ' << run.it.value(field, Json()).dump().substr(0, 1200);
  }
  return stream << "\nworkload " << run.own.dump().substr(0, 700);
}

Names names_in(const Json& tree) {
  Names names{tree.at("name").get<std::string>()};
  for (const auto& child : tree.value("children", Json::array())) names = names + names_in(child);
  return names;
}

Argv explain_handle() {
  return {"--func", workload("culprits") + ":handle", "--explain"};
}

Argv culprits(const Argv& cases, int calls) {
  static const TempDir folder;
  if (guest_series().empty()) {
    return Argv{workload("culprits"), std::to_string(calls), folder.path()} + cases;
  }
  return Argv{workload("culprits"), std::to_string(kGuestCalls), "/run/disk"} + cases;
}

Blamed blame(const Argv& options, const std::string& name, int calls) {
  return {Inquiry(trace(options, culprits({name}, calls))), name};
}

Blamed blame_handle(const std::string& name) {
  if (guest_series().empty()) return blame(explain_handle(), name);
  static const Inquiry shared(
      trace(explain_handle() + words("--by comm"), culprits(cases_of_guest())));
  return {shared, name};
}

}  // namespace readlat::test
