#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "abi/sample.h"
#include "symbols/frame_rule.h"
#include "symbols/mapping.h"

/// The records that the kernel writes to a ring, as perf_event_open(2) lays them out.
namespace readlat::sample {

/// The bytes of one record, with its header. They are aligned to 8 bytes.
using Record = std::span<const uint8_t>;

/// What every sample has. It may also have a period, raw data, registers, a copy of the stack, a
/// data source and a cgroup.
constexpr uint64_t kSampleFields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                   PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                                   PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN;

/// For sample_regs_user: those that a walk by frame pointers needs, or all general ones.
uint64_t register_mask(bool few);

perf_event_header header_of(Record record);

/// The timestamp by which records are sorted; 0 for a record whose order does not matter.
uint64_t time_of(Record record);

/// A precise sample has two moments. Its ip is the event's, while its chain and its copy of the
/// stack are from the interrupt that came some instructions later, perhaps in another function.
enum class Moments {
  /// It is not precise.
  kOne,
  /// The registers are the interrupt's, but for the pc: IBS, and PEBS before Ice Lake.
  kInterruptRegisters,
  /// All the registers are the event's: adaptive PEBS.
  kEventRegisters,
};

/// Its views live as long as the record.
struct RawSample {
  uint16_t misc = 0;
  uint64_t ip = 0;
  pid_t pid = 0;
  pid_t tid = 0;
  /// CLOCK_MONOTONIC.
  uint64_t time = 0;
  /// The address of the data, for an event that has one.
  uint64_t address = 0;
  /// The ids of the event that readlat opened, and of the copy that the task inherited.
  uint64_t id = 0;
  uint64_t stream_id = 0;
  uint32_t cpu = 0;
  uint64_t period = 0;
  /// With its PERF_CONTEXT_ markers.
  std::span<const uint64_t> chain;
  std::span<const uint8_t> raw;
  /// Nothing for a kernel thread or a 32-bit process, or if no stack is copied.
  std::optional<symbols::Registers> registers;
  /// The user pc, in a 32-bit process too.
  std::optional<uint64_t> user_ip;
  symbols::StackCopy stack;
  uint64_t data_source = 0;
  /// The cgroup's id in the perf_event controller, and its v2 id, which the BPF program reports.
  uint64_t cgroup = 0;
  std::optional<uint64_t> noted_cgroup;

  uint8_t mode() const { return misc & PERF_RECORD_MISC_CPUMODE_MASK; }
  bool in_kernel() const { return mode() == PERF_RECORD_MISC_KERNEL; }
  /// Whether the sample is from a guest or a hypervisor, whose addresses are not the task's.
  bool is_foreign() const { return !in_kernel() && mode() != PERF_RECORD_MISC_USER; }

  /// The part of the chain after a PERF_CONTEXT_ marker.
  std::span<const uint64_t> chain_in(uint64_t context) const;
};

RawSample parse_sample(Record record, const perf_event_attr& attr);

/// The BPF program's notes come as samples too. Nothing if this record is not one.
std::optional<cgroup_note> parse_note(Record record);

struct MapRecord {
  pid_t pid;
  pid_t tid;
  symbols::Mapping mapping;
};
MapRecord parse_map(Record record);

struct NameRecord {
  pid_t pid;
  pid_t tid;
  std::string_view comm;
  bool exec;
};
NameRecord parse_name(Record record);

/// Of a fork or an exit.
struct TaskRecord {
  pid_t pid;
  pid_t parent_pid;
  pid_t tid;
  pid_t parent_tid;
  uint64_t time;
};
TaskRecord parse_task(Record record);

struct ThrottleRecord {
  uint64_t time;
  uint64_t id;
  uint64_t stream_id;
};
ThrottleRecord parse_throttle(Record record);

/// How many records the kernel had no room for.
uint64_t parse_lost(Record record);

/// How many samples the PMU could not deliver.
uint64_t parse_lost_samples(Record record);

}  // namespace readlat::sample
