// Attaches a pair of the programs in floor.bpf.c until it is killed:
//
//   bench_floor fentry|kprobe|syscall [PID]
#include <unistd.h>

#include <cstdio>

#include "floor.skel.h"
#include "kernel/object.h"

int main(int argc, char** argv) try {
  using namespace readlat;
  const std::string kind = argc > 1 ? argv[1] : "";
  const auto skeleton = kernel::open_skeleton({}, floor_bpf__create_skeleton);
  bpf_program* entry = bpf_object__find_program_by_name(skeleton->obj, (kind + "_in").c_str());
  bpf_program* leave = bpf_object__find_program_by_name(skeleton->obj, (kind + "_out").c_str());
  if (entry == nullptr || leave == nullptr) throw Error("name fentry, kprobe or syscall");
  if (argc > 2) skeleton->rodata->only_pid = std::stoul(argv[2]);
  kernel::enable(entry);
  kernel::enable(leave);
  kernel::load_skeleton(*skeleton);
  const kernel::Link entry_link = kernel::attach(entry), leave_link = kernel::attach(leave);
  fputs("Tracing\n", stderr);
  pause();
} catch (const std::exception& error) {
  fprintf(stderr, "bench_floor: %s\n", error.what());
  return 1;
}
