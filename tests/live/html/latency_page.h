#pragma once

#include "browser.h"
#include "made_up.h"

namespace readlat::test {

constexpr const char* kHeatMap = ".heat-map";
constexpr const char* kHistogram = ".summary .histogram";
constexpr const char* kReadout = ".readout";
constexpr const char* kSelection = ".selection";
constexpr const char* kRows = ".rows table";
constexpr const char* kTotals = ".totals table";

/// Tests of a page of one target, which hold it against `readlat report` for the same calls.
class LatencyPageTest : public BrowserTest {
 protected:
  /// Opens the page of shop().
  void open_shop();

  /// The count, the tiles and the histogram's marks are those of `bursts`.
  void expect_summary_of(const Bursts& bursts);
  /// The table has exactly the rows of `bursts` by these keys, with their figures.
  void expect_table_of(const Bursts& bursts, const std::string& table, const Texts& keys);
};

/// The middle of an interval, in a heat map that has `intervals`.
inline Spot column_of(int interval, int intervals = kShopIntervals) {
  return {kHeatMap, "", (interval + 0.5) / intervals};
}

inline Bursts during(const Bursts& bursts, int first, int last) {
  return only(bursts, [=](auto& it) { return it.interval >= first && it.interval <= last; });
}

inline Bursts of_program(const Bursts& bursts, const std::string& comm) {
  return only(bursts, [&](auto& it) { return it.comm == comm; });
}

}  // namespace readlat::test
