// The key table: everything that --by can split calls by.
#pragma once

#include "abi/types.h"

// The first word of a line says when the key's value is taken:
//   THREAD  once for each thread, because it cannot change
//   TASK    from the current task, at each entry
//   CALL    from the call, when it ends
//   RUN     never in the kernel, because all calls share it, or it follows from a key that it needs
// The columns are the key's constant without "BY_", its name, the 8-byte words that its value
// fills, the key_format that prints it, and the features that it needs. The value comes from the
// function key_NAME() in core/key_values.bpf.h. The last lines stand for the run's expressions.
#define KEYS(THREAD, TASK, CALL, RUN)                                                              \
  TASK(COMM, comm, 2, AS_COMM, 0)                                                                  \
  THREAD(PID, pid, 1, AS_TASK_ID, 0)                                                               \
  THREAD(TID, tid, 1, AS_TASK_ID, 0)                                                               \
  CALL(CPU, cpu, 1, AS_NUMBER, 0)                                                                  \
  CALL(ERRNO, errno, 1, AS_ERRNO, FEATURE(RESULTS))                                                \
  TASK(CGROUP, cgroup, 1, AS_CGROUP, 0)                                                            \
  CALL(FILE, file, 1, AS_PATH, FEATURE(FILES) | FEATURE(PATHS) | FEATURE(BYTES))                   \
  CALL(FS, fs, 1, AS_MOUNT, FEATURE(FILES) | FEATURE(BYTES))                                       \
  CALL(FILETYPE, filetype, 1, AS_FILE_TYPE, FEATURE(FILES) | FEATURE(FILE_TYPES) | FEATURE(BYTES)) \
  CALL(SIZE, size, 1, AS_SIZE_RANGE, FEATURE(SIZES) | FEATURE(BYTES))                              \
  CALL(DEVICE, device, 1, AS_DISK, FEATURE(DISKS))                                                 \
  CALL(OP, op, 1, AS_VALUE, FEATURE(VALUES))                                                       \
  RUN(CONTAINER, container, 0, AS_CONTAINER, FEATURE(BY_CGROUP))                                   \
  RUN(POD, pod, 0, AS_POD, FEATURE(BY_CGROUP))                                                     \
  RUN(HOST, host, 0, AS_HOST, 0)                                                                   \
  TASK(UID, uid, 1, AS_NUMBER, 0)                                                                  \
  CALL(PEER, peer, 1, AS_VALUE, FEATURE(VALUES))                                                   \
  CALL(PORT, port, 1, AS_VALUE, FEATURE(VALUES))                                                   \
  CALL(CALLER, caller, 1, AS_VALUE, FEATURE(VALUES))                                               \
  CALL(STACK, stack, 1, AS_VALUE, FEATURE(VALUES))                                                 \
  CALL(LOCK, lock, 1, AS_LOCK, FEATURE(EXPLAIN))                                                   \
  CALL(EXPRESSION1, expression1, 1, AS_VALUE, FEATURE(VALUES))                                     \
  CALL(EXPRESSION2, expression2, 1, AS_VALUE, FEATURE(VALUES))                                     \
  CALL(EXPRESSION3, expression3, 1, AS_VALUE, FEATURE(VALUES))                                     \
  CALL(EXPRESSION4, expression4, 1, AS_VALUE, FEATURE(VALUES))

enum key_format {
  AS_NUMBER,
  AS_COMM,
  AS_TASK_ID,
  AS_ERRNO,
  AS_CGROUP,
  AS_CONTAINER,
  AS_POD,
  AS_PATH,
  AS_MOUNT,
  AS_FILE_TYPE,
  AS_SIZE_RANGE,
  AS_DISK,
  AS_HOST,
  AS_LOCK,
  AS_VALUE,  // One of those in abi/values.h.
};

// The value of the key errno for a call whose result says nothing about success.
#define ERROR_UNKNOWN 0xffffU

// Words that stand for no value. An argument can be any number, so these are ones that it is as
// unlikely to be as two texts are to have one id.
#define SPECIAL_WORDS 0xb5e7a1c95d3f2e60ULL
#define KEY_UNKNOWN (SPECIAL_WORDS + 0)   // The call was lost before the value could be taken.
#define KEY_GIVEN_UP (SPECIAL_WORDS + 1)  // There was no room for the value.
#define NO_VALUE (SPECIAL_WORDS + 2)
#define VALUE_UNREADABLE (SPECIAL_WORDS + 3)

static inline __attribute__((always_inline)) int is_special(__u64 word) {
  return word - SPECIAL_WORDS <= VALUE_UNREADABLE - SPECIAL_WORDS;
}

// In a run by container or pod, the cgroups of one row share a key, so that they count once for
// --max-keys. A table has a cgroup's id in the upper half of a word, and in the lower half a number
// that stands for its container and pod. The key is then that number with this bit. A cgroup that
// is not in the table keeps its id, which user space names just as well.
#define CONTAINER_NUMBER (1ULL << 63)
enum { CONTAINER_PLACE_BITS = 12 };

static inline __attribute__((always_inline)) __u64 container_place(__u64 cgroup) {
  return cgroup * 0x9e3779b97f4a7c15ULL >> (64 - CONTAINER_PLACE_BITS);
}

// The most words that the keys of one run fill. The programs have a key on their small stack.
enum { KEY_WORDS = 16 };

// The rest is derived from the table.

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KEY_CONSTANT(NAME, ...) BY_##NAME,
#define KEY_BIT(NAME, ...) | 1ULL << BY_##NAME
#define KEY_FIELD(NAME, name, words, ...) __u64 name[words];
// NOLINTEND(bugprone-macro-parentheses)

enum key { KEYS(KEY_CONSTANT, KEY_CONSTANT, KEY_CONSTANT, KEY_CONSTANT) KEY_COUNT };

#define THREAD_KEYS (0 KEYS(KEY_BIT, SKIP, SKIP, SKIP))
#define TASK_KEYS (0 KEYS(KEY_BIT, KEY_BIT, SKIP, SKIP))
#define CALL_KEYS (0 KEYS(SKIP, SKIP, KEY_BIT, SKIP))

// Where a call was made. IN_UNKNOWN is for a disk request that nobody was seen to submit.
enum context { IN_TASK, IN_SOFTIRQ, IN_HARDIRQ, IN_NMI, IN_UNKNOWN, CONTEXT_COUNT };

// Who made a call: the values of the THREAD and TASK keys. They are 0 outside IN_TASK.
struct task_keys {
  KEYS(KEY_FIELD, KEY_FIELD, SKIP, SKIP)
  __u64 context;
};

// What tells one row from another. `words` holds the values of the run's keys with no gaps: first
// the task's and then the call's, each in the table's order.
struct row_key {
  __u32 target;
  __u32 context;
  __u64 words[KEY_WORDS];
};
