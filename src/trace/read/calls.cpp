#include "trace/read/calls.h"

#include <array>
#include <utility>

#include "base/bytes.h"
#include "base/process.h"
#include "model/explain/idle.h"
#include "model/explain/wait_site.h"
#include "trace/read/in_flight.h"
#include "trace/read/orphans.h"
#include "trace/read/slots.h"

namespace readlat::trace {
namespace {

model::Split split_of(const __u64* parts) {
  static_assert(model::kActivities == ACTIVITY_COUNT);
  model::Split split{};
  std::copy_n(parts, split.size(), split.begin());
  return split;
}

/// What is known of a call that has not returned.
call_record record_of(const Slot& slot, const frame& call, uint64_t start_ns, uint64_t now_ns) {
  call_record record{.site = call.site,
                     .start_ns = start_ns,
                     .task = slot.header.task,
                     .io = slot.part<io>(call, FILE_IO)};
  if (slot.settings.value_count > 0) {
    const auto& own = slot.part<values>(call, VALUES);
    for (unsigned i = 0; i < slot.settings.value_count; ++i)
      record.values.words[i] = (own.pending >> i & 1) == 0 ? own.words[i] : NO_VALUE;
  }
  record.ns = now_ns - std::min<uint64_t>(now_ns, record.start_ns);
  const auto& times = slot.part<thread_times>(EXPLAIN);
  std::ranges::copy(slot.part<frame_times>(call, EXPLAIN).away_ns, record.split + IN_RUNQUEUE);
  if (const uint64_t since_ns = times.off_since_ns;
      since_ns != 0 && times.off_activity < ACTIVITY_COUNT) {
    // Once woken, it is waiting for a CPU.
    const bool woken = times.off_activity != IN_RUNQUEUE && times.woken_at_ns > since_ns;
    const uint64_t ready_ns = woken ? std::min<uint64_t>(times.woken_at_ns, now_ns) : now_ns;
    record.split[times.off_activity] += ready_ns - std::min(ready_ns, since_ns);
    record.split[IN_RUNQUEUE] += now_ns - ready_ns;
    record.longest_wait = {.stack = times.wait.stack,
                           .object = times.wait.object,
                           .object_kind = times.wait.object_kind,
                           .activity = static_cast<__u16>(times.off_activity)};
    if (woken) record.longest_wait = {.activity = IN_RUNQUEUE};
    if (times.wait.actor.kind == ACTOR_GO && slot.part<goroutine>(GOROUTINES).thread == 0)
      record.longest_wait.actor.kind = ACTOR_GO;
  }
  __u64 left = record.ns;
  for (int part = ACTIVITY_COUNT - 1; part > ON_CPU; --part)
    left -= record.split[part] = std::min(record.split[part], left);
  record.split[ON_CPU] = left;
  return record;
}

void describe_io(const io& transfer, FileNames& files, model::Call& call) {
  call.file = files.file(transfer.file);
  if (!call.file) call.file = files.device(transfer.disk);
  call.filetype = file_type_name(transfer.file_type);
  const bool seekable =
      call.filetype != "pipe" && call.filetype != "socket" && call.filetype != "tty";
  if (transfer.offset != IO_UNKNOWN && seekable) call.offset = transfer.offset;
  if (transfer.size != IO_UNKNOWN) call.size = transfer.size;
}

/// Nothing if the result is no number, or an unsigned one that a report's would show as negative.
std::optional<int64_t> user_result(int64_t word, const ResultShape& shape) {
  if (shape.bits == 0 || (shape.bits == 64 && !shape.is_signed && word < 0)) return std::nullopt;
  const unsigned spare = 64 - shape.bits;
  const uint64_t shifted = static_cast<uint64_t>(word) << spare;
  return shape.is_signed ? static_cast<int64_t>(shifted) >> spare
                         : static_cast<int64_t>(shifted >> spare);
}

}  // namespace

CallReader::CallReader(const LoadedRun& run) : run_(run) {
  run_.names.values().wait_with([this] { receive(); });
  // Now, since the ring would fill up while it is read.
  if (run_.plan.follows_waits()) stacks_.kernel().table();
  if (run_.plan.follows_waits() || run_.plan.has_delays())
    waits_.emplace(run_.engine, run_.plan, run_.names, stacks_, cgroups_);
  if (waits_ && run_.plan.has_delays()) delays_.emplace(run_, *waits_, stacks_, cgroups_);
  if (run_.plan.has(EXPLAIN)) {
    inspections_.emplace(run_, stacks_, cgroups_, [this](const call_record& record) {
      model::Call call;
      add_result(record, call);
      return call;
    });
    run_.names.name_locks_with([this](uint64_t object) {
      receive();
      return waits_->lock_name(object);
    });
  }
  if (!sends_events(run_.plan)) return;
  ring_.reset(ring_buffer__new(run_.engine.map_fd(&Maps::events), on_event, this, nullptr));
  if (!ring_) throw os_error("cannot read the kernel's events");
}

int CallReader::fd() const {
  return ring_ ? run_.engine.map_fd(&Maps::events) : -1;
}

/// It only copies: an exception may not pass through libbpf. A batch ends, however fast they come.
int CallReader::on_event(void* reader, void* data, size_t size) {
  auto& self = *static_cast<CallReader*>(reader);
  if (*static_cast<const uint32_t*>(data) == EVENT_CALL) {
    self.ended_.push_back(*static_cast<const call_record*>(data));
  } else {
    self.event_bytes_ += self.events_.emplace_back(static_cast<const char*>(data), size).size();
  }
  // More than the ring holds, so that a batch has all that was there when it began.
  constexpr size_t kBatch = 65536, kBatchBytes = 8 << 20;
  return self.ended_.size() < kBatch && self.event_bytes_ < kBatchBytes ? 0 : -EAGAIN;
}

void CallReader::take_in(std::string_view event) {
  const char* data = event.data();
  switch (load_unaligned<uint32_t>(data)) {
    case EVENT_STACK:
      return stacks_.add(event);
    case EVENT_CALL_STACK:
      return run_.names.values().stacks()->add(event);
    case EVENT_SAMPLE:
      return inspections_.value().add_sample(event);
    case EVENT_SPILLED_WAIT:
      return inspections_.value().add_wait(load_unaligned<spilled_wait>(data));
    case EVENT_INSPECTED:
      return inspections_.value().add_call(load_unaligned<inspected_call>(data));
    case EVENT_DELAY:
      return delays_.value().add(load_unaligned<delay_event>(data));
    case EVENT_EARLIER_RETURN:
      return delays_.value().add(load_unaligned<return_event>(data));
    case EVENT_CGROUP: {
      const auto cgroup = load_unaligned<cgroup_event>(data);
      cgroups_.name(cgroup.id, cgroup.object_kind == OBJECT_CPU_CGROUP);
      return;
    }
    default:
      ended_processes_.insert(load_unaligned<process_event>(data).process);
  }
}

void CallReader::receive() {
  if (!ring_) return;
  event_bytes_ = 0;
  ring_buffer__consume(ring_.get());
  for (const auto& event : std::exchange(events_, {})) take_in(event);
  if (delays_) delays_->end_batch(monotonic_now_ns());
  drop_orphans(run_.engine, std::exchange(ended_processes_, {}));
}

void CallReader::add_breakdowns(const RowIds& ids, model::LatencyReport& report) {
  if (waits_ && inspections_) read_cells(run_, ids, *waits_, *inspections_, report);
}

std::vector<SlowCall> CallReader::drain() {
  receive();
  std::vector<SlowCall> calls;
  for (const auto& record : std::exchange(ended_, {}))
    calls.push_back({describe_ended(record), record.start_ns});
  return calls;
}

model::Call CallReader::describe(const call_record& record) {
  const site& place = run_.plan.sites.at(record.site);
  model::Call call{.target = run_.plan.targets.at(place.target).label,
                   .start_us = time_of_day_us(record.start_ns),
                   .latency_ns = record.ns,
                   .comm = comm_of(record.task.comm, record.task.context),
                   .pid = run_.names.id(*record.task.pid, record.task.context),
                   .tid = run_.names.id(*record.task.tid, record.task.context)};
  if (run_.plan.has(FILE_IO)) describe_io(record.io, run_.names.files(), call);
  const auto& values = run_.plan.values.values;
  for (unsigned index = 0; index < values.size(); ++index) {
    if (!values[index].shown) continue;
    call.values.emplace_back(
        values[index].title,
        run_.names.values().name(index, place.target, record.values.words[index]));
  }
  if (waits_ && is_runq(place)) call.wait = waits_->describe(record.longest_wait);
  if (waits_ && inspections_ && runs_in_thread(place)) {
    call.split = split_of(record.split);
    if (record.longest_wait.activity != ON_CPU) call.wait = waits_->describe(record.longest_wait);
  }
  return call;
}

model::Call CallReader::describe_ended(const call_record& record) {
  model::Call call = describe(record);
  const site& place = run_.plan.sites.at(record.site);
  if (runs_in_thread(place))
    call.events = run_.counters.counts(record.counters.values, record.counters.failed_reads == 0);
  add_result(record, call);
  return call;
}

void CallReader::add_result(const call_record& record, model::Call& call) const {
  const site& place = run_.plan.sites.at(record.site);
  if (!run_.plan.has(RESULTS)) return;
  if (place.kind == SITE_USER) {
    const auto shape = run_.plan.user_results.find(record.site);
    call.result = user_result(
        record.result, shape == run_.plan.user_results.end() ? ResultShape() : shape->second);
  }
  if (place.result_size == 0) return;
  const int64_t result =
      place.result_size == 4 ? static_cast<int32_t>(record.result) : record.result;
  constexpr int64_t kMaxErrno = 4095;
  const bool failed = result < 0 && result >= -kMaxErrno;
  if (failed) call.error = errno_name(static_cast<int>(-result));
  // Any other negative result of the kernel's is an address, which is not for reports.
  if (failed || result >= 0 || place.result_size == 4) call.result = result;
}

void CallReader::add_slowest(model::LatencyReport& report) {
  const size_t wanted = run_.engine.layout().settings.slowest;
  if (wanted == 0) return;
  std::vector<call_record> records;
  kernel::for_each_value(
      run_.engine.map_fd(&Maps::slowest), sizeof(slowest_list),
      size_t{SLOWEST_LISTS} * SLOWEST_KINDS, [&](const std::byte* value) {
        for (const auto& record : reinterpret_cast<const slowest_list*>(value)->calls) {
          if (record.ns > 0) records.push_back(record);
        }
      });
  std::ranges::sort(records, std::greater(), &call_record::ns);
  bool has_idle = false;
  for (const auto& record : records) {
    if (report.slowest_not_idle.size() == wanted) break;
    const auto call = describe_ended(record);
    const bool idle = model::is_idle(call, model::IdleRule::kDrop);
    if (!idle) report.slowest_not_idle.push_back(call);
    if (report.slowest.size() == wanted) continue;
    report.slowest.push_back(call);
    has_idle = has_idle || idle;
  }
  if (!has_idle) report.slowest_not_idle.clear();
}

std::vector<model::Call> CallReader::running(uint64_t now_ns) {
  if (!run_.plan.has(EXPLAIN)) return {};
  std::vector<call_record> records;
  for_each_slot(run_.engine, [&](const Slot& slot) {
    slot.for_each_call([&](const frame& call, uint64_t start_ns) {
      if (!is_runq(run_.plan.sites.at(load(call.site))) && !slot.is_undecided(call, run_.plan))
        records.push_back(record_of(slot, call, start_ns, now_ns));
    });
  });
  std::ranges::sort(records, {}, &call_record::start_ns);
  // The oldest of each kind, so that idle calls do not crowd out one that is stuck.
  constexpr size_t kMax = 100;
  std::array<size_t, 2> taken{};
  std::vector<model::Call> calls;
  for (const auto& record : records) {
    auto call = describe(record);
    const bool idle = call.wait && model::is_idle(model::kind_of(*call.wait, call.filetype));
    if (taken.at(idle ? 1 : 0)++ < kMax) calls.push_back(std::move(call));
  }
  return calls;
}

}  // namespace readlat::trace
