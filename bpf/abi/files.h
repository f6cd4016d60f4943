// What BPF and C++ share about the file, the size and the offset of a call.
#pragma once

#include "abi/disks.h"
#include "abi/task_filter.h"
#include "abi/texts.h"

enum file_source {
  FILE_NONE,
  FILE_POINTER,
  FILE_KIOCB,
  FILE_DESCRIPTOR,
  FILE_FAULT,
  FILE_PATH,
  FILE_PATH_AT,  // The argument before the path is the descriptor of the folder that it starts in.
};
// With SIZE_IOVECS the next argument is their number.
enum size_source { SIZE_NONE, SIZE_VALUE, SIZE_ITERATOR, SIZE_IOVECS };
enum offset_source { OFFSET_NONE, OFFSET_VALUE, OFFSET_POINTER, OFFSET_OF_FILE, OFFSET_KIOCB };

// Which of a call's first six arguments gives each, and how.
struct io_arguments {
  __u8 file_source;
  __u8 file;
  __u8 size_source;
  __u8 size;
  __u8 offset_source;
  __u8 offset;
};

enum file_type {
  TYPE_NONE,
  TYPE_REG,
  TYPE_DIR,
  TYPE_PIPE,
  TYPE_SOCKET,
  TYPE_TTY,
  TYPE_CHAR,
  TYPE_BLOCK,
  TYPE_ANON,
  TYPE_COUNT,
};

#define IO_UNKNOWN (~0ULL)

struct io {
  // 0 for none; a file_type where files have no names, as with pipes; VALUE_UNREADABLE; or else the
  // id of a text.
  __u64 file;
  __u64 mount;  // The id of a text, or 0.
  __u64 disk;   // As in disk_range, or 0.
  __u64 size;
  __u64 offset;
  __u32 file_type;
  __u32 pad;
};

enum { GLOB_WORDS = 4, MAX_FS_TYPES = FILTER_MAX_COMMS };

// Globs as one automaton, with a bit for each state. This is what one byte does to the states.
struct glob_step {
  __u64 reached[GLOB_WORDS];  // From the state before.
  __u64 kept[GLOB_WORDS];     // By a star.
  __u64 begun[GLOB_WORDS];    // By a NUL, which ends all others.
};

struct glob_set {
  __u64 last[GLOB_WORDS];
  struct glob_step steps[256];
};

enum { DIRECTION_READ = 1, DIRECTION_WRITE = 2 };

struct file_settings {
  __u32 types;  // A bit for each wanted file_type; 0 for all.
  __u32 fs_count;
  __u32 glob_words;
  __u32 directions;
  __u32 page_shift;
  __u32 pad;
  struct short_name fs_types[MAX_FS_TYPES];
  struct glob_set globs;
};

ABI_SIZE(io_arguments, 6);
ABI_SIZE(io, 48);
ABI_SIZE(file_settings, 24888);
