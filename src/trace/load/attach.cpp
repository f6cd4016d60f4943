#include "trace/load/attach.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <utility>

namespace readlat::trace {
namespace {

/// A new plan has to make every link again. With more than this many, that takes too long for the
/// sake of an optional target.
constexpr ptrdiff_t kMaxLinksToRedo = 64;

bool can_share_link(const Attachment& a, const Attachment& b) {
  return a.backend == b.backend && a.program == b.program && a.edge == b.edge && a.file == b.file &&
         a.pids == b.pids && !b.needs_own_link;
}

}  // namespace

Probes::Probes(const Plan& plan, Engine& engine, Progress progress)
    : plan_(plan), engine_(engine), progress_(std::move(progress)), copies_(plan, engine) {}

Probes::~Probes() {
  for (const size_t all = links_.size(); !links_.empty(); links_.pop_back())
    progress_("detaching", all - links_.size(), all);
}

bool Probes::attach(Refusals& refusals) {
  check_descriptors();
  engine_.selection().activate();  // First, so that a new task is listed before --runq sees it.
  link_all([](const BackendTraits& backend) { return !backend.in_processes; });
  const auto of_target = [](const Link& each) { return each.first->target.has_value(); };
  bool plan_again =
      !failures_.empty() && std::ranges::count_if(links_, of_target) <= kMaxLinksToRedo;
  for (const auto& [failed, code] : failures_) {
    refusals[{failed->backend, failed->name, failed->module}] =
        fmt::format("the kernel refuses to attach to {} ({})", failed->name, errno_name(code));
    plan_again = plan_again || !plan_.targets.at(*failed->target).optional;
  }
  if (plan_again) return false;
  leave_out_failures(false);
  return true;
}

void Probes::attach_in_processes(std::optional<pid_t> command) {
  command_ = command;
  link_all([](const BackendTraits& backend) { return backend.in_processes; });
  leave_out_failures(true);
}

/// Running out half way would mean a slow detach before the error.
void Probes::check_descriptors() const {
  constexpr size_t kForTheRest = 32;
  size_t needed = kForTheRest + copies_.count();
  for (const auto& attachment : plan_.attachments) {
    if (!attachment.target || traits_of(attachment.backend).shares_links) continue;
    needed += std::max<size_t>(attachment.pids.size(), 1);
  }
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) == 0 && needed > files.rlim_cur) {
    throw os_error(fmt::format("these probes need about {} descriptors", needed), EMFILE);
  }
}

void Probes::link_all(const std::function<bool(const BackendTraits&)>& wanted) {
  std::vector<Batch> batches;
  Batch all;
  for (const auto& attachment : plan_.attachments) {
    const auto& backend = traits_of(attachment.backend);
    if (!wanted(backend)) continue;
    all.push_back(&attachment);
    const auto shared = !backend.shares_links
                            ? batches.end()
                            : std::ranges::find_if(batches, [&](const Batch& batch) {
                                return can_share_link(*batch.front(), attachment);
                              });
    (shared == batches.end() ? batches.emplace_back() : *shared).push_back(&attachment);
  }
  const auto loading = copies_.load(all);
  for (size_t done = 0; done < batches.size(); ++done) {
    const Attachment& first = *batches[done].front();
    if (first.target) progress_("attaching", done, batches.size());
    if (first.pids.empty()) link_batch(batches[done], 0);
    for (const pid_t pid : first.pids)
      link_batch(batches[done], pid == Attachment::kCommand ? command_.value() : pid);
  }
}

/// The kernel refuses a link as a whole, so this tries the halves until it has the places at fault.
void Probes::link_batch(Batch batch, pid_t pid) {
  std::erase_if(batch, [this](const Attachment* each) {
    return each->target && left_out_.contains(*each->target);
  });
  const int code = batch.empty() ? 0 : link(batch, pid);
  if (code == 0 || (code == ESRCH && pid != 0)) return;  // A process that has ended makes no calls.
  if (code == EMFILE) throw os_error("cannot attach the probes", EMFILE);
  if (batch.size() == 1) return note_failure(*batch.front(), code);
  const auto middle = batch.begin() + std::ssize(batch) / 2;
  link_batch({batch.begin(), middle}, pid);
  link_batch({middle, batch.end()}, pid);
}

/// 0, or the errno.
int Probes::link(const Batch& batch, pid_t pid) {
  const Attachment& first = *batch.front();
  kernel::Places places;
  for (const auto* each : batch) {
    places.addresses.push_back(each->address);
    places.cookies.push_back(each->cookie.value_or(0));
    places.semaphores.push_back(each->semaphore);
    places.names.push_back(each->name.c_str());
  }
  auto made =
      traits_of(first.backend)
          .link({copies_.program_for(first), first, places, copies_.passes_cookie(first), pid});
  if (made && first.once) {
    syscall(SYS_getppid);
  } else if (made) {
    links_.push_back({std::move(made.fd), &first});
  }
  return made.error;
}

/// Throws unless the run can do without the attachment, or the planner can replace it.
void Probes::note_failure(const Attachment& attachment, int code) {
  const auto& backend = traits_of(attachment.backend);
  // A lack of privileges holds for every probe of the kind, so leaving one out would not help.
  if (const auto denial =
          backend.perf_probe != nullptr ? kernel::perf_denial(code) : std::nullopt) {
    throw Error(
        fmt::format("cannot set {} {}: {}", backend.perf_probe, attachment.name, denial->what()),
        denial->remedy());
  }
  if (!attachment.target) throw backend.refusal(attachment, "", code);
  const auto& target = plan_.targets.at(*attachment.target);
  if (!target.optional && !backend.has_fallback)
    throw backend.refusal(attachment, target.label.name, code);
  failures_.push_back({&attachment, code});
  left_out_.insert(*attachment.target);
}

/// Takes out the probes that a refused target did get. A shared link cannot lose one place, so the
/// shared links are made again.
void Probes::leave_out_failures(bool in_processes) {
  while (!failures_.empty()) {
    const bool any_shared = std::ranges::any_of(std::exchange(failures_, {}), [](auto& failure) {
      return traits_of(failure.attachment->backend).shares_links;
    });
    const auto redo = [&](const BackendTraits& backend) {
      return any_shared && backend.shares_links && backend.in_processes == in_processes;
    };
    std::erase_if(links_, [&](const Link& each) {
      const auto& target = each.first->target;
      return redo(traits_of(each.first->backend)) || (target && left_out_.contains(*target));
    });
    link_all(redo);
  }
}

Probes::Misses Probes::kernel_missed() {
  using enum Attachment::Skip;
  Misses misses{.all = 0};
  const auto add = [&misses](std::optional<uint64_t> count, Attachment::Skip skip) {
    misses.all = misses.all && count ? std::optional(*misses.all + *count) : std::nullopt;
    if (skip != kLosesCall) misses.unseen += count.value_or(0);
  };
  std::set<int> programs;
  uint64_t left_to_relays = 0;
  for (const auto& [fd, first] : links_) {
    if (first->skip == kHarmless) continue;
    if (traits_of(first->backend).counts_misses) add(kernel::kprobe_misses(fd.get()), first->skip);
    const int program = copies_.program_for(*first);
    if (!programs.insert(program).second) continue;
    const auto count = kernel::recursion_misses(program);
    if (first->skip == kFirstOfRelay) {
      left_to_relays += count.value_or(0);
    } else {
      add(count, first->skip);
    }
  }
  // An event that is between two copies just now seems lost, and a count may not fall again.
  const uint64_t rescued = std::atomic_ref(engine_.state().relay_rescues).load();
  lost_by_relays_ = std::max(lost_by_relays_, left_to_relays - std::min(left_to_relays, rescued));
  add(lost_by_relays_, kHidesCall);
  return misses;
}

}  // namespace readlat::trace
