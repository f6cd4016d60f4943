// Says which file a call is for, and applies the filters on files.
#pragma once

#include "core/frames.bpf.h"
#include "measure/paths.bpf.h"

#define NO_IO ((struct io){.size = IO_UNKNOWN, .offset = IO_UNKNOWN})

static __always_inline struct io* io_of(struct frame* frame) {
  return frame_part(frame, FILE_IO);
}

static __always_inline bool is_terminal(__u32 device) {
  const __u32 major = device >> MINORBITS;
  // Consoles, serial ports and pseudo-terminals; then ACM, USB, on-chip and hypervisor ports.
  return (major >= 2 && major <= 5) || (major >= 128 && major <= 143) || major == 166 ||
         major == 188 || major == 204 || major == 229;
}

// It writes to memory, so that the verifier does not follow each answer through the rest.
static __noinline int classify(struct inode* inode, bool typed, __u32 magic,
                               volatile __u32* file_type) {
  const __u32 format = field_of(typed, inode, i_mode) & S_IFMT;
  enum file_type type = TYPE_ANON;
  if (format == S_IFREG && magic != ANON_INODE_FS_MAGIC && magic != PID_FS_MAGIC) type = TYPE_REG;
  if (format == S_IFDIR) type = TYPE_DIR;
  if (format == S_IFIFO) type = TYPE_PIPE;
  if (format == S_IFSOCK) type = TYPE_SOCKET;
  if (format == S_IFBLK) type = TYPE_BLOCK;
  if (format == S_IFCHR) type = is_terminal(field_of(typed, inode, i_rdev)) ? TYPE_TTY : TYPE_CHAR;
  *file_type = type;
  return 0;
}

static __always_inline bool is_wanted_fs(struct super_block* system) {
  if (!file_settings.fs_count) return true;
  __u64 name[2] = {};
  bpf_probe_read_kernel_str(name, sizeof name, BPF_CORE_READ(system, s_type, name));
  return is_among(name, file_settings.fs_types, file_settings.fs_count);
}

static __always_inline __u64 file_id(struct file* file, struct inode* inode, bool typed,
                                     __u32 device, __u32 magic) {
  __u64 id = scramble(device);
  if (magic == ANON_INODE_FS_MAGIC || magic == PID_FS_MAGIC) {
    // All eventfds, say, are one file.
    __u64 name[2] = {};
    bpf_probe_read_kernel_str(name, sizeof name, BPF_CORE_READ(file, f_path.dentry, d_name.name));
    id = mix(mix(id, name[0]), name[1]);
  } else {
    // A new file can have a deleted one's number, and btrfs repeats numbers in each subvolume.
    id = mix(mix(id, field_of(typed, inode, i_ino)), field_of(typed, inode, i_generation));
    // overlayfs passes on the numbers of the files below it, but not their generations.
    if (magic == OVERLAYFS_SUPER_MAGIC)
      id = mix(id, BPF_CORE_READ(file, f_path.dentry, d_name.hash));
    if (magic == BTRFS_SUPER_MAGIC) id = mix(id, (__u64)BPF_CORE_READ(file, f_inode));
  }
  return id | TEXT_ID;
}

// Fills in what the run needs of the file: its type, its id and its mount. False if a filter
// rejects the file.
static __noinline bool describe_file(struct file* file, bool typed, struct io* io) {
  if (!file) return !has(FILE_FILTER);
  struct inode* inode = field_of(typed, file, f_inode);
  struct super_block* system = field_of(typed, inode, i_sb);
  const __u32 magic = field_of(typed, system, s_magic);
  if (has(FILE_TYPES)) classify(inode, typed, magic, &io->file_type);
  const __u64 type = READ_ONCE(io->file_type) & 0xf;
  if (file_settings.types && !(file_settings.types >> type & 1)) return false;
  if (!is_wanted_fs(system)) return false;
  if (!has(PATHS) && !has(BY_FS)) return true;

  const __u32 device = field_of(typed, system, s_dev);
  if (magic == PIPEFS_MAGIC || magic == SOCKFS_MAGIC) {
    io->file = magic == PIPEFS_MAGIC ? TYPE_PIPE : TYPE_SOCKET;
    if (file_settings.glob_words) return false;
  } else if (has(PATHS)) {
    io->file = file_id(file, inode, typed, device, magic);
    if (!know_path(file, io->file, false)) return false;
  }
  if (has(BY_FS)) {
    struct mount* mount = mount_of(BPF_CORE_READ(file, f_path.mnt));
    // A file's id has the top bit set, and a mount's has not.
    io->mount = mix(mix((__u64)mount, device), BPF_CORE_READ(mount, mnt_id)) >> 1;
    know_path(file, io->mount, true);
  }
  return true;
}
