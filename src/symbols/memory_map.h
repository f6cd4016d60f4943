#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "symbols/module.h"

namespace readlat::symbols {

/// What lies at an address of a process.
struct DataPlace {
  /// "counts", "environ (libc.so.6)", "/var/db/table", "[heap]". Not escaped. A part of a loaded
  /// file that has no variable's symbol goes by its section, as "[.bss of app]", and shared memory
  /// without a file by its inode, as "[shared memory 57]".
  std::string name;
  /// The offset in the variable, section or file. Other memory has no stable start, so has none.
  std::optional<uint64_t> offset;
  /// For shared memory, a name that is the same in every process, wherever each has mapped it.
  std::optional<std::string> shared_as;
};

/// Names the data of one process: its variables, heap, stacks and mapped files.
///
/// The kernel reports every mmap, mprotect and brk, but no munmap or mremap. It also joins
/// neighbouring anonymous mappings, and then reports the whole.
class MemoryMap {
 public:
  struct Area {
    uint64_t start = 0;
    uint64_t end = 0;
    /// The file offset that is mapped at `start`.
    uint64_t offset = 0;
    /// As the kernel gives it; empty for anonymous memory that has no name.
    std::string path;
    /// 0 for private anonymous memory.
    uint64_t inode = 0;
    bool accessible = true;
    bool shared = false;
    /// The thread whose stack it is, if that is known.
    pid_t stack_of = 0;
  };

  /// A variable, or a part of a loaded program or library that has no symbol.
  struct Static {
    std::shared_ptr<Module> module;
    /// The address that the linker gave it, before relocation.
    uint64_t address = 0;
    /// May be null.
    const Symbol* variable = nullptr;
  };

  explicit MemoryMap(pid_t pid) : pid_(pid) {}

  /// The map that a forked child starts with.
  MemoryMap forked(pid_t child) const;

  /// `code` is the module of an executable mapping, or null.
  void add(const Mapping& mapping, const std::shared_ptr<Module>& code);

  /// Learns from a thread's stack pointer which memory is its stack. Until then that memory is
  /// "[anon]", and it stays so in a run whose samples have no registers, as with --stack-size 0.
  void note_stack(pid_t tid, uint64_t stack_pointer);

  /// When a thread ends: its stack may be unmapped, and other memory take its place.
  void forget_stack(pid_t tid);

  /// Null where no mapping is known.
  const Area* area_at(uint64_t address) const;
  std::optional<Static> static_at(uint64_t address) const;
  DataPlace place_of(uint64_t address) const;

 private:
  /// A loaded ELF file, from its first segment to the end of its .bss.
  struct Image {
    uint64_t start = 0;
    /// What the loader added to the linker's addresses.
    uint64_t bias = 0;
    uint64_t inode = 0;
    std::shared_ptr<Module> module;
  };

  void put(const Area& area);
  void add_anonymous(const Area& area);
  void add_image(const Mapping& mapping, const std::shared_ptr<Module>& module);
  bool is_first_heap(const Area& area) const;
  DataPlace place_of_unmapped(uint64_t address) const;

  pid_t pid_;
  /// In both maps the key is the end address.
  std::map<uint64_t, Area> areas_;
  std::map<uint64_t, Image> images_;
};

}  // namespace readlat::symbols
