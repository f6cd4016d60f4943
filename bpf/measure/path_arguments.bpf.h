// The file of a system call that takes a path: that path, after the folder in which it starts. It
// is known whether or not there is such a file.
#pragma once

#include "measure/arguments.bpf.h"
#include "measure/files.bpf.h"

enum { MAX_PATH_ARGUMENT = PATH_SIZE - 16 };

static __always_inline bool takes_path(const volatile struct io_arguments* which) {
  return has(PATH_ARGUMENTS) && which->file_source >= FILE_PATH;
}

// Reads the path into the walk, with a slash before it, and its length into the walk's record.
static __always_inline long read_path(struct walk* walk, const char* path) {
  char* text = walk->argument;
  long size = bpf_probe_read_user_str(text + 1, MAX_PATH_ARGUMENT, path);
  if (size > 2 && text[1] == '.' && text[2] == '/')
    size = bpf_probe_read_user_str(text, MAX_PATH_ARGUMENT + 1, path + 1) - 1;
  if (size == MAX_PATH_ARGUMENT) __builtin_memset(text + MAX_PATH_ARGUMENT - 3, '.', 3);
  text[0] = '/';
  walk->path.length = size;
  return size;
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

// Fills in io->file. False if a filter rejects it. An unreadable path passes for now.
static __noinline bool name_file(struct io* io, const volatile struct io_arguments* which,
                                 const void* registers, enum convention convention) {
  const char* path = (const char*)argument(registers, convention, which->file);
  const __s32 descriptor = which->file_source == FILE_PATH_AT
                               ? (__s32)argument(registers, convention, which->file - 1)
                               : AT_FDCWD;
  io->file = VALUE_UNREADABLE;
  struct walk* walk = lock_walk();
  if (!walk) return true;
  // With no path, a call is about the descriptor's own file.
  const long size = read_path(walk, path);
  if (!path) walk->path.length = walk->argument[1] = 0;
  if (path && size <= 0) {
    unlock(&walk->lock);
    return true;
  }
  struct task_struct* task = (struct task_struct*)bpf_get_current_task();
  struct fs_struct* places = BPF_CORE_READ(task, fs);
  struct path* folder = __builtin_preserve_access_index(&places->root);
  if (READ_ONCE(walk->argument[1]) != '/') {
    struct file* file = file_of_descriptor(descriptor);
    folder = descriptor == AT_FDCWD ? __builtin_preserve_access_index(&places->pwd)
             : file                 ? __builtin_preserve_access_index(&file->f_path)
                                    : NULL;
  }
  const __u64 id =
      hash_text(walk->argument, &walk->path.length, MAX_PATH_ARGUMENT, start_in(walk, folder));
  io->file = folder ? id : 0;
  if (!folder || is_recent_text(id) || find_text(id) || is_rejected(id)) {
    unlock(&walk->lock);
    return folder ? !is_rejected(id) : !has(FILE_FILTER);
  }
  // The slash is left out before another, and before nothing.
  const __u64 skipped = READ_ONCE(walk->argument[1]) == '/' || READ_ONCE(walk->argument[1]) == 0;
  __u64 length = READ_ONCE(walk->path.length) - skipped;
  barrier_var(length);
  if (length > MAX_PATH_ARGUMENT) length = 0;
  __u64 start = PATH_SIZE - length;
  walk->path.inode = walk->path.device = 0;
  walk->path.start = start;
  bpf_probe_read_kernel(walk->path.text + start, length, walk->argument + skipped);
  return finish_path(walk, id, id, false);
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
