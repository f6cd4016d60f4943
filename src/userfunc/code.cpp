#include "userfunc/code.h"

#include <gelf.h>

#include <algorithm>

#include "userfunc/capstone.h"
#include "userfunc/x86_length.h"

namespace readlat::userfunc {
namespace {

constexpr std::string_view kStubSuffix = "@plt";

const Range* find_range(const std::vector<Range>& ranges, uint64_t address) {
  const auto found =
      std::ranges::find_if(ranges, [&](const Range& one) { return one.contains(address); });
  return found != ranges.end() ? &*found : nullptr;
}

Code::Decoder decoder_for(int machine) {
  if (machine != EM_X86_64) return decode_arm64;
  return [capstone = std::make_shared<Capstone>()](Bytes code, uint64_t address) {
    return decode_x86(*capstone, code, address);
  };
}

}  // namespace

size_t instruction_length(Bytes code) {
#if defined(__x86_64__)
  return outline_x86(code).size;
#else
  return code.size() >= 4 ? 4 : 0;
#endif
}

const Instruction* Piece::at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(instructions, address, {}, &Instruction::address);
  if (after == instructions.begin()) return nullptr;
  const Instruction& found = *(after - 1);
  // glibc jumps over a lock prefix while there is one thread.
  return found.address == address || (found.locked && found.address + 1 == address) ? &found
                                                                                    : nullptr;
}

Code::Code(symbols::ElfFile& file, Decoder decoder)
    : file_(file),
      decoder_(decoder ? std::move(decoder) : decoder_for(file.image().machine())),
      frames_(file.image()) {
  for (const auto& symbol : file.symbols().functions()) {
    if (symbol.binding != STB_LOCAL && !symbol.indirect && !symbol.old_version) {
      exports_.emplace(symbol.name, symbol.address);
    }
  }
  for (const auto& section : file.image().sections()) {
    if (!section.executable) continue;
    sections_.push_back({section.address, section.address + section.size});
    if (section.name.starts_with(".plt") || section.name.ends_with("plt")) {
      stub_sections_.push_back(sections_.back());
    }
  }
  for (const auto& section : file.image().sections()) {
    if (section.type == SHT_RELA && section.address != 0) read_relocations(section);
  }
}

bool Code::is_x86() const {
  return file_.image().machine() == EM_X86_64;
}

bool Code::is_code(uint64_t address) const {
  return find_range(sections_, address) != nullptr;
}

bool Code::is_stub(uint64_t address) const {
  return find_range(stub_sections_, address) != nullptr;
}

void Code::read_relocations(const symbols::ElfImage::Section& section) {
  const auto* offsets = file_.image().section(".got");
  file_.image().visit_relocations(section, [&](const GElf_Rela& entry, std::string_view name) {
    switch (GELF_R_TYPE(entry.r_info)) {
      case R_X86_64_IRELATIVE:
      case R_AARCH64_IRELATIVE:
        choice_slots_.emplace(entry.r_addend, entry.r_offset);
        break;
      case R_X86_64_RELATIVE:  // rustc calls the functions of other crates through these.
        if (offsets != nullptr && entry.r_offset - offsets->address < offsets->size &&
            is_code(entry.r_addend)) {
          fixed_slots_.emplace(entry.r_offset, entry.r_addend);
        }
        break;
      case R_X86_64_GLOB_DAT:
      case R_X86_64_JUMP_SLOT:
      case R_AARCH64_GLOB_DAT:
        slot_names_.emplace(entry.r_offset, name);
        break;
      default:
        break;
    }
  });
}

std::optional<Range> Code::range_at(uint64_t address) const {
  const auto* symbol = file_.symbols().at(address);
  if (symbol != nullptr) return Range{symbol->address, symbol->address + symbol->size};
  // A stub that has no name. One description covers them all.
  if (const Range* stubs = find_range(stub_sections_, address)) {
    return Range{address, std::min(address + 16, stubs->end)};
  }
  return frames_.range_at(address);
}

Piece Code::disassemble(Range range) const {
  return {range, decoder_(file_.image().read(range.start, range.end - range.start), range.start)};
}

Piece Code::decode(Range range) {
  Piece piece = disassemble(range);
  for (auto& instruction : piece.instructions) {
    if (!range.contains(instruction.target)) name_import(instruction);
  }
  find_switches(*this, piece);
  // Last, since compilers never send a switch through a thunk.
  for (auto& instruction : piece.instructions) {
    const bool direct = instruction.target != 0 && instruction.import.empty();
    const bool far_jump = instruction.flow == Flow::kJump && !range.contains(instruction.target);
    if (is_x86() && direct && (instruction.flow == Flow::kCall || far_jump)) {
      see_through_thunk(instruction);
    }
  }
  return piece;
}

void Code::see_through_thunk(Instruction& instruction) {
  const auto thunk = [&](uint64_t address) {
    const auto [place, is_new] = thunks_.try_emplace(address);
    if (is_new) place->second = thunk_at(file_.image(), address);
    return place->second;
  };
  // A thunk may be inlined, and then this is its own short call.
  const bool is_short = instruction.target - instruction.address < 32;
  auto flow = is_short ? thunk(instruction.address) : std::nullopt;
  if (!flow) {
    flow = thunk(instruction.target);
    if (!flow) return;
    if (instruction.flow == Flow::kCall) flow = Flow::kCall;
  }
  instruction.flow = *flow;
  instruction.target = 0;
  instruction.thunk = true;
}

std::string_view Code::stub_name(uint64_t stub) const {
  const auto* symbol = file_.symbols().at(stub);
  if (symbol == nullptr || !symbol->name.ends_with(kStubSuffix)) return {};
  return symbol->name.substr(0, symbol->name.size() - kStubSuffix.size());
}

void Code::name_import(Instruction& instruction) const {
  if (instruction.target != 0) {
    instruction.import = stub_name(instruction.target);
  } else if (instruction.flow == Flow::kCall || instruction.flow == Flow::kJump) {
    instruction.import = slot_name(instruction.reference);
    if (instruction.import.empty()) instruction.target = function_in_slot(instruction.reference);
  }
}

uint64_t Code::destination(const Instruction& branch) const {
  return branch.import.empty() ? branch.target : exported(branch.import).value_or(0);
}

uint64_t Code::function_of_stub(uint64_t stub) const {
  return exported(stub_name(stub)).value_or(0);
}

uint64_t Code::function_in_slot(uint64_t slot) const {
  const auto fixed = fixed_slots_.find(slot);
  return fixed != fixed_slots_.end() ? fixed->second : exported(slot_name(slot)).value_or(0);
}

std::optional<uint64_t> Code::exported(std::string_view name) const {
  const auto found = exports_.find(name);
  return found != exports_.end() ? std::optional(found->second) : std::nullopt;
}

std::string_view Code::slot_name(uint64_t slot) const {
  const auto found = slot_names_.find(slot);
  return found != slot_names_.end() ? found->second : std::string_view();
}

std::optional<uint64_t> Code::choice_slot(uint64_t resolver) const {
  const auto found = choice_slots_.find(resolver);
  return found != choice_slots_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace readlat::userfunc
