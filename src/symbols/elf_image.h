#pragma once

#include <elf.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.h"

struct Elf;
struct Elf_Scn;

namespace readlat::symbols {

constexpr uint64_t kLargestElfFile = uint64_t{16} << 30U;

/// Opens `path` for reading if it is a regular file. A device or a pipe is never opened.
Fd open_regular_file(const std::string& path);

/// The layout and the bytes of one ELF file. An "address" is one that the linker gave, before the
/// file is loaded anywhere.
class ElfImage {
 public:
  struct Section {
    std::string_view name;
    uint32_t type = 0;
    uint64_t address = 0;
    uint64_t size = 0;
    bool executable = false;
    /// It takes up its addresses in a process, as a thread-local or debug section does not.
    bool loaded = false;
    Elf_Scn* handle = nullptr;
    /// For a table, the index of the section that holds its strings.
    size_t link = 0;
  };

  struct Segment {
    uint64_t address;
    uint64_t offset;
    /// The size in the file. In memory the zeros of the .bss may follow.
    uint64_t size;
    uint64_t size_in_memory;
    bool executable;
  };

  /// Nothing if the file is not ELF.
  static std::optional<ElfImage> from(Fd fd);

  Elf* elf() const { return elf_.get(); }
  int fd() const { return fd_.get(); }

  /// One of the EM_ constants.
  int machine() const { return machine_; }
  bool is_64_bit() const { return is_64_bit_; }
  uint64_t entry() const { return entry_; }

  /// Whether the file has 64-bit code for the processor that readlat runs on.
  bool is_native() const;

  /// False if the file ends before its last segment does.
  bool is_whole() const;

  /// Raw bytes; empty if the file has none.
  const std::string& build_id() const { return build_id_; }

  /// The PT_LOAD segments, sorted by address.
  const std::vector<Segment>& segments() const { return segments_; }

  /// In the order of their indices.
  const std::vector<Section>& sections() const { return sections_; }
  const Section* section(std::string_view name) const;

  /// For "line", .debug_line or its compressed form of old, .zdebug_line.
  const Section* debug_section(const std::string& kind) const;

  std::optional<uint64_t> offset_of(uint64_t address) const;
  std::optional<uint64_t> address_of(uint64_t offset) const;

  /// Up to `size` bytes from `address`; fewer where its segment ends.
  std::vector<uint8_t> read(uint64_t address, size_t size) const;

  /// Visits each named entry of the tables of one type, SHT_DYNSYM or SHT_SYMTAB. The name lives as
  /// long as the image, and `index` is the entry's place in its table.
  using SymbolVisitor = std::function<void(std::string_view name, const Elf64_Sym&, int index)>;
  void visit_symbols(uint32_t table_type, const SymbolVisitor& visit) const;

  /// Visits each entry of a SHT_RELA section, with the name of its dynamic symbol if it has one.
  using RelocationVisitor = std::function<void(const Elf64_Rela&, std::string_view name)>;
  void visit_relocations(const Section& table, const RelocationVisitor& visit) const;

 private:
  void read_segments();
  void read_sections();
  const Segment* segment_at(uint64_t address) const;

  Fd fd_;
  std::shared_ptr<Elf> elf_;
  int machine_ = 0;
  bool is_64_bit_ = false;
  uint64_t entry_ = 0;
  std::string build_id_;
  std::vector<Segment> segments_;
  std::vector<Section> sections_;
};

}  // namespace readlat::symbols
