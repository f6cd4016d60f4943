// The file of a system call that takes a path: that path, after the folder in which it starts. It
// is known whether or not there is such a file.
#pragma once

#include "measure/arguments.bpf.h"
#include "measure/files.bpf.h"

enum { MAX_PATH_ARGUMENT = PATH_SIZE - 16 };

static __always_inline bool takes_path(const volatile struct io_arguments* which) {
  return has(PATH_ARGUMENTS) && which->file_source >= FILE_PATH;
}

// Reads the path into the walk, with a slash before it, and their length into the walk's record.
// That is 0 if it cannot be read. With no path, which sets walk->found, a call is about the
// descriptor's own file.
static __noinline int read_path(struct walk* walk, const char* path) {
  char* text = walk->argument;
  text[1] = 0;
  long size = path ? bpf_probe_read_user_str(text + 1, MAX_PATH_ARGUMENT, path) : 1;
  walk->found = size == 1;
  if (size > 2 && text[1] == '.' && text[2] == '/' && text[3] != '/')
    size = bpf_probe_read_user_str(text + 1, MAX_PATH_ARGUMENT, path + 2);
  if (size == MAX_PATH_ARGUMENT) __builtin_memset(text + MAX_PATH_ARGUMENT - 3, '.', 3);
  text[0] = '/';
  walk->path.length = size > 0 ? size : 0;
  return 0;
}

// Sets the walk on the folder, and gives a number that stands for that.
static __always_inline __u64 start_in(struct walk* walk, struct path* folder) {
  struct dentry* dentry = BPF_CORE_READ(folder, dentry);
  struct inode* inode = BPF_CORE_READ(dentry, d_inode);
  walk->dentry = dentry;
  walk->mount = mount_of(BPF_CORE_READ(folder, mnt));
  const __u64 id = mix(mix((__u64)walk->mount, BPF_CORE_READ(dentry, d_name.hash)), (__u64)dentry);
  return mix(mix(id, BPF_CORE_READ(inode, i_ino)), BPF_CORE_READ(inode, i_generation));
}

// The folder in which the path in the walk starts. Null if the descriptor is not open.
static __always_inline struct path* folder_of(const struct walk* walk, __s32 descriptor) {
  struct task_struct* task = (struct task_struct*)bpf_get_current_task();
  struct fs_struct* places = BPF_CORE_READ(task, fs);
  if (READ_ONCE(walk->argument[1]) == '/') return __builtin_preserve_access_index(&places->root);
  if (descriptor == AT_FDCWD) return __builtin_preserve_access_index(&places->pwd);
  struct file* file = file_of_descriptor(descriptor);
  return file ? __builtin_preserve_access_index(&file->f_path) : NULL;
}

// Puts the path at the end of the walk's record, where the folders will go before it.
static __always_inline void start_record(struct walk* walk) {
  // The slash is left out before another, and before nothing.
  const char first = READ_ONCE(walk->argument[1]);
  walk->found = first == '/' || first == 0;
  const __u64 skipped = READ_ONCE(walk->found) & 1;
  __u64 length = (READ_ONCE(walk->path.length) - skipped) % PATH_SIZE;
  barrier_var(length);
  walk->path.inode = walk->path.device = 0;
  walk->path.start = PATH_SIZE - length;
  __u64 start = READ_ONCE(walk->path.start) % PATH_SIZE;
  barrier_var(start);
  bpf_probe_read_kernel(walk->path.text + start, length, walk->argument + skipped);
}

// The id of a path, or 0 if there is none that --file accepts. It is global, so that the verifier
// follows it once.
__noinline long name_path(__u64 path, __s32 descriptor) {
  struct walk* walk = has(PATH_ARGUMENTS) || has(DELAYS) ? lock_walk() : NULL;
  if (!walk) return (long)VALUE_UNREADABLE;
  read_path(walk, (const char*)path);
  const bool is_unreadable = READ_ONCE(walk->path.length) == 0;
  if (is_unreadable || (READ_ONCE(walk->found) && descriptor == AT_FDCWD)) {
    unlock(&walk->lock);
    return is_unreadable || !path ? (long)VALUE_UNREADABLE : 0;
  }
  const __u64 folder = start_in(walk, folder_of(walk, descriptor));
  const __u64 id = hash_text(walk->argument, &walk->path.length, MAX_PATH_ARGUMENT, folder);
  const bool is_wanted = READ_ONCE(walk->dentry) && !is_rejected(id);
  if (!is_wanted || is_recent_text(id) || find_text(id)) {
    unlock(&walk->lock);
    return is_wanted ? (long)id : 0;
  }
  start_record(walk);
  return finish_path(walk, id, id, false) ? (long)id : 0;
}

// Fills in io->file. False if a filter rejects it. An unreadable path passes for now.
static __always_inline bool name_file(struct io* io, const volatile struct io_arguments* which,
                                      const void* registers, enum convention convention) {
  const __s32 descriptor = which->file_source == FILE_PATH_AT
                               ? (__s32)argument(registers, convention, which->file - 1)
                               : AT_FDCWD;
  io->file = name_path(argument(registers, convention, which->file), descriptor);
  return io->file || !has(FILE_FILTER);
}

// A path whose page was not in memory at the entry is there at the return, unless the call has
// replaced the program. False if a filter rejects it.
static __always_inline bool settle_path(struct io* io, __u32 site, __s64 result) {
  const volatile struct site* place = site_at(site);
  if (!takes_path(&place->io) || io->file != VALUE_UNREADABLE) return true;
  const bool replaced = place->flags & SITE_CHANGES_NUMBER && result == 0;
  if (!replaced && !name_file(io, &place->io, user_registers(), syscall_convention())) return false;
  return !has(FILE_FILTER) || READ_ONCE(io->file) != VALUE_UNREADABLE;
}
