#include "explained.h"

#include <algorithm>
#include <sstream>

namespace readlat::test {
namespace {

void expect_cells_add_up(const Json& row) {
  uint64_t count = row.at("explain").at("unexplained");
  const bool complete = count == 0;
  uint64_t ns = 0;
  for (const auto& cell : row.at("explain").at("cells")) {
    count += cell.at("count").get<uint64_t>();
    for (const auto& part : cell.at("ns")) ns += part.get<uint64_t>();
  }
  EXPECT_EQ(count, row.at("count"));
  const uint64_t all_ns = row.at("sum_ns");
  EXPECT_TRUE(complete ? ns == all_ns : ns < all_ns) << ns << " against " << all_ns;
}

}  // namespace

Explained::Explained(Trace finished, const std::string& cause)
    : trace(std::move(finished)),
      total(json_lines(trace.out).back()),
      it(total.at("explanations").at(0)) {
  const std::string comm = "p-" + cause;
  for (const auto& row : total.at("rows")) {
    expect_cells_add_up(row);
    if (row.at("key").value("comm", "") == comm) it = row.at("explain");
  }
  verdict = it.at("verdict");
  std::istringstream words(trace.err);
  for (std::string word; words >> word;) {
    OwnTiming call;
    if (word != comm) continue;
    words >> call.latency_ns >> call.cpu_ns >> call.asleep_ns >> call.faults >> call.slow;
    own.push_back(call);
  }
  std::ranges::sort(own, std::greater(), &OwnTiming::latency_ns);
}

OwnTiming Explained::own_tail() const {
  const double count = tail("count");
  OwnTiming mean;
  for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
    mean.latency_ns += own.at(i).latency_ns / count;
    mean.cpu_ns += own.at(i).cpu_ns / count;
    mean.asleep_ns += own.at(i).asleep_ns / count;
    mean.faults += own.at(i).faults / count;
  }
  return mean;
}

std::string Explained::top_frames() const {
  std::string frames;
  for (const auto& frame : it.at("stacks").at(0).at("frames")) {
    frames += frame.get<std::string>() + ' ';
  }
  return frames;
}

std::ostream& operator<<(std::ostream& stream, const Explained& run) {
  return stream << run.verdict << "\ntypical " << run.it.at("typical") << "\ntail "
                << run.it.at("tail") << "\nstacks " << run.it.at("stacks").dump().substr(0, 1500);
}

Trace trace_planted(const Argv& options, const Argv& causes) {
  const bool guest = !guest_series().empty();
  return trace(
      options + Argv{"--explain", "--by", "comm"},
      Argv{workload("planted"), guest ? "300" : "500", guest ? "/run/disk" : "."} + causes);
}

}  // namespace readlat::test
