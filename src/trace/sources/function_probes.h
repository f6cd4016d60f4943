#pragma once

#include "trace/names/kernel_functions.h"
#include "trace/sources/points.h"

namespace readlat::trace {

/// Why each backend cannot trace a function. One that the user ruled out has no reason.
struct Obstacles {
  std::optional<std::string> fentry;
  std::optional<std::string> kprobe;

  std::string text() const;
};

/// Chooses the backend of each kernel function, by the rules in docs/kernels.md.
class FunctionProbes {
 public:
  explicit FunctionProbes(const Planning& planning)
      : request_(planning.request),
        facts_(planning.facts),
        refusals_(planning.refusals),
        plan_(planning.plan) {}

  /// Nothing if some backend works here at all.
  std::optional<Obstacles> machine_obstacles();

  /// Adds the function's target and probes, or says why not. `family_size` is the number of
  /// functions that were found with it, and 0 for one that the user named.
  std::optional<Obstacles> try_add(const KernelFunction& function, size_t family_size);

  /// Adds the function's entry or return to `places`, as a span's point, or says why not.
  std::optional<Obstacles> try_as_point(const KernelFunction& function, bool returns,
                                        std::vector<Place>& places);

 private:
  bool allows(Backend backend) const { return !request_.backend || request_.backend == backend; }
  std::optional<std::string> refusal(Backend backend, const KernelFunction& function) const;
  std::optional<std::string> fentry_obstacle(const KernelFunction& function);
  std::optional<std::string> kprobe_obstacle(const KernelFunction& function);
  std::optional<Backend> shared_link(const KernelFunction& function);
  std::optional<Obstacles> add_hookable(const KernelFunction& function, Backend backend);
  void add_probes(const KernelFunction& function, Backend backend, bool in_family);
  void add_spare_return();

  const Request& request_;
  Facts& facts_;
  const Refusals& refusals_;
  Plan& plan_;
};

}  // namespace readlat::trace
