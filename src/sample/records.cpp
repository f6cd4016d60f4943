#include "sample/records.h"

#include <asm/perf_regs.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/bytes.h"
#include "base/error.h"

namespace readlat::sample {
namespace {

using symbols::Registers;

#if defined(__x86_64__)
/// perf's number for each register, in DWARF's order.
constexpr std::array<unsigned, 16> kPerfNumbers{
    PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,
    PERF_REG_X86_SI,  PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,
    PERF_REG_X86_R8,  PERF_REG_X86_R9,  PERF_REG_X86_R10, PERF_REG_X86_R11,
    PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14, PERF_REG_X86_R15};
constexpr unsigned kPerfPc = PERF_REG_X86_IP;
#else
constexpr auto kPerfNumbers = [] {
  std::array<unsigned, Registers::kCount> numbers{};
  for (unsigned i = 0; i < numbers.size(); ++i) numbers[i] = i;
  return numbers;
}();
constexpr unsigned kPerfPc = PERF_REG_ARM64_PC;
#endif

/// Takes a record's fields one after another.
class Fields {
 public:
  explicit Fields(Record record) : rest_(record) { take<perf_event_header>(); }

  template <class T>
  std::span<const T> take(uint64_t count) {
    if (count > rest_.size() / sizeof(T))
      throw Error("the kernel wrote a record that is cut short");
    const std::span values(reinterpret_cast<const T*>(rest_.data()), count);
    rest_ = rest_.subspan(values.size_bytes());
    return values;
  }

  template <class T = uint64_t>
  T take() {
    return load_unaligned<T>(take<uint8_t>(sizeof(T)));
  }

  std::string_view text() const {
    const auto* start = reinterpret_cast<const char*>(rest_.data());
    return {start, strnlen(start, rest_.size())};
  }

 private:
  Record rest_;
};

void take_registers(Fields& fields, uint64_t mask, RawSample& sample) {
  const uint64_t abi = fields.take();
  if (abi == PERF_SAMPLE_REGS_ABI_NONE) return;
  const auto values = fields.take<uint64_t>(std::popcount(mask));
  const auto value = [&](unsigned bit) {
    return values[std::popcount(mask & ((1ULL << bit) - 1))];
  };
  sample.user_ip = value(kPerfPc);
  if (abi != PERF_SAMPLE_REGS_ABI_64) return;
  Registers& registers = sample.registers.emplace();
  registers.pc = value(kPerfPc);
  for (unsigned i = 0; i < kPerfNumbers.size(); ++i) {
    if ((mask >> kPerfNumbers[i] & 1) != 0) registers.set(i, value(kPerfNumbers[i]));
  }
  sample.stack.address = registers.get(Registers::kStackPointer).value_or(0);
}

}  // namespace

uint64_t register_mask(bool few) {
  uint64_t mask = 1ULL << kPerfPc;
  for (unsigned i = 0; i < kPerfNumbers.size(); ++i) {
    const bool needed = i == Registers::kFramePointer || i == Registers::kStackPointer ||
                        i == Registers::kReturnAddress;
    if (needed || !few) mask |= 1ULL << kPerfNumbers[i];
  }
  return mask;
}

perf_event_header header_of(Record record) {
  return load_unaligned<perf_event_header>(record);
}

uint64_t time_of(Record record) {
  constexpr size_t kTimeInSample = sizeof(perf_event_header) + 2 * sizeof(uint64_t);
  switch (header_of(record).type) {
    case PERF_RECORD_SAMPLE:
      return parse_note(record) ? 0 : load_unaligned<uint64_t>(record, kTimeInSample);
    case PERF_RECORD_MMAP2:
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:  // sample_id_all ends these with the time.
      return load_unaligned<uint64_t>(record.last(sizeof(uint64_t)));
    default:
      return 0;
  }
}

std::span<const uint64_t> RawSample::chain_in(uint64_t context) const {
  const auto marker = std::ranges::find(chain, context);
  if (marker == chain.end()) return {};
  const auto is_marker = [](uint64_t entry) { return entry >= uint64_t{PERF_CONTEXT_MAX}; };
  return {marker + 1, std::find_if(marker + 1, chain.end(), is_marker)};
}

RawSample parse_sample(Record record, const perf_event_attr& attr) {
  Fields fields(record);
  RawSample sample{.misc = header_of(record).misc,
                   .ip = fields.take(),
                   .pid = fields.take<pid_t>(),
                   .tid = fields.take<pid_t>(),
                   .time = fields.take(),
                   .address = fields.take(),
                   .id = fields.take(),
                   .stream_id = fields.take(),
                   .cpu = fields.take<uint32_t>(2).front()};
  sample.period = (attr.sample_type & PERF_SAMPLE_PERIOD) != 0 ? fields.take() : attr.sample_period;
  sample.chain = fields.take<uint64_t>(fields.take());
  if ((attr.sample_type & PERF_SAMPLE_RAW) != 0) {
    sample.raw = fields.take<uint8_t>(fields.take<uint32_t>());
  }
  if ((attr.sample_type & PERF_SAMPLE_STACK_USER) != 0) {
    take_registers(fields, attr.sample_regs_user, sample);
    if (const auto room = fields.take<uint8_t>(fields.take()); !room.empty()) {
      sample.stack.bytes = room.first(std::min<uint64_t>(fields.take(), room.size()));
    }
  } else if (const auto user = sample.chain_in(PERF_CONTEXT_USER); !user.empty()) {
    sample.user_ip = user.front();
  }
  if ((attr.sample_type & PERF_SAMPLE_DATA_SRC) != 0) sample.data_source = fields.take();
  if ((attr.sample_type & PERF_SAMPLE_REGS_INTR) != 0 &&
      fields.take() != PERF_SAMPLE_REGS_ABI_NONE) {
    fields.take<uint64_t>(std::popcount(attr.sample_regs_intr));
  }
  if ((attr.sample_type & PERF_SAMPLE_CGROUP) != 0) sample.cgroup = fields.take();
  return sample;
}

std::optional<cgroup_note> parse_note(Record record) {
  // With its length and its padding. No real sample is so short.
  constexpr size_t kNoteSize = sizeof(perf_event_header) + sizeof(cgroup_note) + 8;
  if (header_of(record).type != PERF_RECORD_SAMPLE || record.size() != kNoteSize)
    return std::nullopt;
  Fields fields(record);
  fields.take<uint32_t>();
  return fields.take<cgroup_note>();
}

MapRecord parse_map(Record record) {
  Fields fields(record);
  MapRecord map{.pid = fields.take<pid_t>(), .tid = fields.take<pid_t>()};
  map.mapping.start = fields.take();
  map.mapping.end = map.mapping.start + fields.take();
  map.mapping.offset = fields.take();
  const auto device = fields.take<uint32_t>(2);
  map.mapping.device = makedev(device[0], device[1]);
  map.mapping.inode = fields.take();
  fields.take();  // The inode's generation.
  const auto protection = fields.take<uint32_t>();
  map.mapping.executable = (protection & PROT_EXEC) != 0;
  map.mapping.accessible = protection != PROT_NONE;
  map.mapping.shared = (fields.take<uint32_t>() & MAP_SHARED) != 0;
  map.mapping.path = fields.text();
  return map;
}

NameRecord parse_name(Record record) {
  Fields fields(record);
  return {fields.take<pid_t>(), fields.take<pid_t>(), fields.text(),
          (header_of(record).misc & PERF_RECORD_MISC_COMM_EXEC) != 0};
}

TaskRecord parse_task(Record record) {
  return Fields(record).take<TaskRecord>();
}

ThrottleRecord parse_throttle(Record record) {
  return Fields(record).take<ThrottleRecord>();
}

uint64_t parse_lost(Record record) {
  return Fields(record).take<uint64_t>(2).back();
}

uint64_t parse_lost_samples(Record record) {
  return Fields(record).take();
}

}  // namespace readlat::sample
