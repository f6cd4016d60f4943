// Finds a file's path, once. bpf_d_path is not allowed in these programs, so they walk the
// dentries and the mounts themselves, up to the root of the file's own mount namespace.
#pragma once

#include "io_types.h"
#include "measure/texts.bpf.h"

const volatile struct file_settings file_settings = {};

// The files that --file rejects.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __type(key, __u64);
  __type(value, __u32);
} rejected_files SEC(".maps");

static __always_inline struct mount* mount_of(struct vfsmount* inner) {
  return (struct mount*)((char*)inner - __builtin_preserve_field_info(((struct mount*)0)->mnt,
                                                                      BPF_FIELD_BYTE_OFFSET));
}

static __always_inline bool prepend_name(struct walk* walk, struct dentry* dentry) {
  __u64 length = BPF_CORE_READ(dentry, d_name.len) & (NAME_SIZE - 1);
  __u64 start = READ_ONCE(walk->path.start) - length - 1;
  barrier_var(start);
  if (start >= PATH_SIZE || start == 0) return false;
  walk->path.text[start] = '/';
  bpf_probe_read_kernel(&walk->path.text[start] + 1, length, BPF_CORE_READ(dentry, d_name.name));
  walk->path.start = start;
  return true;
}

// False at the end.
static __noinline bool walk_up(struct walk* walk) {
  struct dentry* dentry = walk->dentry;
  struct mount* mount = walk->mount;
  if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
    walk->mount = BPF_CORE_READ(mount, mnt_parent);
    walk->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
    if (walk->mount != mount) return true;
    // The kernel's own mounts, and those that were detached, are in no namespace.
    const __s64 space = (__s64)BPF_CORE_READ(mount, mnt_ns);
    walk->path.form = space == 0 || space == MNT_NS_INTERNAL ? PATH_UNLINKED : PATH_WHOLE;
    return false;
  }
  walk->dentry = BPF_CORE_READ(dentry, d_parent);
  if (!prepend_name(walk, dentry)) return false;
  if (walk->dentry != dentry) return true;
  walk->path.form = PATH_UNLINKED;
  return false;
}

// It reads the whole buffer with no branch, which the verifier gets through many times faster.
// The NUL before the path starts the automaton afresh.
static __always_inline bool run_globs(const struct walk* walk, const int words) {
  enum { STRIDE = 16 };
  const volatile struct glob_set* globs = &file_settings.globs;
  __u64 states[GLOB_WORDS] = {};
#pragma nounroll
  for (__u64 at = 0; at < PATH_SIZE; at += STRIDE) {
    barrier_var(at);
    const char* text = walk->path.text + at;
#pragma unroll
    for (int i = 0; i < STRIDE; i++) {
      const volatile struct glob_step* step = &globs->steps[(__u8)text[i]];
#pragma unroll
      for (int word = words - 1; word >= 0; word--) {
        const __u64 moved = states[word] << 1 | (word > 0 ? states[word - 1] >> 63 : 0);
        states[word] =
            (moved & step->reached[word]) | (states[word] & step->kept[word]) | step->begun[word];
        barrier_var(states[word]);  // Or clang puts the work off, and keeps its loads on the stack.
      }
    }
  }
  __u64 matched = 0;
  for (int word = 0; word < words; word++) matched |= states[word] & globs->last[word];
  return matched != 0;
}

static __noinline bool glob_matches(struct walk* walk) {
  __u64 before = READ_ONCE(walk->path.start) - 1;
  barrier_var(before);
  if (before < PATH_SIZE) walk->path.text[before] = 0;
  if (file_settings.glob_words == 1) return run_globs(walk, 1);
  return file_settings.glob_words == 2 ? run_globs(walk, 2) : run_globs(walk, GLOB_WORDS);
}

// A file that --file rejects may yet pass under another name: after a rename, by a hard link, or in
// a container. A dentry's hash covers its name and its parent.
static __always_inline __u64 name_id(struct file* file, __u64 id) {
  return mix(mix(id, BPF_CORE_READ(file, f_path.dentry, d_name.hash)),
             (__u64)BPF_CORE_READ(file, f_path.mnt));
}

// Walks up from where the walk stands, and records the path under `id` if --file accepts it. If
// not, that is noted under `name`. It unlocks the walk.
static __noinline bool finish_path(struct walk* walk, __u64 id, __u64 name, bool of_mount) {
  enum { MAX_STEPS = 64 };
  walk->path.form = PATH_CUT;
#pragma nounroll
  for (int step = 0; step < MAX_STEPS && walk_up(walk); step++) {
  }
  const __u32 accepted = of_mount || !file_settings.glob_words || glob_matches(walk);
  if (accepted) {
    add_text(walk, id);
  } else {
    bpf_map_update_elem(&rejected_files, &name, &accepted, BPF_NOEXIST);
  }
  unlock(&walk->lock);
  return accepted;
}

static __always_inline bool is_rejected(__u64 name) {
  return file_settings.glob_words && bpf_map_lookup_elem(&rejected_files, &name);
}

// Records under `id` the path of the file, or of its mount, and says whether --file accepts it.
static __noinline bool learn_path(struct file* file, __u64 id, bool of_mount) {
  if (likely(find_text(id))) return true;
  const __u64 name = name_id(file, id);
  if (is_rejected(name)) return false;
  struct walk* walk = lock_walk();
  if (!walk) return true;
  struct vfsmount* mount = BPF_CORE_READ(file, f_path.mnt);
  struct inode* inode = BPF_CORE_READ(file, f_inode);
  walk->mount = mount_of(mount);
  walk->dentry = of_mount ? BPF_CORE_READ(mount, mnt_root) : BPF_CORE_READ(file, f_path.dentry);
  walk->path.inode = of_mount ? 0 : BPF_CORE_READ(inode, i_ino);
  walk->path.device = BPF_CORE_READ(inode, i_sb, s_dev);
  walk->path.start = PATH_SIZE;
  bpf_probe_read_kernel_str(walk->path.fs_type, sizeof walk->path.fs_type,
                            BPF_CORE_READ(inode, i_sb, s_type, name));
  return finish_path(walk, id, name, of_mount);
}

static __always_inline bool know_path(struct file* file, __u64 id, bool of_mount) {
  return likely(is_recent_text(id)) || learn_path(file, id, of_mount);
}
