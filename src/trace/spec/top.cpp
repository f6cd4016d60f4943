#include "trace/spec/top.h"

#include "base/cgroup.h"

namespace readlat::trace {

Request for_top(Request request) {
  using namespace std::chrono_literals;
  constexpr unsigned kKeysOfTop = 4'000;
  request.delays = true;
  request.retire_after = 5s;
  if (request.has_targets()) return request;
  request.survey = request.runq = request.faults = true;
  request.syscalls = {request.regex ? "." : "*"};
  request.by = {BY_COMM, BY_PID};
  if (find_cgroup_mount()) request.by.push_back(BY_CONTAINER);
  request.limits.keys = request.limits.keys.value_or(kKeysOfTop);
  return request;
}

}  // namespace readlat::trace
