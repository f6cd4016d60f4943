#include "help.h"

#include <algorithm>

#include "base/strings.h"
#include "base/width.h"

namespace readlat::cli {
namespace {

constexpr size_t kHelpWidth = 80;
/// The columns before an option's description.
constexpr size_t kNamesWidth = 26;

std::string option_lines(const Help::Option& option) {
  std::string names = "  " + option.names;
  if (!option.value_name.empty()) names += " " + option.value_name;
  const bool leaves_a_gap = names.size() + 2 <= kNamesWidth;
  if (!leaves_a_gap) return names + '\n' + wrapped(option.text, kNamesWidth, kHelpWidth);
  names.resize(kNamesWidth, ' ');
  return names + hanging(option.text, kNamesWidth, kHelpWidth);
}

std::string footer_lines(const std::string& footer) {
  std::string text;
  std::vector<std::string> paragraph;
  const auto end_paragraph = [&] {
    if (!paragraph.empty()) text += wrapped(join(paragraph, " "), 0, kHelpWidth);
    paragraph.clear();
  };
  for (const auto line : split(footer, '\n')) {
    if (line.empty() || line.starts_with(' ')) {
      end_paragraph();
      text.append(line).push_back('\n');
    } else {
      paragraph.emplace_back(line);
    }
  }
  end_paragraph();
  return text;
}

std::string lay_out(const Help& help, const std::vector<Help::Option>& options,
                    const std::string& footer) {
  std::string text = wrapped(help.summary, 0, kHelpWidth) + "\nUsage: " + help.usage + '\n';
  std::string group;
  for (const auto& option : options) {
    if (option.group != group) text += '\n' + option.group + ":\n";
    group = option.group;
    text += option_lines(option);
  }
  return footer.empty() ? text : text + '\n' + footer_lines(footer);
}

}  // namespace

std::string Help::full_text() const {
  auto all = options;
  all.push_back({"-h,--help", "",
                 most_used.empty() ? "print this help" : "print the most used options", "Help"});
  all.push_back({"--help-all", "", "print every option, with its default and its limits", "Help"});
  return lay_out(*this, all, footer);
}

std::string Help::short_text() const {
  if (most_used.empty()) return lay_out(*this, options, footer);
  std::vector<Option> shown;
  for (auto option : options) {
    if (std::ranges::count(most_used, long_name(option.names)) == 0) continue;
    option.text = option.text.substr(0, option.text.find(';'));
    shown.push_back(std::move(option));
  }
  return lay_out(*this, shown,
                 short_footer + "\n\n" + full_command() + " lists every option, with its default.");
}

std::string Help::short_command() const {
  return usage.substr(0, usage.find_first_not_of("abcdefghijklmnopqrstuvwxyz ")) + "--help";
}

std::string Help::full_command() const {
  return short_command() + (most_used.empty() ? "" : "-all");
}

std::string long_name(const std::string& names) {
  const size_t start = names.find("--");
  if (start == std::string::npos) return names;
  return names.substr(start, names.find(',', start) - start);
}

}  // namespace readlat::cli
