#pragma once

#include "trace/sources/steps.h"

/// From a span's start or end to the places at which it is probed.
namespace readlat::trace {

struct Place {
  /// As a report gives a target's.
  std::string backend;
  /// Nothing in the kernel.
  std::shared_ptr<const userfunc::File> file;
  /// It tells the place from others in its file, or in the kernel. A tracepoint has none.
  std::string identity;
  DescribeSite signature;
  Origin origin;
  /// Its flags and the numbers of its system call.
  point entry{};
  /// Adds the probes, and returns the flags that they give the span's sites.
  std::function<unsigned(unsigned cookie, unsigned target)> attach;
};

/// At least one place, or an error. `ends`: the point is a span's end.
std::vector<Place> places_of(const Point& point, bool ends, const Planning& planning);

/// One for each kind of point, each beside the targets of its kind.
std::vector<Place> tracepoint_places(const Point& point, bool ends, const Planning& planning);
std::vector<Place> syscall_places(const Point& point, const Planning& planning);
std::vector<Place> kernel_function_places(const Point& point, const Planning& planning);
std::vector<Place> user_function_places(const Point& point, const Planning& planning);
std::vector<Place> usdt_places(const Point& point, const Planning& planning);

/// A span between two tracepoints in one thread may be keyed by their first argument, and may go
/// through perf. This refits its places for both, and returns the flags of its site.
unsigned pair_tracepoints(const Span& span, Place& start, Place& end, const Planning& planning);

/// What a probe at the entry of `call` can read, or one at its return, where the result is in that
/// word of the probe's context.
Signature at_edge(Signature call, bool returns, unsigned result_word);

}  // namespace readlat::trace
