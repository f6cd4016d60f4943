#include "trace/read/mapping_log.h"

#include <sys/sysmacros.h>

#include <atomic>

#include "base/bytes.h"
#include "base/cpus.h"
#include "events/open.h"

namespace readlat::trace {
namespace {

constexpr size_t kLogBytes = 256 << 10;

struct MmapRecord {
  perf_event_header header;
  uint32_t pid, tid;
  uint64_t address, length, offset;
  uint32_t major, minor;
  uint64_t inode, generation;
  uint32_t protection, flags;
};

/// The start of the record of a fork, or of a new name, in which the second id is a thread's.
struct TaskRecord {
  perf_event_header header;
  uint32_t pid, parent;
};

}  // namespace

void MappingLog::follow(pid_t pid) {
  auto attr = events::make_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
  attr.sample_type = PERF_SAMPLE_TIME;
  attr.disabled = 0;
  attr.inherit = pid != -1;
  attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
  attr.sample_id_all = attr.write_backward = attr.use_clockid = 1;
  attr.clockid = CLOCK_MONOTONIC;
  for (const int cpu : online_cpus()) {
    Fd event = events::open_event(attr, {.tid = pid, .cpu = cpu}).fd;
    auto pages = map_pages(getpagesize() + kLogBytes, PROT_READ, MAP_SHARED, event.get());
    if (pages) rings_.push_back({std::move(event), std::move(pages)});
  }
}

void MappingLog::remember(pid_t pid) {
  remembered_[pid] = symbols::read_mappings(pid);
}

/// The head counts down from 0, and the newest record is at the head.
void MappingLog::read_ring(Ring& ring) {
  auto* control = reinterpret_cast<perf_event_mmap_page*>(ring.pages.get());
  const auto head_now = [control] {
    return std::atomic_ref(control->data_head).load(std::memory_order_acquire);
  };
  const uint64_t head = head_now();
  const size_t fresh = std::min<uint64_t>(std::exchange(ring.head, head) - head, kLogBytes);
  const std::string_view data(ring.pages.get() + getpagesize(), kLogBytes);
  std::string bytes(data.substr(head % kLogBytes, fresh));
  bytes += data.substr(0, fresh - bytes.size());
  // The oldest may have been written over meanwhile, or be so now.
  const uint64_t overwritten = std::min<uint64_t>(head - head_now() + 2 * PATH_MAX, kLogBytes);
  std::string_view rest = std::string_view(bytes).substr(0, kLogBytes - overwritten);
  while (rest.size() >= sizeof(TaskRecord)) {
    const size_t size = load_unaligned<perf_event_header>(rest).size;
    if (size < sizeof(TaskRecord) || size > rest.size()) break;
    add_record(rest.substr(0, size));
    rest.remove_prefix(size);
  }
}

void MappingLog::add_record(std::string_view record) {
  const auto [header, pid, parent] = load_unaligned<TaskRecord>(record);
  const std::pair place(static_cast<pid_t>(pid),
                        load_unaligned<uint64_t>(record, record.size() - sizeof(uint64_t)));
  if (header.type == PERF_RECORD_FORK && pid != parent)
    changes_.emplace(place, Change{Change::Kind::kFork, static_cast<pid_t>(parent)});
  if (header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0)
    changes_.emplace(place, Change{Change::Kind::kExec});
  if (header.type != PERF_RECORD_MMAP2 || record.size() < sizeof(MmapRecord)) return;
  const auto raw = load_unaligned<MmapRecord>(record);
  const auto name = record.substr(sizeof raw);
  changes_.emplace(place,
                   Change{.kind = Change::Kind::kMapping,
                          .mapping = {.start = raw.address,
                                      .end = raw.address + raw.length,
                                      .offset = raw.offset,
                                      .device = makedev(raw.major, raw.minor),
                                      .inode = raw.inode,
                                      .path = std::string(name.substr(0, name.find('\0')))}});
}

void MappingLog::update() {
  for (Ring& ring : rings_) read_ring(ring);
}

bool MappingLog::maps_between(pid_t pid, uint64_t from_ns, uint64_t to_ns) const {
  return from_ns < to_ns &&
         changes_.upper_bound({pid, from_ns}) != changes_.upper_bound({pid, to_ns});
}

bool MappingLog::executes_after(pid_t pid, uint64_t time_ns) const {
  // A later fork means that the id is another process's.
  return std::any_of(changes_.upper_bound({pid, time_ns}), changes_.upper_bound({pid, UINT64_MAX}),
                     [](const auto& entry) { return entry.second.kind != Change::Kind::kMapping; });
}

std::vector<symbols::Mapping> MappingLog::mappings_at(pid_t pid, uint64_t time_ns) {
  constexpr size_t kMaxChanges = 100'000;
  constexpr uint64_t kRecentNs = 1'000'000'000;
  if (changes_.size() > kMaxChanges)
    std::erase_if(changes_,
                  [&](const auto& entry) { return entry.first.second + kRecentNs < time_ns; });
  auto mappings = symbols::read_mappings(pid);
  update();
  if (executes_after(pid, time_ns)) mappings.clear();
  if (!mappings.empty() && !maps_between(pid, time_ns, UINT64_MAX)) return mappings;

  const auto first = changes_.lower_bound({pid, 0});
  const auto last = changes_.upper_bound({pid, time_ns});
  const auto start =
      std::find_if(std::reverse_iterator(last), std::reverse_iterator(first),
                   [](const auto& entry) { return entry.second.kind != Change::Kind::kMapping; });
  std::vector<symbols::Mapping> later;
  for (auto at = start.base(); at != last; ++at) later.push_back(at->second.mapping);
  // Without a start, the log can only add to what /proc has, or had.
  if (start.base() != first) mappings.clear();
  if (start.base() == first && mappings.empty()) {
    if (const auto known = remembered_.find(pid); known != remembered_.end())
      mappings = known->second;
  } else if (start.base() != first && start->second.kind == Change::Kind::kFork) {
    mappings = mappings_at(start->second.parent, start->first.second - 1);
  }
  mappings.insert(mappings.end(), later.begin(), later.end());
  return mappings;
}

}  // namespace readlat::trace
