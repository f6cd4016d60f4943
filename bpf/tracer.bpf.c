// The tracer. It is one object, so that every kind of probe shares the same maps; a run loads only
// the programs that its plan needs.
#include "core/common.bpf.h"

#include "measure/samples.bpf.h"
#include "measure/scheduler.bpf.h"
#include "probes/disks.bpf.h"
#include "probes/faults.bpf.h"
#include "probes/functions.bpf.h"
#include "probes/go.bpf.h"
#include "probes/io_uring.bpf.h"
#include "probes/runq.bpf.h"
#include "probes/spans.bpf.h"
#include "probes/syscalls.bpf.h"
#include "probes/uprobes.bpf.h"
