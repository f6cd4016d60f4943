#include "symbols/go_table.h"

#include <algorithm>
#include <array>
#include <bit>
#include <unordered_map>

#include "base/bytes.h"
#include "base/error.h"

namespace readlat::symbols {
namespace {

struct GoHeader {
  GoMagic magic;
  uint16_t padding;
  uint8_t instruction_unit;
  uint8_t pointer_size;
  uint64_t functions;
  uint64_t files;
  uint64_t text;
  /// Where the names, the compilation units, the files, the values and the records start.
  std::array<uint64_t, 5> parts;
};

/// The 32-bit words of a function's record.
enum GoRecordWord : size_t {
  kRecordEntry = 0,
  kRecordName = 1,
  kRecordArguments = 2,
  kRecordFrameSizes = 4,
  kRecordFiles = 5,
  kRecordLines = 6,
  kRecordTableCount = 7,
  kRecordUnit = 8,
};

constexpr uint32_t kGoTopFrame = 1, kGoWritesStackPointer = 2, kGoAssembly = 4;
/// The numbers of a record's further tables of values, and of its data.
constexpr uint32_t kGoPreemptionTable = 0, kGoInlineTable = 2, kGoInlineData = 3,
                   kGoParameterData = 5;

Error damaged_go_table() {
  return Error("it is damaged");
}

uint32_t word_in(std::span<const uint8_t> bytes, uint64_t offset, uint32_t otherwise = 0) {
  return offset + sizeof(uint32_t) <= bytes.size() ? load_unaligned<uint32_t>(bytes, offset)
                                                   : otherwise;
}

bool starts_text(std::span<const uint8_t> texts, uint64_t offset) {
  return offset < texts.size() && texts[offset] != 0 && (offset == 0 || texts[offset - 1] == 0);
}

/// Empty unless one of the texts starts at `offset`.
std::string_view text_in(std::span<const uint8_t> texts, uint64_t offset) {
  if (!starts_text(texts, offset)) return {};
  const std::string_view rest(reinterpret_cast<const char*>(&texts[offset]), texts.size() - offset);
  return rest.substr(0, rest.find('\0'));
}

/// Takes a number of seven bits to a byte off the front.
std::optional<uint32_t> take_varint(std::span<const uint8_t>& bytes) {
  uint32_t number = 0;
  for (unsigned shift = 0; shift < 32 && !bytes.empty(); shift += 7) {
    const uint8_t byte = bytes.front();
    bytes = bytes.subspan(1);
    number |= (byte & 0x7fU) << shift;
    if (byte < 0x80) return number;
  }
  return std::nullopt;
}

/// The list has an offset and a size for each scalar, and marks in between.
std::optional<GoParameters> parse_go_parameters(std::span<const uint8_t> bytes, uint64_t room) {
  constexpr uint8_t kEnd = 0xff, kOpen = 0xfe, kClose = 0xfd, kMore = 0xfc, kTooFar = 0xfb;
  GoParameters parameters;
  int depth = 0;
  for (size_t at = 0; at < bytes.size() && depth >= 0; ++at) {
    const uint8_t byte = bytes[at];
    parameters.complete = byte == kEnd;
    if (byte == kEnd || byte == kMore || byte == kTooFar) return parameters;
    if (depth == 0) parameters.scalars.emplace_back();
    if (byte == kOpen || byte == kClose) {
      depth += byte == kOpen ? 1 : -1;
      continue;
    }
    const uint8_t size = ++at < bytes.size() ? bytes[at] : 0;
    if (!std::has_single_bit(size) || uint64_t{byte} + size > room) break;
    parameters.scalars.back().push_back({byte, size});
  }
  return std::nullopt;
}

bool is_all_code(const ElfImage& image, uint64_t start, uint64_t end) {
  return std::ranges::any_of(image.segments(), [&](const ElfImage::Segment& segment) {
    return segment.executable && start >= segment.address && start <= end &&
           end - segment.address <= segment.size;
  });
}

}  // namespace

GoTable::GoTable(const ElfImage& image) : image_(image) {
  const GoModule module = find_go_module(image);
  bytes_ = image.read(module.table, module.table_size);
  if (bytes_.size() != module.table_size || !is_all_code(image, module.text, module.text_end))
    throw damaged_go_table();
  read_header();
  read_functions(module);
  find_data_base(module);
}

void GoTable::read_header() {
  if (bytes_.size() < sizeof(GoHeader)) throw damaged_go_table();
  const auto header = load_unaligned<GoHeader>(bytes_);
  const auto& parts = header.parts;
  magic_ = header.magic;
  instruction_unit_ = image_.machine() == EM_X86_64 ? 1 : 4;
  if (header.instruction_unit != instruction_unit_ || header.pointer_size != sizeof(uint64_t) ||
      !std::ranges::is_sorted(parts) || parts.back() > bytes_.size()) {
    throw damaged_go_table();
  }
  const auto part = [&](size_t index) {
    const uint64_t end = index + 1 < parts.size() ? parts.at(index + 1) : bytes_.size();
    return Bytes(bytes_).subspan(parts.at(index), end - parts.at(index));
  };
  names_ = part(0);
  units_ = part(1);
  files_ = part(2);
  values_ = part(3);
  records_ = part(4);
  count_ = header.functions;
}

/// The records start with an index: for each function its address and its record's offset, and
/// then the address at which the last one ends.
void GoTable::read_functions(const GoModule& module) {
  constexpr size_t kPair = 2 * sizeof(uint32_t);
  if (count_ >= records_.size() / kPair) throw damaged_go_table();
  // A linker can part the code of a huge program, and its functions are then not where this says.
  if (module.text + word_in(records_, count_ * kPair) != module.text_end)
    throw Error("it is damaged, or the program's code is in several parts");
  // Each function has a name of its own, so they cannot add up to more.
  size_t name_bytes = 0;
  uint8_t wrapper_kind = 0;
  for (size_t i = 0; i < count_; ++i) {
    const uint32_t entry = word_in(records_, i * kPair);
    GoFunction function{.address = module.text + entry,
                        .end = module.text + word_in(records_, (i + 1) * kPair),
                        .record = word_in(records_, i * kPair + sizeof entry)};
    function.name = text_in(names_, word(function, kRecordName));
    name_bytes += function.name.size();
    if (function.end < function.address || word(function, kRecordEntry) != entry ||
        name_bytes > names_.size()) {
      throw damaged_go_table();
    }
    if (function.name.empty() || function.end == function.address ||
        word(function, kRecordFrameSizes) == 0) {
      continue;
    }
    const uint32_t flags = word(function, flags_index());
    function.arguments_size = word(function, kRecordArguments);
    function.is_outermost = (flags >> 8 & kGoTopFrame) != 0;
    function.switches_stacks = (flags >> 8 & kGoWritesStackPointer) != 0;
    function.is_assembly = (flags >> 8 & kGoAssembly) != 0;
    wrapper_kind = std::max(wrapper_kind, static_cast<uint8_t>(flags));
    functions_.push_back(function);
  }
  if (functions_.empty()) throw damaged_go_table();
  // The kinds of function are numbered anew in each release. That of wrappers is always the last,
  // and the runtime itself has some.
  for (GoFunction& function : functions_) {
    function.is_wrapper =
        wrapper_kind != 0 && static_cast<uint8_t>(word(function, flags_index())) == wrapper_kind;
  }
}

uint32_t GoTable::word(const GoFunction& function, size_t index) const {
  return word_in(records_, function.record + index * sizeof(uint32_t));
}

size_t GoTable::flags_index() const {
  return kRecordUnit + (is_before_1_20() ? 1 : 2);
}

const GoFunction* GoTable::at(uint64_t address) const {
  const auto found = std::ranges::upper_bound(functions_, address, {}, &GoFunction::end);
  return found != functions_.end() && found->address <= address ? &*found : nullptr;
}

/// A table of values is a list of pairs: the change of the value, with its sign in the lowest bit,
/// and the length of the code for which it then holds. No change ends the list.
GoTable::Stretches GoTable::decode(const GoFunction& function, uint32_t offset) const {
  Stretches stretches;
  if (offset == 0 || offset >= values_.size()) return stretches;
  Bytes rest = values_.subspan(offset);
  uint32_t value = UINT32_MAX;
  for (uint64_t address = function.address; address < function.end;) {
    const auto change = take_varint(rest);
    if (!change || (*change == 0 && !stretches.empty())) break;
    const uint64_t length = uint64_t{take_varint(rest).value_or(0)} * instruction_unit_;
    if (length == 0 || length > function.end - address) break;
    value += (*change & 1) != 0 ? ~(*change >> 1) : *change >> 1;
    stretches.push_back({address, address + length, static_cast<int32_t>(value)});
    address += length;
  }
  return stretches;
}

GoTable::Stretches GoTable::numbered_table(const GoFunction& function, uint32_t number) const {
  if (number >= word(function, kRecordTableCount)) return {};
  return decode(function, word(function, flags_index() + 1 + number));
}

std::optional<int32_t> GoTable::value_at(const Stretches& stretches, uint64_t address) {
  const auto found = std::ranges::upper_bound(stretches, address, {}, &Stretch::end);
  if (found == stretches.end() || found->start > address) return std::nullopt;
  return found->value;
}

GoTable::Stretches GoTable::frame_sizes(const GoFunction& function) const {
  return decode(function, word(function, kRecordFrameSizes));
}

GoTable::Stretches GoTable::restartable_runs(const GoFunction& function) const {
  // Two values take turns, so that one run can follow another.
  constexpr int32_t kOneRun = -3, kOtherRun = -4;
  auto runs = numbered_table(function, kGoPreemptionTable);
  std::erase_if(runs,
                [](const Stretch& one) { return one.value != kOneRun && one.value != kOtherRun; });
  return runs;
}

std::optional<SourceLine> GoTable::source_line(uint64_t address) const {
  const GoFunction* function = at(address);
  if (function == nullptr) return std::nullopt;
  const auto file = value_at(decode(*function, word(*function, kRecordFiles)), address);
  const auto line = value_at(decode(*function, word(*function, kRecordLines)), address);
  if (!file || !line || *file < 0 || *line <= 0) return std::nullopt;
  const uint64_t index = uint64_t{word(*function, kRecordUnit)} + static_cast<uint32_t>(*file);
  const auto name = text_in(files_, word_in(units_, index * sizeof(uint32_t), UINT32_MAX));
  if (name.empty()) return std::nullopt;
  return SourceLine{std::string(name), static_cast<uint32_t>(*line)};
}

std::optional<uint32_t> GoTable::data_offset(const GoFunction& function, uint32_t number) const {
  if (number >= word(function, flags_index()) >> 24) return std::nullopt;
  const uint32_t offset =
      word(function, flags_index() + 1 + word(function, kRecordTableCount) + number);
  return offset != UINT32_MAX ? std::optional(offset) : std::nullopt;
}

std::optional<GoParameters> GoTable::parameters(const GoFunction& function) const {
  constexpr size_t kLongestList = 256;
  if (!data_base_) return std::nullopt;
  const auto offset = data_offset(function, kGoParameterData);
  if (!offset) return GoParameters{};
  return parse_go_parameters(image_.read(*data_base_ + *offset, kLongestList),
                             function.arguments_size);
}

/// From the right one, every function's list of parameters makes sense.
void GoTable::find_data_base(const GoModule& module) {
  constexpr size_t kEnoughLists = 32;
  for (const uint64_t candidate : module.data_candidates) {
    data_base_ = candidate;
    size_t lists = 0;
    for (const GoFunction& function : functions_) {
      if (function.is_assembly) continue;
      const auto list = parameters(function);
      if (!list) break;
      if (!list->scalars.empty() && ++lists == kEnoughLists) return;
    }
  }
  data_base_.reset();
}

std::vector<uint32_t> GoTable::inlined_in(const GoFunction& function) const {
  const size_t call_size = is_before_1_20() ? 20 : 16, name_at = is_before_1_20() ? 12 : 4;
  const auto offset = data_offset(function, kGoInlineData);
  if (!offset || !data_base_) return {};
  // A call is listed after the one into which it was inlined, so the last has code of its own.
  int64_t count = 0;
  for (const Stretch& one : numbered_table(function, kGoInlineTable))
    count = std::max(count, int64_t{one.value} + 1);
  if (static_cast<uint64_t>(count) > function.end - function.address) return {};
  const auto calls = image_.read(*data_base_ + *offset, count * call_size);
  std::vector<uint32_t> names;
  for (size_t at = name_at; at < calls.size(); at += call_size) {
    const uint32_t name = word_in(calls, at, UINT32_MAX);
    if (starts_text(names_, name)) names.push_back(name);
  }
  return names;
}

GoTable::Inlined GoTable::inlined() const {
  std::unordered_map<uint32_t, std::vector<const GoFunction*>> by_offset;
  for (const GoFunction& function : functions_) {
    for (const uint32_t name : inlined_in(function)) by_offset[name].push_back(&function);
  }
  Inlined all;
  for (const auto& [name, hosts] : by_offset)
    all[text_in(names_, name)].insert(hosts.begin(), hosts.end());
  return all;
}

}  // namespace readlat::symbols
