// The tracer. It is one object, so that every kind of probe shares the same maps; a run loads only
// the programs that its plan needs.
#include "common.bpf.h"

#include "functions.bpf.h"
#include "requests.bpf.h"
#include "scheduler.bpf.h"
#include "spans.bpf.h"
#include "syscalls.bpf.h"
#include "uprobes.bpf.h"
