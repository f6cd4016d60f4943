#pragma once

#include <string>
#include <vector>

#include "base/task_filter.h"
#include "model/explain/tail.h"
#include "parser.h"
#include "render/formats.h"
#include "run/run.h"

namespace readlat::cli {

/// Says that the option's time is in seconds, if it was written without a unit. `advice` has {} for
/// the number.
void remark_on_bare_number(Parser& parser, const std::string& name, std::string_view advice);

/// -p, --children, -t, -C, -a and the command.
void add_task_options(Parser& parser, TaskFilter& tasks);

/// --comm and --not-comm, for the subcommands whose BPF programs can apply them.
void add_comm_option(Parser& parser, TaskFilter& tasks);

/// -p and --container, for a command that only looks for a file in those processes.
void add_lookup_options(Parser& parser, TaskFilter& tasks);

/// --cgroup, under these `names`, and --container. `most` is the limit that the help gives.
void add_cgroup_option(Parser& parser, TaskFilter& tasks, const std::string& names,
                       std::optional<size_t> most);

/// -d. `otherwise` ends its help.
void add_duration_option(
    Parser& parser, Timing& timing,
    const std::string& otherwise =
        "By default the run lasts until Ctrl-C, or until the traced processes end");

/// -i.
void add_interval_option(Parser& parser, Timing& timing);

/// --slower-than.
void add_threshold_option(Parser& parser, const std::string& help,
                          std::optional<Duration>& threshold, const Timing& timing);

struct OutputOptions {
  const render::Format* format = &render::format_named("text");
  std::string path;
};

/// --format, which offers the formats that hold `report`, and -o.
void add_output_options(Parser& parser, OutputOptions& output, render::Trait report);

/// --charts.
void add_charts_option(Parser& parser, render::Style& style);

/// --btf and -v.
void add_load_options(Parser& parser, std::string& btf_path, bool& verbose);

struct TailOptions {
  std::optional<model::Tail> tail;
  std::optional<model::IdleRule> idle;

  /// The name of one of the two that was given, or null.
  const char* given() const { return tail ? "--tail" : (idle ? "--idle" : nullptr); }

  /// `earlier`, with what these options change of it.
  model::Tail applied_to(const model::Tail& earlier) const;
};

/// --tail and --idle.
void add_tail_options(Parser& parser, TailOptions& options);

/// The position of `value` in `choices`, or a usage error that lists them.
size_t parse_choice(std::string_view value, const std::vector<std::string>& choices);

/// Says that the options which shape text have no effect in another format.
void remark_on_text_options(Parser& parser, const OutputOptions& output);

/// Where the names of a program's functions may come from.
void add_symbol_options(Parser& parser);

}  // namespace readlat::cli
