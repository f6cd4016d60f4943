#include "sample/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "base/escape.h"
#include "base/file.h"
#include "base/strings.h"
#include "events/meaning.h"

namespace readlat::sample {
namespace {

/// Off the round numbers, so as not to fall in step with a program's timers.
constexpr uint64_t kDefaultFrequency = 999;
constexpr uint64_t kSecond = 1'000'000'000;
/// The kernel stretches any shorter period of a clock to this, and does not say so.
constexpr uint64_t kShortestClockPeriod = 10'000;
constexpr uint32_t kDefaultStackBytes = 16 * 1024;
/// Enough to find the caller of a leaf that has not set up a frame, as compilers like to do.
constexpr uint32_t kLeafStackBytes = 128;
/// No skid, but not the level 3, for which some processors have only one counter.
constexpr unsigned kUsualPrecision = 2;

using events::Opener;
using events::Precision;

/// Says how the plan departs from the options, or under --strict refuses to.
void depart(Plan& plan, const Options& options, const std::string& cause,
            const std::string& instead) {
  if (options.strict) throw Error(cause, fmt::format("Without --strict, readlat {}.", instead));
  plan.notices.push_back(fmt::format("{}, so readlat {}", cause, instead));
}

void choose_rate(Plan& plan, const Options& options) {
  auto& sampling = plan.sampling;
  const bool clock = events::is_clock(plan.attr());
  sampling.unit = clock ? "ns" : "";
  // So many misses mean nothing as so many nanoseconds.
  if (!clock || !sampling.substitute_for) sampling.period = options.period;
  if (sampling.period && plan.event.precision == Precision::kAlways) {
    sampling.period =
        std::max<uint64_t>(*sampling.period & ~uint64_t{15}, 16);  // IBS counts in sixteens.
  }
  if (sampling.period && clock && *sampling.period < kShortestClockPeriod) {
    throw usage_error(fmt::format("-c: the period of {} is in nanoseconds, and at least {}",
                                  plan.event.name, kShortestClockPeriod),
                      "Use -F for so many samples a second.");
  }
  // A tracepoint may fire rarely, and is most often wanted every time.
  if (!sampling.period && !options.frequency && !options.max_frequency &&
      plan.attr().type == PERF_TYPE_TRACEPOINT) {
    sampling.period = 1;
  }
  if (sampling.period) return;

  const uint64_t limit = std::min(max_sample_rate().value_or(kSecond),
                                  clock ? kSecond / kShortestClockPeriod : kSecond);
  sampling.frequency = options.max_frequency
                           ? limit
                           : std::min(options.frequency.value_or(kDefaultFrequency), limit);
  if (options.frequency > limit) {
    depart(
        plan, options,
        fmt::format("the kernel allows at most {} Hz (kernel.perf_event_max_sample_rate)", limit),
        "samples at that rate");
  }
  if (clock) sampling.period = kSecond / *sampling.frequency;
}

void complete(perf_event_attr& attr, const Plan& plan, const Options& options) {
  const auto& sampling = plan.sampling;
  // A virtual machine's addresses mean nothing in the process that runs it.
  if (!plan.event.modifiers.guest) attr.exclude_guest = 1;
  attr.read_format = events::kCountAndTimes;
  attr.disabled = 1;
  attr.use_clockid = 1;
  attr.clockid = CLOCK_MONOTONIC;
  attr.freq = sampling.frequency.has_value();
  attr.sample_period = sampling.frequency ? *sampling.frequency : *sampling.period;
  attr.sample_type = kSampleFields;
  // With a fixed period this field would make a software event yield a sample every time.
  if (attr.freq) attr.sample_type |= PERF_SAMPLE_PERIOD;
  if (attr.type == PERF_TYPE_TRACEPOINT) attr.sample_type |= PERF_SAMPLE_RAW;
  if (plan.keeps_only_misses || (!options.plugin.empty() && !plan.event.data_source_needs_group)) {
    attr.sample_type |= PERF_SAMPLE_DATA_SRC;
  }
  if (options.tasks.by_cgroup() || options.by_cgroup()) {
    attr.sample_type |= PERF_SAMPLE_CGROUP;
  }
  attr.exclude_callchain_kernel = attr.exclude_kernel;
  if (options.stack_bytes == 0U) return;
  const bool by_pointers = options.unwind == Unwind::kFramePointers;
  attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attr.sample_regs_user = register_mask(by_pointers);
  attr.sample_stack_user =
      options.stack_bytes.value_or(by_pointers ? kLeafStackBytes : kDefaultStackBytes);
}

events::Where trial_place(const Plan& plan, const events::Encoding& encoding,
                          const Options& options) {
  CpuList cpus = online_cpus();
  std::erase_if(cpus, [&encoding](int cpu) { return !encoding.covers(cpu); });
  return {.tid = options.tasks.by_id() && !plan.on_whole_cpus ? 0 : -1,
          .cpu = (cpus.empty() ? encoding.cpus : cpus).front()};
}

unsigned precision_to_try(const events::Event& event) {
  if (event.precision == Precision::kIgnored || event.precision == Precision::kAlways) return 0;
  if (event.modifiers.max_precision) return events::kMaxPrecision;
  if (event.modifiers.precision > 0) return event.modifiers.precision;
  return event.precision == Precision::kKnown ? kUsualPrecision : 0;
}

/// Lowers precise_ip until the event opens. IBS, which also takes AMD's precise cycles, cannot
/// leave out virtual machines, so each level is tried without that too.
events::Opened open_precisely(perf_event_attr& attr, const events::Event& event,
                              const events::Where& where, const Opener& open) {
  const bool exclude_guest = !event.modifiers.guest;
  for (attr.precise_ip = precision_to_try(event);; --attr.precise_ip) {
    attr.exclude_guest = exclude_guest;
    auto opened = open(attr, where);
    if (opened.error == EINVAL && exclude_guest && !event.modifiers.host) {
      attr.exclude_guest = 0;
      opened = open(attr, where);
    }
    if (opened.fd || attr.precise_ip == 0) return opened;
  }
}

/// 0, or the errno. It leaves the encoding as it opened.
int try_encoding(Plan& plan, events::Encoding& encoding, const Options& options,
                 const Opener& open) {
  auto& attr = encoding.attr;
  const auto where = trial_place(plan, encoding, options);
  auto opened = open_precisely(attr, plan.event, where, open);
  // open_event() falls back by itself, but new kernels also want the kernel's frames given up.
  if (opened.user_only || events::is_denied(opened.error)) {
    if (attr.exclude_user || attr.exclude_kernel || events::happens_in_kernel(attr) ||
        plan.event.precision == Precision::kAlways || options.strict) {
      return EACCES;
    }
    attr.exclude_kernel = attr.exclude_hv = attr.exclude_callchain_kernel = 1;
    opened = open_precisely(attr, plan.event, where, open);
    plan.sampling.user_only = true;
  }
  return opened.error;
}

void settle_precision(Plan& plan, const Options& options) {
  if (events::is_software(plan.attr())) return;
  const auto& event = plan.event;
  unsigned granted = events::kMaxPrecision;
  for (const auto& one : event.encodings)
    granted = std::min<unsigned>(granted, one.attr.precise_ip);
  // The kernel gives that level to the events that it passes on to IBS.
  if (event.precision == Precision::kAlways) granted = kUsualPrecision;
  plan.sampling.precision = granted;
  if (granted >= event.modifiers.precision) return;
  depart(
      plan, options,
      event.precision == Precision::kIgnored
          ? "this PMU's driver takes no notice of :p"
          : fmt::format("the PMU grants precise_ip {}, not {}", granted, event.modifiers.precision),
      "samples less precisely");
}

/// Only adaptive PEBS can record x86's vector registers, so asking for one tells it from the
/// others.
bool is_adaptive_pebs(const Plan& plan, const Options& options, const Opener& open) {
  constexpr uint64_t kFirstVectorRegister = uint64_t{3} << 32;
  auto attr = plan.attr();
  // Every hybrid processor has it, but the driver says so for only one kind of core.
  if (plan.event.reach != events::Reach::kAnyCpu) return attr.precise_ip > 0;
  attr.sample_type |= PERF_SAMPLE_REGS_INTR;
  attr.sample_regs_intr = kFirstVectorRegister;
  return attr.precise_ip > 0 &&
         open(attr, trial_place(plan, plan.event.encodings.front(), options)).fd;
}

void settle_moments(Plan& plan, const Options& options, const Opener& open) {
  if (plan.sampling.precision > 0U) {
    plan.moments = is_adaptive_pebs(plan, options, open) ? Moments::kEventRegisters
                                                         : Moments::kInterruptRegisters;
  }
  for (auto& encoding : plan.event.encodings) {
    auto& attr = encoding.attr;
    // A precise sample needs the chain's first entry, which is where the interrupt came.
    attr.exclude_callchain_user = options.unwind == Unwind::kDwarf && plan.moments == Moments::kOne;
    if (plan.moments != Moments::kEventRegisters) continue;
    // New kernels give the event's registers anyway, and old ones do once these are asked for.
    attr.sample_type |= PERF_SAMPLE_REGS_INTR;
    attr.sample_regs_intr = register_mask(true);
  }
}

int try_event(Plan& plan, const Options& options, const Opener& open) {
  plan.sampling.event = escape_name(plan.event.name);
  plan.sampling.unwind = kUnwindNames.at(static_cast<size_t>(options.unwind));
  choose_rate(plan, options);
  for (auto& encoding : plan.event.encodings) complete(encoding.attr, plan, options);
  for (auto& encoding : plan.event.encodings) {
    int error = try_encoding(plan, encoding, options, open);
    if (error == EINVAL && plan.event.precision == Precision::kAlways && options.tasks.by_id()) {
      plan.on_whole_cpus = true;  // IBS follows a task only from Linux 6.2.
      error = try_encoding(plan, encoding, options, open);
    }
    if (error != 0) return error;
  }
  settle_precision(plan, options);
  settle_moments(plan, options, open);
  return 0;
}

const char* mode_of(const perf_event_attr& attr) {
  return attr.exclude_kernel ? ":u" : attr.exclude_user ? ":k" : "";
}

/// Whether the event's samples have an address of data. Of a precise event that the user has
/// encoded, only the samples can tell.
bool gives_addresses(const events::Event& event) {
  const auto& attr = event.encodings.front().attr;
  if (events::is_software(attr)) return events::is_page_fault(attr);
  if (event.precision == Precision::kAlways) return event.encodings.front().pmu == "ibs_op";
  const bool generic = attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE;
  return !generic && precision_to_try(event) > 0;
}

Error no_addresses(const std::string& cause, const events::Catalogue& catalogue) {
  return Error(
      cause, catalogue.precise_load_event()
                 ? "Use -e cache-misses, which takes the processor's precise load event for it, or "
                   "-e page-faults."
                 : "Use -e page-faults, which shows the data that is touched for the first time.");
}

/// So that a kind of core that -C leaves out cannot fail the trial, or lower the precision.
void keep_chosen_kinds(events::Event& event, const CpuList& chosen) {
  if (chosen.empty()) return;
  std::erase_if(event.encodings, [&chosen](const events::Encoding& encoding) {
    return std::ranges::none_of(chosen, [&encoding](int cpu) { return encoding.covers(cpu); });
  });
  if (event.encodings.empty()) throw Error(event.name + " exists on none of the chosen CPUs");
}

/// The processor's precise load event stands in for cache-misses, which has no addresses anywhere.
Plan plan_with_addresses(const Plan& wanted, const Options& options,
                         const events::Catalogue& catalogue) {
  const auto& name = wanted.event.name;
  if (wanted.event.canonical != "cache-misses") {
    throw no_addresses(name + " gives no address of data, which --by data, page and cacheline need",
                       catalogue);
  }
  const auto loads = catalogue.precise_load_event();
  if (!loads) {
    throw no_addresses(
        "this machine has no precise load event (Intel's PEBS or AMD's IBS), so it cannot tell "
        "which data missed",
        catalogue);
  }
  Plan plan{.event = catalogue.resolve(*loads + mode_of(wanted.attr()))};
  if (wanted.event.reach == events::Reach::kSomeKindsOfCore) {
    keep_chosen_kinds(plan.event, wanted.event.encodings.front().cpus);
    plan.event.reach = wanted.event.reach;
  }
  plan.event.modifiers = wanted.event.modifiers;
  for (auto& encoding : plan.event.encodings) plan.event.modifiers.apply(encoding.attr);
  plan.sampling.substitute_for = escape_name(name);
  plan.keeps_only_misses = plan.event.precision == Precision::kAlways;
  depart(plan, options, name + " gives no addresses",
         fmt::format("samples {}: {}", *loads,
                     plan.keeps_only_misses
                         ? "any instruction, of which it keeps those that missed the L1 data cache"
                         : "the loads that took over 30 cycles"));
  return plan;
}

Plan substitute(const Plan& wanted, const Options& options, const events::Catalogue& catalogue) {
  Plan plan{.event = catalogue.resolve(fmt::format("cpu-clock{}", mode_of(wanted.attr())))};
  plan.sampling.substitute_for = wanted.sampling.event;
  depart(plan, options, fmt::format("this machine cannot sample {}", wanted.event.name),
         fmt::format("samples cpu-clock instead, which shows where the time goes{}",
                     options.period ? "; -c does not apply to it" : ""));
  return plan;
}

}  // namespace

std::optional<uint64_t> max_sample_rate() {
  return to_unsigned(read_setting("/proc/sys/kernel/perf_event_max_sample_rate").value_or(""));
}

Plan make_plan(Options options, const events::Catalogue& catalogue, const Opener& open) {
  Plan plan{.event = catalogue.resolve(options.event)};
  options.apply(plan.event.terms);
  if (options.stack_bytes == 0U) {
    if (options.unwind == Unwind::kDwarf) {
      throw usage_error("DWARF unwinding needs a copy of the stack, and the stack size is 0",
                        "Give a larger --stack-size, or use --unwind fp.");
    }
    options.unwind = Unwind::kFramePointers;
  }
  const Error only_counts(fmt::format("{} can be counted, but not sampled", plan.event.name),
                          "Count it with readlat stat.");
  if (plan.event.reach == events::Reach::kUncore) throw Error(only_counts);
  if (plan.attr().exclude_kernel && events::happens_in_kernel(plan.attr())) {
    throw usage_error(
        fmt::format("{} cannot be sampled: the event happens in the kernel", plan.event.name),
        "Leave out :u. The stacks have the user frames too.");
  }
  if (options.by_address() && !gives_addresses(plan.event))
    plan = plan_with_addresses(plan, options, catalogue);
  keep_chosen_kinds(plan.event, options.tasks.cpus);
  int error = try_event(plan, options, open);
  if (events::is_unsupported(error) && events::is_processor_event(plan.attr()) &&
      !options.by_address()) {
    plan = substitute(plan, options, catalogue);
    error = try_event(plan, options, open);
  }
  if (error == EINVAL && plan.event.precision == Precision::kAlways && *mode_of(plan.attr()) != 0) {
    throw Error("IBS cannot tell user mode from the kernel", "Leave out :u and :k.");
  }
  if (events::is_unsupported(error) && plan.attr().type >= PERF_TYPE_MAX &&
      plan.event.precision == Precision::kIgnored && plan.event.reach == events::Reach::kAnyCpu) {
    throw Error(only_counts);
  }
  if (error != 0) {
    throw events::explain_refusal(plan.event.name, plan.attr(),
                                  trial_place(plan, plan.event.encodings.front(), options), error);
  }
  plan.has_addresses = gives_addresses(plan.event) && plan.sampling.precision != 0U;
  if (options.by_address() && !plan.has_addresses) {
    throw Error(fmt::format("this machine cannot sample {} precisely, so it gives no addresses",
                            plan.event.name),
                "Use bare metal, or -e page-faults.");
  }
  plan.follows_data = options.by_address() || !options.plugin.empty();
  if (plan.sampling.user_only) plan.notices.push_back(events::user_only_notice());
  if (plan.event.reach == events::Reach::kSomeKindsOfCore) {
    plan.notices.push_back(
        fmt::format("{} is sampled only on {}", plan.event.name, plan.event.describe_cpus()));
  }
  if (const auto meaning = events::meaning_of(plan.event.canonical); !meaning.empty()) {
    plan.notices.push_back(fmt::format("{} means {}", plan.event.canonical, meaning));
  }
  return plan;
}

}  // namespace readlat::sample
