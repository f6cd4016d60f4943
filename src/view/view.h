#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "view/listing.h"
#include "view/pages.h"

namespace readlat::view {

/// What the user has chosen to see, and the frame that shows it. It knows no terminal.
class View {
 public:
  /// What a key asks of the caller.
  enum class Action { kNone, kSave, kQuit };

  struct Subject {
    /// Who is traced, such as "every process".
    std::string whom;
    /// The last lines that the command has written. It is empty if there is no command.
    std::function<std::vector<std::string>()> command_output;
  };

  explicit View(Subject subject) : subject_(std::move(subject)) {}

  /// Shows `window`, unless the view is paused. It has to stay as it is until the next call.
  void update(const model::LatencyReport& window, std::vector<std::string> warnings);

  /// Keeps a notice for the page of notices, which has the latest ones.
  void add_notice(std::string text);

  /// Shows a message at the bottom until the next key.
  void tell(std::string text, Look look = Look::kStrong) { message_ = {std::move(text), look}; }

  Action press(Key key);

  /// It has exactly `size.height` lines.
  Frame frame(Size size);

 private:
  enum class Mode { kTable, kTyping, kLine, kHelp, kNotices, kOutput };

  const model::LatencyReport* report() const { return paused_ ? &*paused_ : live_; }
  bool shows_page() const { return mode_ != Mode::kTable && mode_ != Mode::kTyping; }
  void rank();
  void toggle_page(Mode mode);
  void toggle_pause();
  void group_by_next();
  void edit_filter(Key key);
  void press_in_table(Key key);
  void press_in_page(Key key);

  // These are in layout.cpp.
  Line title(size_t width) const;
  Frame findings(Size size) const;
  Frame status(size_t width) const;
  Frame table(Size size);
  Frame overview(Size size);
  Page page() const;
  Frame page_lines(Size size);
  Line footer(size_t width) const;

  Subject subject_;
  const model::LatencyReport* live_ = nullptr;
  /// The window with its substitutes joined, if it has any to join. `live_` then points here.
  std::optional<model::LatencyReport> joined_;
  std::optional<model::LatencyReport> paused_;
  std::vector<std::string> warnings_;
  std::vector<std::string> notices_;
  std::optional<Paragraph> message_;

  Mode mode_ = Mode::kTable;
  model::Grouping grouping_ = model::Grouping::kProgram;
  Listing listing_;
  /// The page of the open line, which stays when the line has gone.
  Page line_page_;
  /// The first of the table's lines, and of the page's, that is on the screen.
  size_t table_top_ = 0;
  size_t page_top_ = 0;
  /// How far PgDn goes, and the greatest `page_top_`. frame() sets them.
  size_t stride_ = 1;
  size_t last_top_ = 0;
};

}  // namespace readlat::view
