// The part of planning that finds options on which no target acts.
#include "trace/sources/plan.h"

namespace readlat::trace {

void remark_on_idle_options(const Request& request, Plan& plan) {
  const auto remark_if = [&plan](bool idle, const char* text) {
    if (idle) plan.notices.emplace_back(text);
  };
  const bool in_kernel = plan.has_site(SITE_KERNEL);
  const bool in_program = plan.has_site(SITE_USER);
  remark_if(request.backend != Backend::kAuto && !in_kernel,
            "--backend and -k have no effect without a kernel function");
  remark_if(request.returns != userfunc::Returns::kAuto && !in_program,
            "--returns has no effect without a user function");
  remark_if(request.everywhere && request.tasks.follows_command() && !in_program,
            "--everywhere has no effect without a user function");
  remark_if(request.limits.depth && !in_kernel && !in_program && !plan.has_site(SITE_SPAN),
            "--max-depth has no effect, since these calls do not nest");
  remark_if(
      request.keyed_by(Key::kErrno) &&
          std::ranges::all_of(plan.sites, [](const site& place) { return place.result_size == 0; }),
      "--by errno has no effect, since no target's result is known to be an errno");
}

}  // namespace readlat::trace
