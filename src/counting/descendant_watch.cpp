#include "counting/descendant_watch.h"

#include <sys/ioctl.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/error.h"
#include "events/event.h"
#include "events/open.h"

namespace readlat::counting {

DescendantWatch::DescendantWatch(const std::vector<Subject>& subjects) {
  auto attr = events::make_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
  attr.inherit = attr.disabled = attr.exclude_kernel = attr.exclude_hv = 1;
  // An inherited event can have a ring only if it is bound to a CPU.
  const int cpu = online_cpus().front();
  for (const auto& subject : subjects) {
    if (!subject.inherit) continue;
    const events::Where where{.tid = subject.tid, .cpu = cpu};
    auto opened = events::open_event(attr, where);
    if (opened.error == ESRCH) continue;
    if (!opened.fd) throw events::explain_refusal("a counter", attr, where, opened.error);
    const int fd = events_.emplace_back(std::move(opened.fd)).get();
    if (ring_) {
      ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, events_.front().get());
    } else {
      ring_ = map_pages(getpagesize(), PROT_READ, MAP_SHARED, fd);
      if (!ring_) throw os_error("cannot watch for descendants");
    }
  }
}

bool DescendantWatch::any_alive() const {
  return std::ranges::any_of(events_, events::has_tasks);
}

}  // namespace readlat::counting
