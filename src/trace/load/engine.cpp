#include "trace/load/engine.h"

#include <fmt/core.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <atomic>
#include <variant>

#include "base/cgroup.h"
#include "kernel/btf_subset.h"
#include "kernel/features.h"
#include "kernel/probes.h"
#include "latency.skel.h"
#include "latency_plain.skel.h"
#include "trace/names/disks.h"
#include "trace/spec/file_settings.h"

namespace readlat::trace {
namespace {

using Way = FunctionProbe::Way;

void check_memory(const Layout& layout) {
  struct sysinfo machine{};
  sysinfo(&machine);
  constexpr size_t kMiB = 1 << 20;
  const size_t limit = std::min<size_t>(machine.totalram * machine.mem_unit / 2, 4095 * kMiB);
  if (layout.kernel_bytes() <= limit) return;
  throw Error(fmt::format("these limits would take {} MiB of kernel memory, and the most is {} MiB",
                          layout.kernel_bytes() / kMiB, limit / kMiB),
              "Lower --max-threads, --max-depth or --max-keys.");
}

/// With one kernel site the stamp is enough, and costs less.
bool wants_cookies(const Plan& plan) {
  const auto probed =
      std::ranges::count_if(plan.functions, [](auto& f) { return f.way != Way::kFentry; });
  const bool multi = std::ranges::find(plan.functions, Way::kKprobeMulti, &FunctionProbe::way) !=
                     plan.functions.end();
  return probed > 1 || multi || !plan.user.empty();
}

/// Whether every setting that PLAIN_RUN fixes (see usually() in common.bpf.h) has that value.
bool is_plain(const Request& request, const Plan& plan, const struct settings& settings) {
  const TaskFilter& tasks = request.tasks;
  const bool reads_preempt_count = plan.has_site(SITE_KERNEL) || plan.has_site(SITE_SPAN);
  const bool by_type =
      settings.preempt_source == PREEMPT_BY_TYPE || settings.preempt_source == PREEMPT_IN_TASK;
  return (settings.tracked & ~BY_COMM) == 0 && !settings.io && !settings.self_time &&
         !settings.several_stacks && !settings.site_in_cookie && settings.typed_registers &&
         (by_type || !reads_preempt_count) && tasks.comms.empty() && tasks.not_comms.empty() &&
         tasks.cgroups.empty() && tasks.cpus.empty();
}

template <class Constants>
void set_disk_constants(const Request& request, const Plan& plan, Constants& constants) {
  constants.bio_argument = plan.bio_argument;
  constants.request_argument = plan.request_argument;
  const auto ranges = Disks().ranges(request.devices);
  constants.disk_range_count = static_cast<__u32>(ranges.size());
  std::ranges::copy(ranges, constants.disk_ranges);
  const auto& cgroups = request.tasks.cgroups;
  for (size_t i = 0; i < std::min(cgroups.size(), std::size(constants.chosen_cgroups)); ++i)
    constants.chosen_cgroups[i] = cgroup_id(cgroups[i]);
}

/// Empty where the image is right as it is; see add_with_barrier() in engine.bpf.h.
template <class Generated>
std::string image_with_barriers() {
#if defined(__aarch64__)
  size_t size = 0;
  const auto* image = static_cast<const char*>(Generated::elf_bytes(&size));
  if (kernel::has_fetching_atomics()) return kernel::with_barriers({image, size}, PATCH_BARRIER);
#endif
  return {};
}

}  // namespace

struct Engine::Skeleton {
  std::variant<kernel::Skeleton<latency_bpf>, kernel::Skeleton<latency_plain_bpf>> build;
  bpf_object* object = nullptr;
  struct state* state = nullptr;
  __u64* worker_requests = nullptr;
};

Engine::Engine(const Request& request, const Plan& plan, unsigned counters, Machine& machine)
    : layout_(make_layout(request, plan, possible_cpus().size())),
      skeleton_(std::make_unique<Skeleton>()) {
  check_memory(layout_);
  auto& settings = layout_.settings;
  settings.counters = counters;
  settings.site_in_cookie = wants_cookies(plan) && kernel::has_helper(BPF_FUNC_get_attach_cookie);
  settings.typed_registers = plan.typed_registers;
  if (is_plain(request, plan, settings)) {
    load(latency_plain_bpf__create_skeleton, request, plan, machine);
  } else {
    load(latency_bpf__create_skeleton, request, plan, machine);
  }
}

template <class Generated>
void Engine::load(int (*describe)(Generated*), const Request& request, const Plan& plan,
                  Machine& machine) {
  // libbpf takes the file's name now, and reads it when it loads.
  const Fd types(memfd_create("readlat-btf", MFD_CLOEXEC));
  if (!types) throw os_error("cannot make a file in memory");
  const auto& bpf = skeleton_->build.emplace<kernel::Skeleton<Generated>>(kernel::open_skeleton(
      {.btf_path = fmt::format("/proc/self/fd/{}", types.get()), .verbose = request.load.verbose},
      describe, image_with_barriers<Generated>()));
  skeleton_->object = bpf->obj;
  const auto subset = kernel::btf_subset(machine.types().all(), bpf_object__btf(bpf->obj));
  if (write(types.get(), subset.data(), subset.size()) != std::ssize(subset)) {
    throw os_error("cannot write a file in memory");
  }
  machine.release_tables();
  malloc_trim(0);

  auto& constants = *bpf->rodata;
  constants.settings = layout_.settings;
  constants.file_settings = make_file_settings(request);
  std::ranges::copy(plan.sites, constants.sites);
  fill_syscall_table(plan, constants.syscall_table);
  selection_.emplace(request.tasks, bpf->obj, constants.task_filter);
  if (request.disk) set_disk_constants(request, plan, constants);
  size_maps();

  for (const auto& hook : plan.hooks) enable(hook.program, hook.stamp);
  enable_functions(plan);
  enable_user_functions(plan);
  if (plan.preempt_count.source == PREEMPT_BY_TYPE) {
    for (auto* loaded : programs()) {
      kernel::patch_variable(loaded, PATCH_PREEMPT_COUNT, plan.preempt_count.variable_id);
    }
  }
  kernel::load_skeleton(bpf);
  skeleton_->state = &bpf->bss->state;
  skeleton_->worker_requests = &bpf->bss->worker_requests;
}

Engine::~Engine() = default;

void Engine::size_maps() {
  const auto named = [this](const char* name) {
    return bpf_object__find_map_by_name(skeleton_->object, name);
  };
  bpf_map__set_value_size(named("threads"), static_cast<__u32>(layout_.slot_size));
  for (const auto& map : layout_.maps) {
    // A map that the run does not use is still referred to, and so has to exist.
    bpf_map__set_max_entries(named(map.name), static_cast<__u32>(std::max<size_t>(map.entries, 1)));
  }
  if (layout_.recycles_paths) bpf_map__set_type(named("paths"), BPF_MAP_TYPE_LRU_HASH);
}

void Engine::enable(const char* name, std::optional<unsigned> stamp) {
  bpf_program* wanted = program(name);
  if (bpf_program__autoload(wanted)) return;
  kernel::enable(wanted);
  if (!stamp) return;
  kernel::patch_value(wanted, PATCH_COOKIE, *stamp);
  stamps_[wanted] = *stamp;
}

void Engine::enable_functions(const Plan& plan) {
  for (const auto& probe : plan.functions) {
    const auto names = programs_for(probe.way);
    const bool first = !bpf_program__autoload(program(names.entry));
    for (const char* name : {names.entry, names.exit}) {
      enable(name, probe.site);
      if (!first || probe.way != Way::kFentry) continue;
      if (const int result =
              bpf_program__set_attach_target(program(name), 0, probe.symbol.c_str())) {
        throw kernel::load_error("fentry for " + probe.symbol, -result);
      }
    }
  }
}

void Engine::enable_user_functions(const Plan& plan) {
  if (plan.user.empty()) return;
  for (const char* name : {"on_uprobe", "on_uretprobe"}) {
    enable(name, plan.user.front().site);
    if (plan.private_stacks) kernel::patch_tail_call(program(name), PATCH_TAIL_CALL);
    if (plan.uprobe_multi)
      bpf_program__set_expected_attach_type(program(name), kernel::kUprobeMulti);
  }
}

void Engine::fill_syscall_table(const Plan& plan, syscall_sites* table) const {
  const auto enter = [table](const SyscallNumbers& numbers, unsigned entry) {
    for (size_t abi = 0; abi < numbers.size(); ++abi) {
      if (const auto number = numbers.at(abi)) table[*number].site[abi] = static_cast<__u16>(entry);
    }
  };
  // execve and execveat come back as the execve of the new program's ABI.
  if (layout_.settings.changes_number) enter(syscall_table().at("execve"), SYSCALL_ALIAS);
  for (const auto& probe : plan.syscalls) enter(probe.numbers, probe.site + 1);
}

struct state& Engine::state() const {
  return *skeleton_->state;
}

uint64_t Engine::worker_requests() const {
  return std::atomic_ref(*skeleton_->worker_requests).load();
}

int Engine::map_fd(const char* name) const {
  return bpf_object__find_map_fd_by_name(skeleton_->object, name);
}

bpf_program* Engine::program(const char* name) const {
  return bpf_object__find_program_by_name(skeleton_->object, name);
}

std::vector<bpf_program*> Engine::programs() const {
  std::vector<bpf_program*> loaded;
  bpf_program* each = nullptr;
  bpf_object__for_each_program(each, skeleton_->object) {
    if (bpf_program__autoload(each)) loaded.push_back(each);
  }
  return loaded;
}

ProgramPair programs_for(FunctionProbe::Way way) {
  if (way == Way::kFentry) return {"on_fentry", "on_fexit"};
  if (way == Way::kKprobe) return {"on_kprobe", "on_kretprobe"};
  return {"on_kprobe_multi", "on_kretprobe_multi"};
}

}  // namespace readlat::trace
