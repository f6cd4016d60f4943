#include "saved/load.h"

#include <fmt/core.h>

#include <utility>

#include "base/strings.h"
#include "base/units.h"
#include "saved/parse.h"
#include "saved/splitter.h"
#include "saved/unfinished.h"

namespace readlat::saved {
namespace {

template <class Action>
void at_place(const std::string& place, const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    throw Error(place + ": " + error.what(), error.remedy(), error.exit_status());
  }
}

template <class Report>
std::string series(const Report& report) {
  return model::shape_of(report);
}

std::string series(const model::CounterReport& report) {
  return model::series_of(report);
}

class Loader {
 public:
  explicit Loader(const LoadOptions& options) : options_(options), merger_(options.by) {}

  void read(const std::string& path) {
    Splitter file(path);
    bool any = false;
    size_t last_hash = 0;
    unsigned copies = 0;
    while (const auto text = file.next()) {
      const size_t hash = std::hash<std::string_view>()(*text);
      copies = std::exchange(last_hash, hash) == hash ? copies + 1 : 0;
      if (copies > kMaxCopies) throw too_many_copies(file.place() + ": this object");
      try {
        const Document document(*text, file.row_marks());
        at_place(file.place(), [&] { any |= take(document.root(), file); });
      } catch (const BrokenJson&) {
        throw file.syntax_error(Document::find_fault(*text).value_or(0));
      }
    }
    const auto rest = trim(file.remainder());
    if (const auto fault = Document::find_fault(rest); fault && *fault < rest.size()) {
      throw file.syntax_error(*fault);
    }
    if (!any && !rest.empty()) {
      throw Error(file.name() + " breaks off before its first report is whole",
                  "With -i, a run that is cut off keeps the intervals that it has written.");
    }
    if (!any) {
      throw Error(file.name() + " holds no saved run", "Save one with --format json -o FILE.");
    }
    if (!rest.empty()) merger_.note(file.place() + " is cut off, and was left out");
  }

  model::Runs finish() && {
    const bool cut_off = recover(latency_);
    recover(counters_);
    recover(samples_);
    auto runs = std::move(merger_).finish();
    runs.latency_cut_off = cut_off;
    return runs;
  }

 private:
  /// False for a kind that a later version may have added.
  bool take(const Field& object, Splitter& file) {
    check_format(object);
    const auto kind = object["kind"].text();
    if (kind == "latency") {
      take(parse_latency(object), latency_, file);
    } else if (kind == "counters") {
      take(parse_counters(object), counters_, file);
    } else if (kind == "samples") {
      take(parse_samples(object, std::move(file.profile_lists())), samples_, file);
    } else if (kind == "events") {
      merger_.add(parse_events(object), file.place());
    } else {
      merger_.note(fmt::format("objects of the kind \"{:.40}\" were left out", kind));
      return false;
    }
    return true;
  }

  template <class Report, class Sum>
  void take(Report report, Unfinished<Sum>& unfinished, const Splitter& file) {
    const auto name = report.info.host + '\n' + series(report);
    if (report.info.scope == model::Scope::kTotal) {
      auto& info = report.info;
      const auto id_if_cut = unfinished.add_total(name, file.name(), info);
      if (info.id.empty() && !id_if_cut.empty())
        info.parts = {part_of(info, id_from(fingerprint(report)) + kIdSeparator + id_if_cut)};
      merger_.add(report, file.place());
      check(report, file.place());
    } else if (unfinished.add_interval(name, file.name(), report)) {
      show(report);
    } else {
      merger_.note(file.name() + " has intervals that were read before; they count once");
    }
  }

  template <class Report>
  void check(const Report& /*total*/, const std::string& /*place*/) {}

  void check(const model::LatencyReport& total, const std::string& place) {
    if (total.ledger.balances()) return;
    merger_.note(place +
                 ": the ledger does not add up; the file was edited, or is an earlier readlat's "
                 "report of a run that was cut off");
  }

  void show(const model::LatencyReport& interval) {
    merger_.add_to_heat_map(interval);
    if (!options_.on_interval) return;
    options_.on_interval({.latency = model::regroup(interval, options_.by.value_or(interval.by))});
  }

  void show(const model::CounterReport& interval) {
    merger_.add_to_timeline(interval);
    if (options_.on_interval) options_.on_interval({.counters = {interval}});
  }

  void show(const model::Profile& interval) const {
    if (!options_.on_interval) return;
    const auto keys = model::with_implied_keys(options_.by.value_or(interval.keys), interval);
    options_.on_interval({.samples = {model::regroup(interval, keys)}});
  }

  template <class Report>
  void balance(Report& /*cut_off*/, const std::string& /*file*/) {}

  /// The sum of some of a run's intervals can lack either end of a call.
  void balance(model::LatencyReport& cut_off, const std::string& file) {
    auto& ledger = cut_off.ledger;
    uint64_t accounted = ledger.recorded;
    model::add_exactly(accounted, ledger.in_flight);
    for (const auto& [reason, count] : ledger.lost) model::add_exactly(accounted, count);
    if (ledger.entered > accounted) {
      ledger.lost["cut_off"] += ledger.entered - accounted;
      merger_.note(fmt::format(
          "{}: {} ended while the last interval was being read, and the times were cut off with "
          "the next; they count as lost",
          file, format_count(ledger.entered - accounted, "call")));
    } else if (ledger.entered < accounted) {
      merger_.note(fmt::format("{}: {} began in intervals that are missing; they count as entered",
                               file, format_count(accounted - ledger.entered, "call")));
      ledger.entered = accounted;
    }
  }

  template <class Sum>
  bool recover(Unfinished<Sum>& unfinished) {
    const auto runs = unfinished.take();
    for (const auto& run : runs) {
      at_place(run.last_file, [&] {
        if (run.copies >= run.intervals) throw counted_twice(run.file);
        auto report = run.sum.result(run.info);
        balance(report, run.file);
        merger_.add(report, run.file);
      });
      merger_.note(
          fmt::format("{}: the run was cut off before its total; this is the sum of its "
                      "{} ({})",
                      run.file, format_count(run.intervals, "whole interval"),
                      format_seconds(run.info.seconds)));
    }
    return !runs.empty();
  }

  const LoadOptions& options_;
  Merger merger_;
  Unfinished<model::LatencySum> latency_;
  Unfinished<model::CounterSum> counters_;
  Unfinished<model::ProfileSum> samples_;
};

}  // namespace

model::Runs load_runs(const std::vector<std::string>& paths, const LoadOptions& options) {
  Loader loader(options);
  for (const auto& path : paths) loader.read(path);
  return std::move(loader).finish();
}

}  // namespace readlat::saved
