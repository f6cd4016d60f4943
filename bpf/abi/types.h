// What every header in this folder starts with. They are compiled for both BPF and C++.
#pragma once

// For the lines or columns of a table that are not wanted.
#define SKIP(...)

#ifdef __bpf__
#include "vmlinux.h"
#define ABI_SIZE(type, bytes) _Static_assert(sizeof(struct type) == (bytes), #type)
#else
#include <linux/types.h>
#define ABI_SIZE(type, bytes) static_assert(sizeof(struct type) == (bytes))
#endif
