#include "trace/spec/user_query.h"

#include "base/shell_word.h"

namespace readlat::trace {

userfunc::Query user_query(const Request& request, const std::string& spec) {
  const TaskFilter& tasks = request.tasks;
  const auto pids = chosen_processes(tasks);
  userfunc::Query query{.spec = spec,
                        .regex = request.regex,
                        .pids = {pids.begin(), pids.end()},
                        .returns = request.returns,
                        .max_functions = Limits::kMaxTargets};
  if (tasks.follows_command()) query.command = tasks.command;
  if (tasks.children) {
    TaskFilter named = tasks;
    named.children = false;
    std::ranges::set_difference(pids, chosen_processes(named),
                                std::inserter(query.descendants, query.descendants.end()));
  }
  // With -p or -t as well as --container, FILE is looked up in those processes.
  if (tasks.containers && pids.empty()) {
    query.pids = tasks.containers->processes();
    query.containers = tasks.containers->describe();
    for (const auto& name : tasks.container_names) {
      if (!query.container_options.empty()) query.container_options += ' ';
      query.container_options += "--container " + shell_word(name);
    }
    query.everywhere = true;  // So that the containers' later processes have the probes too.
  }
  return query;
}

}  // namespace readlat::trace
