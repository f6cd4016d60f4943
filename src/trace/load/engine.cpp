#include "trace/load/engine.h"

#include <fmt/core.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#include "base/console.h"
#include "kernel/btf_subset.h"
#include "trace/load/builds.h"
#include "trace/load/machine.h"
#include "trace/names/disks.h"
#include "trace/sources/skeleton.h"
#include "trace/spec/file_settings.h"

namespace readlat::trace {
namespace {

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

template <class Constants>
void set_disk_constants(const Request& request, const Plan& plan, Constants& constants) {
  constants.bio_argument = plan.bio_argument;
  constants.request_argument = plan.request_argument;
  constants.times_disk_queue = request.queued;
  const auto ranges = Disks().ranges(request.devices);
  constants.disk_range_count = static_cast<__u32>(ranges.size());
  std::ranges::copy(ranges, constants.disk_ranges);
}

void fill_syscall_table(const Plan& plan, syscall_sites* table) {
  const auto enter = [table](const SyscallNumbers& numbers, unsigned entry) {
    for (size_t abi = 0; abi < numbers.size(); ++abi) {
      if (const auto number = numbers.at(abi)) table[*number].site[abi] = static_cast<__u16>(entry);
    }
  };
  // execve and execveat come back as the execve of the new program's ABI.
  if (plan.has(CHANGING_NUMBERS)) enter(syscall_table().at("execve"), SYSCALL_ALIAS);
  for (const auto& probe : plan.syscalls) enter(probe.numbers, probe.site + 1);
}

/// A patch point that this leaves as it is, is in code that the run does not reach.
void patch_for_kernel(const Plan& plan, Machine& machine, kernel::PatchedImage& image) {
  const PreemptCount& count = plan.preempt_count;
  // Those of hardirqs, NMIs and softirqs.
  image.set_operand(PATCH_INTERRUPT_BITS, 0x7fU << count.hardirq_shift | SERVING_SOFTIRQ);
  if (count.source == PREEMPT_BY_TYPE) {
    image.set_variable(PATCH_PREEMPT_COUNT, count.variable_id);
    image.set_operand(PATCH_PREEMPT_OFFSET, static_cast<uint32_t>(count.offset));
  }
  if (plan.private_stacks) image.set_tail_call(PATCH_TAIL_CALL);
  if (plan.uses(Backend::kKprobeSession) || plan.uses(Backend::kUprobeSession)) {
    image.set_kfunc(PATCH_SESSION_IS_RETURN, machine.kfunc("bpf_session_is_return"));
    image.set_kfunc(PATCH_SESSION_COOKIE, machine.kfunc("bpf_session_cookie"));
  }
  if (plan.has(FILES) && !plan.has(UNTYPED_POINTERS)) {
    image.set_kfunc(PATCH_CAST, machine.kfunc("bpf_rdonly_cast"));
    image.set_value(PATCH_FILE_TYPE, machine.types().structure("file").value());
  }
  if (plan.uses(&Programs::doubt_calls) && machine.has(Capability::kSeesMapCalls))
    image.set_variable(PATCH_PROGRAMS_ACTIVE, machine.types().variable("bpf_prog_active").value());
#if defined(__aarch64__)
  // See add_with_barrier() in core/globals.bpf.h.
  if (kernel::has_fetching_atomics()) image.set_barrier(PATCH_BARRIER);
#endif
}

/// Opens the smallest build that can make the run.
kernel::Skeleton<tracer_general_bpf> open_build(const Plan& plan, Machine& machine,
                                                const kernel::LoadOptions& options) {
  const char* forced = std::getenv("READLAT_BUILD");
  const Build& build = choose_build(plan.features, forced == nullptr ? "" : forced);
  if (options.verbose) say(fmt::format("readlat: loading the {} build", build.name));
  kernel::PatchedImage image(build.image);
  patch_for_kernel(plan, machine, image);
  return kernel::open_skeleton(options, tracer_general_bpf__create_skeleton, image.bytes());
}

}  // namespace

Engine::Engine(const Request& request, const Plan& plan, unsigned counters, Machine& machine)
    : layout_(make_layout(request, plan, possible_cpus().size())) {
  check_memory(layout_);
  layout_.settings.counters = counters;
  // libbpf takes the file's name now, and reads it when it loads.
  const Fd types(memfd_create("readlat-btf", MFD_CLOEXEC));
  if (!types) throw os_error("cannot make a file in memory");
  bpf_ = open_build(
      plan, machine,
      {.btf_path = fmt::format("/proc/self/fd/{}", types.get()), .verbose = request.load.verbose});
  const auto subset = kernel::btf_subset(machine.types().all(), bpf_object__btf(bpf_->obj));
  if (write(types.get(), subset.data(), subset.size()) != std::ssize(subset)) {
    throw os_error("cannot write a file in memory");
  }
  machine.release_tables();
  malloc_trim(0);

  auto& constants = *bpf_->rodata;
  constants.features = kernel::encode_features(plan.features);
  constants.settings = layout_.settings;
  constants.file_settings = make_file_settings(request);
  std::ranges::copy(plan.sites, constants.sites);
  std::ranges::copy(plan.values.recipes, constants.recipes);
  std::ranges::copy(plan.values.globs, constants.globs);
  std::ranges::copy(plan.points, constants.points);
  std::ranges::copy(plan.id_recipes, constants.id_recipes);
  for (size_t number = 0; number < plan.sleep_rules.size(); ++number)
    std::ranges::copy(plan.sleep_rules[number], constants.sleep_rules[number]);
  fill_syscall_table(plan, constants.syscall_table);
  selection_.emplace(request.tasks, kernel::FilterParts::of(*bpf_));
  if (plan.has(DISKS)) set_disk_constants(request, plan, constants);
  size_maps();
  // Older kernels lack its type.
  bpf_map__set_autocreate(
      bpf_->maps.relay_notes,
      std::ranges::count(plan.attachments, Attachment::Skip::kFirstOfRelay, &Attachment::skip) > 0);
  for (const auto& attachment : plan.attachments) enable(attachment);
  if (plan.has_slots_of_processes()) kernel::enable(program(&Programs::drop_orphan));
  if (plan.has(EXPLAIN)) kernel::enable(program(&Programs::on_sample));
  if (plan.has(DELAYS) && plan.has(RUNQ)) kernel::enable(program(&Programs::blame_present_wait));
  kernel::load_skeleton(*bpf_);
  if (!request.delays) return;
  for (const auto& [map, entries, entry_bytes, lazy] : layout_.maps) {
    if (map != &Maps::slots && map != &Maps::rows) continue;
    const size_t bytes = entries * entry_bytes;
    const auto& kept = kept_mapped_.try_emplace(map_fd(map), map_fd(map), 0, bytes).first->second;
    // All at once, or readlat would seem to grow as the rows come into use.
    madvise(kept.as<std::byte>(), bytes, MADV_POPULATE_READ);
  }
}

void Engine::size_maps() {
  const Maps maps{bpf_->maps};
  bpf_map__set_value_size(maps.slots, static_cast<__u32>(layout_.slot_size));
  bpf_map__set_key_size(maps.keys, static_cast<__u32>(layout_.key_size));
  bpf_map__set_key_size(maps.row_losses, static_cast<__u32>(layout_.key_size));
  bpf_map__set_key_size(maps.cpu_rows, static_cast<__u32>(sizeof(__u64) + layout_.key_size));
  for (const auto& [map, entries, entry_bytes, lazy] : layout_.maps) {
    // A map that the run does not use is still referred to, and so has to exist.
    bpf_map__set_max_entries(maps.*map, static_cast<__u32>(std::max<size_t>(entries, 1)));
    if (lazy) bpf_map__set_map_flags(maps.*map, BPF_F_NO_PREALLOC);
  }
}

/// A program is loaded for its first attachment. The others use it too, or a copy of it.
void Engine::enable(const Attachment& attachment) {
  bpf_program* wanted = program(attachment.program);
  const unsigned cookie = attachment.cookie.value_or(0);
  if (!cookies_.try_emplace(wanted, cookie).second) return;
  kernel::enable(wanted);
  kernel::patch_value(wanted, PATCH_COOKIE, cookie);
  if (const auto prepare = traits_of(attachment.backend).prepare) prepare(wanted, attachment);
}

struct state& Engine::state() const {
  return bpf_->bss->state;
}

std::span<const drop_counts> Engine::drops() const {
  return bpf_->bss->drop_counts;
}

std::span<const span_tally> Engine::span_tallies() const {
  return bpf_->bss->span_tallies;
}

std::shared_ptr<__u64> Engine::container_numbers() const {
  return {bpf_, bpf_->bss->container_numbers};
}

std::span<__u64> Engine::recent_rows() const {
  return bpf_->bss->recent_rows;
}

const off_cpu& Engine::present_blame() const {
  return bpf_->bss->present_blame;
}

void Engine::run(Program member, std::span<const uint64_t> arguments, const char* failure) const {
  bpf_test_run_opts options{.sz = sizeof options,
                            .ctx_in = arguments.data(),
                            .ctx_size_in = static_cast<__u32>(arguments.size_bytes())};
  if (bpf_prog_test_run_opts(bpf_program__fd(program(member)), &options) != 0)
    throw os_error(failure);
}

void Engine::for_each_value(Map map, size_t value_size, size_t count,
                            const std::function<void(const std::byte*)>& visit) const {
  const auto kept = kept_mapped_.find(map_fd(map));
  if (kept == kept_mapped_.end())
    return kernel::for_each_value(map_fd(map), value_size, count, visit);
  for (size_t i = 0; i < count; ++i) visit(kept->second.as<std::byte>() + i * value_size);
}

int Engine::map_fd(Map map) const {
  return bpf_map__fd(Maps{bpf_->maps}.*map);
}

bpf_program* Engine::program(Program member) const {
  return Programs{bpf_->progs}.*member;
}

}  // namespace readlat::trace
