#include "symbols/elf_image.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "base/bytes.h"
#include "base/file.h"

namespace readlat::symbols {

Fd open_regular_file(const std::string& path) {
  const Fd handle(open(path.c_str(), O_PATH | O_CLOEXEC));
  struct stat status{};
  if (!handle || fstat(handle.get(), &status) != 0) return {};
  if (!S_ISREG(status.st_mode)) {
    errno = S_ISDIR(status.st_mode) ? EISDIR : ENOEXEC;
    return {};
  }
  // Through the handle, so that the path cannot change in between.
  const std::string checked = "/proc/self/fd/" + std::to_string(handle.get());
  return Fd(open(checked.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

std::optional<ElfImage> ElfImage::from(Fd fd) {
  if (!fd) return std::nullopt;
  elf_version(EV_CURRENT);
  ElfImage image;
  // Read, not mapped: a file that someone truncates would end readlat with SIGBUS.
  image.elf_.reset(elf_begin(fd.get(), ELF_C_READ, nullptr), elf_end);
  image.fd_ = std::move(fd);
  GElf_Ehdr header;
  if (gelf_getehdr(image.elf(), &header) == nullptr) return std::nullopt;
  image.machine_ = header.e_machine;
  image.is_64_bit_ = header.e_ident[EI_CLASS] == ELFCLASS64;
  image.entry_ = header.e_entry;
  image.read_segments();
  image.read_sections();
  const void* id = nullptr;
  if (const ssize_t size = dwelf_elf_gnu_build_id(image.elf(), &id); size > 0) {
    image.build_id_.assign(static_cast<const char*>(id), static_cast<size_t>(size));
  }
  return image;
}

void ElfImage::read_segments() {
  GElf_Phdr header;
  for (int i = 0; gelf_getphdr(elf(), i, &header) != nullptr; ++i) {
    if (header.p_type != PT_LOAD) continue;
    segments_.push_back({header.p_vaddr, header.p_offset, header.p_filesz, header.p_memsz,
                         (header.p_flags & PF_X) != 0});
  }
}

void ElfImage::read_sections() {
  size_t names = 0;
  if (elf_getshdrstrndx(elf(), &names) != 0) return;
  GElf_Shdr header;
  for (size_t i = 0; gelf_getshdr(elf_getscn(elf(), i), &header) != nullptr; ++i) {
    const char* name = elf_strptr(elf(), names, header.sh_name);
    sections_.push_back({.name = name != nullptr ? name : "",
                         .type = header.sh_type,
                         .address = header.sh_addr,
                         .size = header.sh_size,
                         .executable = (header.sh_flags & SHF_EXECINSTR) != 0,
                         .loaded = (header.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC,
                         .handle = elf_getscn(elf(), i),
                         .link = header.sh_link});
  }
}

bool ElfImage::is_native() const {
#if defined(__x86_64__)
  return is_64_bit_ && machine_ == EM_X86_64;
#else
  return is_64_bit_ && machine_ == EM_AARCH64;
#endif
}

bool ElfImage::is_whole() const {
  return std::ranges::all_of(segments_, [size = size_of(fd())](const Segment& segment) {
    return segment.size <= size && segment.offset <= size - segment.size;
  });
}

const ElfImage::Section* ElfImage::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found != sections_.end() ? &*found : nullptr;
}

const ElfImage::Section* ElfImage::debug_section(const std::string& kind) const {
  const Section* found = section(".debug_" + kind);
  return found != nullptr && found->type != SHT_NOBITS ? found : section(".zdebug_" + kind);
}

const ElfImage::Segment* ElfImage::segment_at(uint64_t address) const {
  for (const auto& segment : segments_) {
    if (address - segment.address < segment.size) return &segment;
  }
  return nullptr;
}

std::optional<uint64_t> ElfImage::offset_of(uint64_t address) const {
  const Segment* segment = segment_at(address);
  if (segment == nullptr) return std::nullopt;
  return address - segment->address + segment->offset;
}

std::optional<uint64_t> ElfImage::address_of(uint64_t offset) const {
  for (const auto& segment : segments_) {
    if (offset - segment.offset < segment.size) return offset - segment.offset + segment.address;
  }
  return std::nullopt;
}

std::vector<uint8_t> ElfImage::read(uint64_t address, size_t size) const {
  const Segment* segment = segment_at(address);
  if (segment == nullptr) return {};
  const uint64_t skipped = address - segment->address;
  return read_at(fd(), segment->offset + skipped,
                 std::min<uint64_t>(size, segment->size - skipped));
}

void ElfImage::visit_symbols(uint32_t table_type, const SymbolVisitor& visit) const {
  for (const auto& table : sections_) {
    if (table.type != table_type) continue;
    Elf_Data* entries = elf_getdata(table.handle, nullptr);
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(entries, i, &entry) != nullptr; ++i) {
      const char* name = elf_strptr(elf(), table.link, entry.st_name);
      if (name != nullptr && *name != '\0') visit(name, entry, i);
    }
  }
}

void ElfImage::visit_relocations(const Section& table, const RelocationVisitor& visit) const {
  const Section* dynamic = section(".dynsym");
  Elf_Data* symbols = dynamic != nullptr ? elf_getdata(dynamic->handle, nullptr) : nullptr;
  Elf_Data* entries = elf_getdata(table.handle, nullptr);
  GElf_Rela entry;
  for (int i = 0; gelf_getrela(entries, i, &entry) != nullptr; ++i) {
    const auto index = static_cast<int>(GELF_R_SYM(entry.r_info));
    GElf_Sym symbol;
    const bool named = index != 0 && gelf_getsym(symbols, index, &symbol) != nullptr;
    const char* name = named ? elf_strptr(elf(), dynamic->link, symbol.st_name) : nullptr;
    visit(entry, name != nullptr ? name : "");
  }
}

}  // namespace readlat::symbols
