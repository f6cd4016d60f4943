#include "sample/kernel_filter.h"

#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "abi/sample.h"
#include "kernel/features.h"
#include "kernel/selection.h"

// After the types that it names.
#include "sample.skel.h"

namespace readlat::sample {

struct KernelFilter::Loaded {
  Loaded(const TaskFilter& tasks, const kernel::LoadOptions& options)
      : skeleton(kernel::open_skeleton(options, sample_bpf__create_skeleton)),
        selection(tasks, kernel::FilterParts::of(*skeleton)) {
    skeleton->rodata->features =
        kernel::encode_features(kernel::filter_features(tasks, kernel::has_typed_task()));
  }

  kernel::Skeleton<sample_bpf> skeleton;
  kernel::Selection selection;
};

KernelFilter::KernelFilter(const Options& options, int sampled_map)
    : loaded_(std::make_unique<Loaded>(options.tasks, options.load)) {
  loaded_->skeleton->rodata->note_cgroups = options.by_cgroup();
  if (sampled_map >= 0) {
    bpf_map* sampled = loaded_->skeleton->maps.sampled;
    if (bpf_map__reuse_fd(sampled, sampled_map) != 0) throw os_error("cannot share a BPF map");
    loaded_->skeleton->rodata->sampled_threads = bpf_map__max_entries(sampled);
  }
  kernel::enable(loaded_->skeleton->progs.choose_sample);
  kernel::load_skeleton(*loaded_->skeleton);
  loaded_->selection.activate();
}

KernelFilter::~KernelFilter() = default;

void KernelFilter::attach(const Fd& event) const {
  // libbpf's own call would also enable the event, which has to wait for the command's exec.
  const int program = bpf_program__fd(loaded_->skeleton->progs.choose_sample);
  if (ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, program) != 0) {
    throw os_error("cannot attach the BPF program to the event");
  }
}

void KernelFilter::send_notes_to(int cpu, const Fd& event) const {
  const int fd = event.get();
  if (bpf_map_update_elem(bpf_map__fd(loaded_->skeleton->maps.notes), &cpu, &fd, BPF_ANY) != 0) {
    throw os_error("cannot connect the BPF program to a ring");
  }
}

kernel::Selection& KernelFilter::selection() {
  return loaded_->selection;
}

KernelFilter::Counts KernelFilter::counts() const {
  std::vector<sample_state> states(possible_cpus().size());
  const uint32_t first = 0;
  if (bpf_map_lookup_elem(bpf_map__fd(loaded_->skeleton->maps.states), &first, states.data()) !=
      0) {
    throw os_error("cannot read the number of samples");
  }
  Counts sum;
  for (const auto& state : states) sum = {sum.seen + state.seen, sum.kept + state.kept};
  return sum;
}

}  // namespace readlat::sample
