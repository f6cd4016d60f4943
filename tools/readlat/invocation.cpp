#include "invocation.h"

#include <algorithm>

#include "base/shell_word.h"
#include "base/strings.h"

namespace readlat::cli {
namespace {

/// Each use of the options in `names`, which are separated by spaces.
Arguments uses_of(const Parser& parser, std::string_view names) {
  Arguments words;
  for (const auto each : split(names, ' ')) {
    const std::string name(each);
    const auto values = parser.values(name);
    if (values.empty() && parser.given(name)) words.push_back(name);
    for (const auto& value : values) words.insert(words.end(), {name, value});
  }
  return words;
}

}  // namespace

render::Invocation invocation_of(const Parser& parser) {
  render::Invocation invocation{
      .targets = uses_of(parser, "--regexp --func --syscall --not-syscall --span --reads --writes"),
      .filters = uses_of(parser, "--where --file --filetype --fs --backend --kprobes --returns"),
      .scope = uses_of(parser,
                       "--pid --children --tid --cpu --all --comm --not-comm --cgroup --container "
                       "--everywhere --max-threads --max-depth --debuginfod --btf")};
  for (const char* name : {"--by", "--show", "--event", "--tail", "--idle", "--duration"}) {
    for (const auto& value : parser.values(name)) invocation.details.emplace_back(name, value);
  }
  return invocation;
}

model::TopRun top_run_of(const Parser& parser, const trace::Request& request) {
  const auto quoted = [](Arguments words) {
    for (auto& word : words) word = shell_word(word);
    return join(words, " ");
  };
  auto ran = invocation_of(parser);
  ran.targets.insert(ran.targets.end(), ran.filters.begin(), ran.filters.end());
  const bool has_targets = request.has_targets();
  return {.has_targets = has_targets,
          .target_options = has_targets ? quoted(ran.targets) : "",
          .whom_options = quoted(ran.scope),
          .had_command = request.tasks.follows_command()};
}

void choose_next_runs(model::LatencyReport& report, const render::Invocation& ran,
                      const std::function<bool(const Arguments&)>& works) {
  // To try a suggestion can mean to read a program's symbols again.
  constexpr size_t kMaxAdvised = 3;
  const auto targets = model::explain_targets(report);
  for (size_t i = 0; i < std::min(targets.size(), kMaxAdvised); ++i) {
    const auto all = render::suggestions(targets[i], report, ran);
    const auto best = std::ranges::find_if(all, works, &render::Suggestion::arguments);
    if (best != all.end()) report.next_runs[targets[i].name] = best->next_run();
  }
}

}  // namespace readlat::cli
