#include "counting/survey.h"

#include <set>

#include "base/escape.h"
#include "base/strings.h"
#include "events/meaning.h"
#include "events/open.h"
#include "events/pfm.h"
#include "events/tracepoints.h"

namespace readlat::counting {
namespace {

using Opens = model::EventRow::Opens;

Opens try_open(const events::Event& event, const events::Encoding& encoding) {
  auto attr = encoding.attr;
  attr.disabled = 1;
  events::Where where;
  if (event.machine_wide()) {
    where = {.tid = -1, .cpu = (encoding.cpus.empty() ? online_cpus() : encoding.cpus).front()};
  }
  const auto opened = events::open_event(attr, where);
  if (!opened.fd) return events::is_denied(opened.error) ? Opens::kDenied : Opens::kNotSupported;
  if (!opened.user_only) return Opens::kYes;
  return events::happens_in_kernel(attr) ? Opens::kDenied : Opens::kUserOnly;
}

void add_rows(std::vector<model::EventRow>& rows, const events::Event& event) {
  for (const auto& encoding : event.encodings) {
    rows.push_back({.name = escape_name(event.name),
                    .pmu = escape_name(encoding.pmu),
                    .type = encoding.attr.type,
                    .config = encoding.attr.config,
                    .config1 = encoding.attr.config1,
                    .config2 = encoding.attr.config2,
                    .scale = event.scale,
                    .unit = escape_name(event.unit),
                    .cpus = format_cpu_list(encoding.cpus),
                    .opens = try_open(event, encoding),
                    .meaning = events::meaning_of(event.canonical)});
  }
}

std::vector<std::string> matching(std::vector<std::string> names, const std::string& pattern) {
  std::erase_if(names, [lower = to_lower(pattern)](const std::string& name) {
    const auto full = to_lower(name);
    const auto parts = split(full, '/');
    return !list_pattern_matches(lower, full) &&
           !(parts.size() > 1 && list_pattern_matches(lower, std::string(parts[1])));
  });
  return names;
}

/// Aliases and constants are listed only when no main name matches.
std::vector<std::string> names_for(const events::Catalogue& catalogue, const std::string& pattern) {
  if (is_glob(pattern)) {
    if (auto tracepoints = events::matching_tracepoints(pattern); !tracepoints.empty())
      return tracepoints;
  }
  auto names = matching(catalogue.names(), pattern);
  std::ranges::move(matching(events::pfm::names(), pattern), std::back_inserter(names));
  if (names.empty()) names = matching(events::Catalogue::other_names(), pattern);
  if (pattern.empty()) return names;
  try {
    const auto event = catalogue.resolve(pattern);
    const auto same = [lower = to_lower(pattern)](auto& name) { return to_lower(name) == lower; };
    if (std::ranges::none_of(names, same)) {
      // The event that was asked for by its bare name is not listed again with its PMU.
      std::erase_if(names, [&event](auto& name) {
        return to_lower(name).ends_with("/" + to_lower(event.name) + "/");
      });
      names.insert(names.begin(), pattern);
    }
  } catch (const Error&) {
    if (names.empty()) throw;
  }
  return names;
}

}  // namespace

std::vector<model::EventRow> survey_events(const events::Catalogue& catalogue,
                                           const std::vector<std::string>& patterns) {
  std::vector<model::EventRow> rows;
  std::set<std::string> seen;
  for (const auto& pattern : patterns.empty() ? std::vector<std::string>{""} : patterns) {
    for (const auto& name : names_for(catalogue, pattern)) {
      if (!seen.insert(name).second) continue;
      try {
        add_rows(rows, catalogue.resolve(name));
      } catch (const Error& error) {
        rows.push_back({.name = escape_name(name),
                        .opens = Opens::kInvalid,
                        .problem = escape_name(error.what())});
      }
    }
  }
  return rows;
}

}  // namespace readlat::counting
