#pragma once

#include <string>
#include <vector>

#include "model/compare/comparison.h"
#include "render/words/columns.h"

/// A comparison's rows and checks in words. Every format uses the same ones.
namespace readlat::render {

/// A table for any format. Each row has a cell for each of the three lists of columns, in turn.
struct ChangeTable {
  std::vector<std::string> names;
  std::vector<std::string> numbers;
  std::vector<std::string> remarks;
  std::vector<std::vector<Figure>> rows;
};

/// Some sentences, and the table that bears them out.
struct Passage {
  std::string text;
  ChangeTable table;
  /// For formats that have room: the table's title, and what its columns mean.
  std::string title;
  std::string caption;
};

/// Whether it is one of the latencies that an overview shows and marks.
bool is_main_latency(const model::FigureChange& figure);

/// "+12.5%" for 0.125.
std::string signed_percent(double change);

/// "vfs_read (fentry), comm cat".
std::string row_title(const model::RowId& id, const std::vector<std::string>& by);

/// "db1 (6.1.0), 2026-01-02T03:04:05.678Z, 10.0 s".
std::string run_words(const model::RunInfo& info);

/// "Paired ./v1/app:work with ./v2/app:work", for at most `most` and then a count of the others.
std::vector<std::string> pairing_lines(const model::Comparison& comparison, size_t most);

ChangeTable figures_table(const model::RowChange& row);

/// A line for each of the first `most` rows, with the changes of its main figures.
ChangeTable overview_table(const model::Comparison& comparison, size_t most);

/// How many of its rows got slower and faster. It is empty if no row has calls in both runs.
std::string overview_sentence(const model::Comparison& comparison);

/// "pass", "FAIL" ...
const char* verdict_word(model::Verdict verdict);

/// "p99>10%".
std::string gate_words(const model::Gate& gate);

/// The change with its bounds, or why it cannot be judged.
std::string check_finding(const model::Check& check);

/// The first `most` checks, the worst first.
ChangeTable checks_table(const model::Comparison& comparison, size_t most);

/// "3 checks: 1 failed; 2 passed".
std::string checks_summary(const model::Comparison& comparison);

/// "FAIL (3 checks: 1 failed; 2 passed)". There has to be a check.
std::string verdict_heading(const model::Comparison& comparison);

/// "... and 3 more rows (see --top)". It is empty if `all` are no more than `shown`.
std::string more_line(size_t all, size_t shown, const std::string& noun);

}  // namespace readlat::render
