#include "trace/read/orphans.h"

#include <array>

#include "trace/read/slots.h"

namespace readlat::trace {

void drop_orphans(const Engine& engine, const std::set<uint64_t>& ended) {
  if (ended.empty()) return;
  const int program = bpf_program__fd(engine.program(&Programs::drop_orphan));
  uint64_t index = 0;
  for_each_slot(engine, [&](const Slot& slot) {
    const std::array<uint64_t, 2> arguments{index++, load(slot.header.owner)};
    if (!ended.contains(load(slot.header.process))) return;
    bpf_test_run_opts run{
        .sz = sizeof run, .ctx_in = arguments.data(), .ctx_size_in = sizeof arguments};
    if (bpf_prog_test_run_opts(program, &run) != 0)
      throw os_error("cannot free the calls of a process that has ended");
  });
}

}  // namespace readlat::trace
