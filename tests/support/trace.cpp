#include "support/trace.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "support/environment.h"
#include "support/json.h"

namespace readlat::test {
namespace {

template <typename T>
std::optional<T> nullable(const Json& object, const char* name) {
  if (object.at(name).is_null()) return std::nullopt;
  return object.at(name).get<T>();
}

Row parse_row(const Json& json) {
  Row row{.target = json.at("target"),
          .backend = json.at("backend"),
          .substitute_for = nullable<std::string>(json, "substitute_for"),
          .other = json.value("other", false),
          .partial = json.value("partial", false),
          .count = json.at("count"),
          .sum_ns = json.at("sum_ns"),
          .min_ns = nullable<uint64_t>(json, "min_ns"),
          .max_ns = nullable<uint64_t>(json, "max_ns"),
          .p50_ns = nullable<uint64_t>(json, "p50_ns"),
          .p90_ns = nullable<uint64_t>(json, "p90_ns"),
          .p99_ns = nullable<uint64_t>(json, "p99_ns"),
          .p999_ns = nullable<uint64_t>(json, "p999_ns")};
  for (const auto& [name, value] : json.at("key").items()) {
    const bool numeric =
        name == "pid" || name == "tid" || name == "cpu" || name == "uid" || name == "port";
    const bool is_expression =
        name == "ret" || name.find_first_of("0123456789.(") != std::string::npos;
    EXPECT_TRUE(value.is_null() || is_expression || value.is_number() == numeric) << json;
    row.key[name] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  for (const auto& bucket : json.at("buckets")) {
    row.buckets.push_back({bucket.at("min"), bucket.at("max"), bucket.at("count")});
  }
  return row;
}

Report parse_report(const Json& json) {
  EXPECT_EQ(json.at("format"), 1);
  EXPECT_EQ(json.at("kind"), "latency");
  const Json& ledger = json.at("ledger");
  Report report{.seconds = json.at("seconds"),
                .ledger = {.carried_over = ledger.value("carried_over", uint64_t{0}),
                           .entered = ledger.at("entered"),
                           .recorded = ledger.at("recorded"),
                           .in_flight = ledger.at("in_flight"),
                           .unmatched_returns = ledger.at("unmatched_returns"),
                           .lost = ledger.at("lost").get<Counts>(),
                           .kernel_missed = nullable<uint64_t>(ledger, "kernel_missed"),
                           .in_flight_at_most = ledger.value("in_flight_at_most", false)}};
  for (const auto& row : json.at("rows")) report.rows.push_back(parse_row(row));
  return report;
}

void check_buckets(const Row& row) {
  EXPECT_EQ(row.at_least(0), row.count) << "the buckets do not add up";
  for (size_t i = 0; i < row.buckets.size(); i++) {
    EXPECT_GT(row.buckets[i].count, 0u);
    EXPECT_LE(row.buckets[i].min, row.buckets[i].max);
    EXPECT_TRUE(i == 0 || row.buckets[i - 1].max < row.buckets[i].min) << "buckets overlap";
  }
  const std::vector figures{row.min_ns, row.p50_ns,  row.p90_ns,
                            row.p99_ns, row.p999_ns, row.max_ns};
  for (const auto& figure : figures) EXPECT_EQ(figure.has_value(), row.count > 0);
  EXPECT_TRUE(std::ranges::is_sorted(figures)) << "min, the percentiles and max are out of order";
}

void check_exact_figures(const Row& row) {
  if (row.buckets.empty() || !row.min_ns || !row.max_ns) return;
  EXPECT_GE(*row.min_ns, row.buckets.front().min);
  EXPECT_LE(*row.min_ns, row.buckets.front().max);
  EXPECT_GE(*row.max_ns, row.buckets.back().min);
  EXPECT_LE(*row.max_ns, row.buckets.back().max);
  uint64_t least = 0, most = 0;
  for (const auto& bucket : row.buckets) {
    least += bucket.count * std::max(bucket.min, *row.min_ns);
    most += bucket.count * std::min(bucket.max, *row.max_ns);
  }
  EXPECT_GE(row.sum_ns, least);
  EXPECT_LE(row.sum_ns, most);
}

void check_total(const Report& total) {
  uint64_t in_rows = 0;
  for (const auto& row : total.rows) {
    check_buckets(row);
    check_exact_figures(row);
    in_rows += row.count;
  }
  const Ledger& ledger = total.ledger;
  EXPECT_EQ(in_rows, ledger.recorded);
  EXPECT_EQ(ledger.entered, ledger.recorded + ledger.in_flight + ledger.all_lost());
}

/// Every figure that must be the same in a total and in the sum of its intervals.
void add_figures(const Report& report, Counts& sums) {
  sums["entered"] += report.ledger.entered;
  sums["recorded"] += report.ledger.recorded;
  sums["lost"] += report.ledger.all_lost();
  for (const auto& row : report.rows) {
    const std::string name = row.target + Json(row.key).dump();
    if (row.sum_ns > 0) sums[name + " sum"] += row.sum_ns;
    for (const auto& bucket : row.buckets) sums[name + std::to_string(bucket.min)] += bucket.count;
  }
}

void check_intervals(const Trace& trace) {
  if (trace.intervals.empty()) return;
  Counts parts, whole;
  uint64_t in_flight = 0;
  for (const auto& interval : trace.intervals) {
    const Ledger& ledger = interval.ledger;
    EXPECT_EQ(ledger.carried_over, std::exchange(in_flight, ledger.in_flight));
    EXPECT_EQ(ledger.carried_over + ledger.entered,
              ledger.recorded + ledger.in_flight + ledger.all_lost())
        << "an interval does not balance";
    for (const auto& row : interval.rows) check_buckets(row);
    add_figures(interval, parts);
  }
  add_figures(trace.total, whole);
  EXPECT_EQ(parts, whole) << "the intervals do not add up to the total";
}

}  // namespace

uint64_t Row::at_least(uint64_t ns) const {
  uint64_t sum = 0;
  for (const auto& bucket : buckets) sum += bucket.max >= ns ? bucket.count : 0;
  return sum;
}

uint64_t Ledger::all_lost() const {
  uint64_t sum = 0;
  for (const auto& [reason, count] : lost) sum += count;
  return sum;
}

uint64_t Report::count(const std::string& target) const {
  uint64_t sum = 0;
  for (const auto& row : rows) sum += row.target == target ? row.count : 0;
  return sum;
}

Counts Report::counts_by(const std::string& target, const std::string& key) const {
  Counts counts;
  for (const auto& row : rows) {
    if (row.target == target && !row.other) counts[row.key.at(key)] += row.count;
  }
  return counts;
}

const Row& Report::row(const std::string& target, const Key& key) const {
  const auto matches = [&](const Row& row) {
    return row.target == target && !row.other && std::ranges::includes(row.key, key);
  };
  if (std::ranges::count_if(rows, matches) != 1) {
    throw Error("not exactly one row of " + target + " has the key " + Json(key).dump());
  }
  return *std::ranges::find_if(rows, matches);
}

Trace parse_trace(const Result& result) {
  const auto lines = json_lines(result.out);
  if (lines.empty() || lines.back().at("scope") != "total") {
    throw Error("readlat printed no total: " + testing::PrintToString(result));
  }
  const bool had_failed = testing::Test::HasFailure();
  Trace trace{result, {}, parse_report(lines.back())};
  for (size_t i = 0; i + 1 < lines.size(); i++) {
    EXPECT_EQ(lines[i].at("scope"), "interval");
    trace.intervals.push_back(parse_report(lines[i]));
  }
  check_total(trace.total);
  check_intervals(trace);
  if (!had_failed && testing::Test::HasFailure())
    ADD_FAILURE() << lines.back().at("ledger") << result;
  return trace;
}

Argv trace_command(const Argv& options, const Argv& command) {
  const Argv argv = Argv{readlat_path()} + options + Argv{"--format", "json"};
  return command.empty() ? argv : argv + Argv{"--"} + command;
}

Trace trace(const Argv& options, const Argv& command) {
  const Result result = run(trace_command(options, command));
  EXPECT_EQ(result.status, 0) << result.err;
  return parse_trace(result);
}

Tracer::Tracer(const Argv& options, const Argv& command)
    : Process(trace_command(options, command)) {
  await_err("Tracing");
}

Trace Tracer::stop() {
  signal(SIGINT);
  return parse_trace(finish());
}

std::vector<std::string> distinct_backends() {
  if (guest_series() == "latest") return {"auto"};
  return {"auto", "kprobe"};
}

bool kernel_can_probe_functions() {
  return std::filesystem::exists("/sys/bus/event_source/devices/kprobe") ||
         run_readlat({"--func", "vfs_read", "--backend", "fentry", "--", "true"}).status == 0;
}

Argv calls(const std::string& script) {
  Argv argv{workload("calls")};
  for (const auto word : split(script, ' ')) {
    if (!word.empty()) argv.emplace_back(word);
  }
  return argv;
}

std::string said(const std::string& output, const std::string& label) {
  for (const auto line : split(output, '\n')) {
    if (line.starts_with(label + "=")) return std::string(line.substr(label.size() + 1));
  }
  throw Error("the workload did not say " + label + ":\n" + output);
}

void expect_refusal(const Result& result, int status, const std::vector<std::string>& words) {
  constexpr int kMaxLines = 6;
  EXPECT_EQ(result.status, status) << result;
  EXPECT_EQ(result.out, "");
  EXPECT_TRUE(result.err.starts_with("readlat: ")) << result;
  EXPECT_EQ(result.err.find("\nTracing"), std::string::npos) << result;
  EXPECT_LE(std::ranges::count(result.err, '\n'), kMaxLines) << result;
  for (const auto& word : words) {
    EXPECT_NE(result.err.find(word), std::string::npos) << "no '" << word << "' in " << result;
  }
}

}  // namespace readlat::test
