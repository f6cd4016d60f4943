#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "symbols/elf_file.h"
#include "userfunc/frames.h"
#include "userfunc/instruction.h"

namespace readlat::userfunc {

/// A function, or a part of one that the compiler put elsewhere.
struct Piece {
  Range range;
  std::vector<Instruction> instructions;
  /// Where its switches lead, and perhaps a few more addresses.
  std::set<uint64_t> cases;
  /// Other code that its jump tables seem to lead to, such as the middle of a part with no name.
  std::set<uint64_t> far_cases;
  /// False if the table of some switch was not found, so that it may lead anywhere in the piece.
  bool cases_known = true;

  /// Whether the instructions fill the range.
  bool complete() const { return !instructions.empty() && instructions.back().end() == range.end; }

  /// Null if no instruction starts at `address`.
  const Instruction* at(uint64_t address) const;
};

/// The machine code of a file, which must outlive this.
class Code {
 public:
  using Decoder = std::function<std::vector<Instruction>(Bytes code, uint64_t address)>;

  /// Without a `decoder`, it uses the one for the file's processor.
  explicit Code(symbols::ElfFile& file, Decoder decoder = {});
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;

  symbols::ElfFile& file() const { return file_; }
  Frames& frames() { return frames_; }
  bool is_x86() const;

  /// The executable sections.
  const std::vector<Range>& sections() const { return sections_; }
  bool is_code(uint64_t address) const;
  /// Whether it is in a procedure linkage table.
  bool is_stub(uint64_t address) const;

  /// The bounds of the piece that holds `address`.
  std::optional<Range> range_at(uint64_t address) const;

  /// Also tells switches from tail calls, sees through thunks, and names what is called through
  /// the loader's tables.
  Piece decode(Range range);

  /// Only the instructions, with none of the analysis that decode() adds.
  Piece disassemble(Range range) const;

  /// The function that this file offers to the loader as `name`, unless it is an IFUNC.
  std::optional<uint64_t> exported(std::string_view name) const;

  /// The name of the function whose address the loader writes at `slot`, or nothing.
  std::string_view slot_name(uint64_t slot) const;

  /// The function of this file to which an instruction, a stub or a slot of the loader leads,
  /// unless another file overrides it; 0 if there is none.
  uint64_t destination(const Instruction& branch) const;
  uint64_t function_of_stub(uint64_t stub) const;
  uint64_t function_in_slot(uint64_t slot) const;

  /// Where the loader writes the choice of the IFUNC at `resolver`, if the file itself calls it.
  std::optional<uint64_t> choice_slot(uint64_t resolver) const;

 private:
  void read_relocations(const symbols::ElfImage::Section& section);
  std::string_view stub_name(uint64_t stub) const;
  void name_import(Instruction& instruction) const;
  void see_through_thunk(Instruction& instruction);

  symbols::ElfFile& file_;
  Decoder decoder_;
  Frames frames_;
  std::unordered_map<std::string_view, uint64_t> exports_;
  std::map<uint64_t, std::string_view> slot_names_;
  std::map<uint64_t, uint64_t> choice_slots_;
  /// The slots of the global offset table that always hold one function of this file.
  std::map<uint64_t, uint64_t> fixed_slots_;
  std::vector<Range> sections_;
  std::vector<Range> stub_sections_;
  std::unordered_map<uint64_t, std::optional<Flow>> thunks_;
};

/// Marks the indirect jumps that stay in the function as Flow::kSwitch, and reads their tables.
void find_switches(Code& code, Piece& piece);

/// Code that is hardened against Spectre on x86-64 returns, and jumps through pointers, by way of
/// thunks. This is what the thunk at `address` amounts to: Flow::kReturn, or Flow::kJump for a
/// retpoline. Nothing if there is no thunk. It goes by the code, since a thunk may have no name.
std::optional<Flow> thunk_at(const symbols::ElfImage& image, uint64_t address);

}  // namespace readlat::userfunc
