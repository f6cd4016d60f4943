#include <algorithm>

#include "render/formats.h"
#include "render/markdown/markup.h"
#include "render/words/reasons.h"

namespace readlat::render {
namespace {

/// The reasons after these are folded.
constexpr size_t kOpenReasons = 3;

std::string reason_markdown(const Reason& reason) {
  std::string markup = "#### " + markdown::paragraph(reason.title);
  for (const auto& [text, table, title, caption] : reason.passages) {
    // A table without a sentence only adds detail.
    markup += text.empty() ? markdown::folded(title, markdown::table(table))
                           : markdown::paragraph(text) + markdown::table(table);
  }
  return markup;
}

std::string reasons_markdown(const model::Comparison& comparison, size_t top) {
  auto reasons = reasons_of(comparison, top);
  for (const auto& profile : comparison.profiles) reasons.push_back(profile_reason(profile, top));
  std::string open;
  std::string others;
  for (size_t i = 0; i < reasons.size(); ++i)
    (i < kOpenReasons ? open : others) += reason_markdown(reasons[i]);
  return open + markdown::folded("More changes", others);
}

std::string checks_markdown(const model::Comparison& comparison, size_t top) {
  const size_t all = comparison.checks();
  const size_t notable = all - comparison.count(model::Verdict::kPass);
  const size_t listed = notable > 0 ? notable : all;
  const auto markup = markdown::table(checks_table(comparison, std::min(listed, top))) +
                      markdown::paragraph(more_line(listed, top, "check"));
  return notable > 0 ? markup : markdown::folded("Checks", markup);
}

/// A line for each row of latencies, with the details folded. Counters have only the details.
std::string rows_markdown(const model::Comparison& comparison, size_t top) {
  std::string open = markdown::paragraph(overview_sentence(comparison)) +
                     markdown::table(overview_table(comparison, top));
  std::string details;
  for (size_t i = 0; i < std::min(comparison.rows.size(), top); ++i) {
    const auto& row = comparison.rows[i];
    (row.before.empty() && row.after.empty() ? open : details) +=
        "##### " + markdown::paragraph(row_title(row.id, row.by)) +
        markdown::table(figures_table(row));
  }
  return open + markdown::paragraph(more_line(comparison.rows.size(), top, "row")) +
         markdown::folded("All figures, with their bounds", details);
}

std::string runs_markdown(const model::Comparison& comparison, size_t top) {
  auto lines = pairing_lines(comparison, top);
  lines.insert(lines.begin(), {"Before: " + run_words(comparison.before),
                               "After: " + run_words(comparison.after)});
  std::string markup;
  for (const auto& line : lines) markup += "- " + markdown::text(line) + '\n';
  return markdown::folded(
      comparison.pairings.empty() ? "The runs" : "The runs, and what was paired", markup + '\n');
}

class MarkdownWriter : public Writer {
 public:
  using Writer::write;
  using Writer::Writer;

  void write(const model::Comparison& comparison) override {
    const size_t top = style_.top;
    std::string markup = "### readlat diff";
    if (comparison.checks() > 0) markup += ": " + verdict_heading(comparison);
    markup += "\n\n" + checks_markdown(comparison, top) + reasons_markdown(comparison, top);
    for (const auto& note : comparison.notes) markup += "> Warning: " + markdown::paragraph(note);
    markup += rows_markdown(comparison, top) + runs_markdown(comparison, top);
    markup.pop_back();
    sink_(markup);
  }
};

}  // namespace

const MakeWriter kMarkdownWriter = make_writer<MarkdownWriter>;

}  // namespace readlat::render
