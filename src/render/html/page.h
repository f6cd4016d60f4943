#pragma once

#include <chrono>
#include <string>

#include "model/runs.h"

namespace readlat::render {

/// One page that needs no other file and no network.
std::string html_page(const model::Runs& runs);

/// Collects the reports of a live trace for --format html. Its memory does not grow with time.
///
///   page.add(interval); ...
///   page.add(total);
///   output.write(page.text());
class HtmlPage {
 public:
  /// How often a tracer without -i should add an interval, for the heat map.
  static constexpr std::chrono::milliseconds kDefaultInterval{500};

  void add(const model::LatencyReport& report);

  /// A warning that should travel with the page.
  void note(std::string text) { runs_.notes.push_back(std::move(text)); }

  std::string text() const { return html_page(runs_); }

 private:
  model::Runs runs_;
};

}  // namespace readlat::render
