#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/top/ranking.h"
#include "render/words/columns.h"

/// What the text report, the page and the live view of `readlat top` share.
namespace readlat::render {

struct TopColumn {
  /// "rate", "p50", "p99", "max" or "lost".
  const char* id;
  const char* title;
  /// The text and the sort value, for a line of a report that lasted `seconds`. There is none where
  /// it was not measured, as for the percentiles of a line whose only call is stuck.
  std::optional<Figure> (*figure)(const model::TopLine& line, double seconds);
};

std::span<const TopColumn> top_columns();

/// The titles of the cells that name a line: those of its keys, and then "call".
std::vector<std::string> top_name_titles(const model::Ranking& ranking);

/// The cells under those titles.
std::vector<std::string> top_names(const model::TopLine& line, const model::Ranking& ranking);

/// The main cause in a few words, such as "file lock held by backup". It starts with "stuck: " or
/// "3 stuck: " if calls are held up now. It is empty if no cause is known. This looks at stacks, so
/// a live view should ask only for the lines that it shows.
std::string top_cause(const model::TopLine& line);

/// The same without the stuck calls' mark.
std::string main_cause(const model::TopLine& line);

struct TopFinding {
  /// "app lost 0.6 s in flock on /srv/app.lock, held by backup (pid 7)", with no full stop.
  std::string text;
  /// "file lock held by backup".
  std::string cause;
  /// The readlat command that digs further, quoted for a shell.
  std::string next;
  std::optional<std::string> program;
  /// The process that lost nearly all of the time.
  std::optional<int64_t> pid;
};

/// For any line that has lost time, though only those of Ranking::findings are worth showing.
TopFinding top_finding(const model::TopLine& line, const model::Ranking& ranking,
                       const model::LatencyReport& report);

/// Only the text of that finding. Unlike top_finding(), this reads nothing from /proc.
std::string top_sentence(const model::TopLine& line, const model::Ranking& ranking,
                         const model::LatencyReport& report);

/// What to say in place of findings if there are none.
std::string no_finding_words(const model::Ranking& ranking, const model::LatencyReport& report);

/// The report's stuck calls, the oldest first.
std::vector<const model::Call*> stuck_calls(const model::LatencyReport& report);

/// "app (pid 12) in flock for 5.0s: file lock on /srv/app.lock held by backup (pid 7)".
std::string stuck_words(const model::Call& call);

/// What "lost" means, and what the rows runq and page_fault are, if they are among `shown`.
std::vector<std::string> top_legend(std::span<const model::TopLine> shown,
                                    const model::LatencyReport& report);

/// "read+pread64 for vfs_read" and the reason for it, if the report has substitutes.
struct SubstituteWords {
  std::string which;
  /// With ": " before it, unless it is empty.
  std::string reason;
};
std::optional<SubstituteWords> substitute_words(const model::LatencyReport& report);

/// The report's ledger, with the calls that have been stuck since before the run as carried over.
model::Ledger top_ledger(const model::LatencyReport& report);

/// What top calls the ledger's lost calls, since "lost" is its word for time.
constexpr const char* kNotTimed = "not timed";

/// One line at length, as plain lines that may be wider than a screen.
struct LineExplanation {
  std::string sentence;
  /// The next command, if there is one.
  std::string next;
  /// Its causes with their shares, its stuck calls and the stack of its main wait.
  std::vector<std::string> details;
};
LineExplanation explain_top_line(const model::TopLine& line, const model::Ranking& ranking,
                                 const model::LatencyReport& report);

}  // namespace readlat::render
