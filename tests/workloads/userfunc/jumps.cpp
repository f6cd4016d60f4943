// Functions that end in a jump, in a program with exceptions. Each call takes 5 ms or more.

#include "acts.h"

namespace {

volatile int sink;

KEEP int nap(int throws) {
  sleep_ms(5);
  if (throws != 0) throw int{throws};
  return sink;
}

int (*volatile hook)(int) = nap;

}  // namespace

KEEP int to_library(int value) {
  sink = value;
  return library_nap(5);
}

KEEP int to_callback(int throws) {
  sink = throws;
  return library_visit(nap, throws);
}

KEEP int to_pointer(int throws) {
  sink = throws;
  return hook(throws);
}

KEEP int only_jumps(int throws, int (*function)(int)) {
  return function(throws);
}

KEEP int always_forwards(int throws) {
  sink = 1;
  return to_pointer(throws);
}

KEEP int may_forward(int throws) {
  return throws != 0 ? to_pointer(throws) : sink;
}

KEEP int ordinary(int throws) {
  return nap(throws) + 1;
}

KEEP int to_pointer_or_ordinary(int value) {
  return value == 0 ? hook(0) : ordinary(0);
}

KEEP void lone_return() {}

// Its first instruction is the start of its loop.
KEEP int count_down(volatile int* rounds) {
  while (*rounds > 0) *rounds = *rounds - 1;
  return 0;
}

volatile int rounds_left;

// The loop branches to a cold part.
KEEP int check_each(volatile int* rounds) {
  for (int i = 0; i < 1'000'000; ++i) {
    if (sink < 0) throw int{i};
  }
  return count_down(rounds);
}

KEEP int to_loops() {
  rounds_left = nap(0) * 0 + 1'000'000;
  return check_each(&rounds_left);
}

// 1 throws before the jump, and 2 after it.
KEEP int to_ordinary(int throws) {
  sink = nap(throws & 1);
  return ordinary(throws & 2);
}

namespace {

// The handler goes on at the instruction after the call.
void catch_and_go_on() {
  try {
    to_pointer(1);
  } catch (int) {
    sleep_ms(1);
  }
  sink = 2;
}

KEEP void call_may_forward(int throws) {
  sink = may_forward(throws);
}

// The second call returns to the very place that the first, which threw, never reached.
void forward_once() {
  for (int throws = 1; throws >= 0; --throws) {
    try {
      call_may_forward(throws);
    } catch (int) {
      sink = 3;
    }
  }
}

KEEP void call_through(int (*function)(int), int throws = 0) {
  sink = function(throws);
}

// Each call that throws is followed by one of its tail callee, from the same place.
void throw_then_call_the_callee() {
  for (int throws = 2; throws >= 0; --throws) {
    try {
      call_through(to_ordinary, throws);
    } catch (int) {
      sink = 4;
    }
    call_through(ordinary);
  }
}

// The second call passes a return that the first could have ended at, with the same caller.
void share_a_caller() {
  call_through(to_pointer_or_ordinary);
  call_through(ordinary);
  sink = to_pointer_or_ordinary(1);
}

void throw_through_callback() {
  try {
    sink = to_callback(1);
  } catch (int) {
    sink = to_callback(0);
  }
}

}  // namespace

int main(int, char** argv) {
  const Act acts[] = {{"library", [] { call_through(to_library); }},
                      {"callback", throw_through_callback},
                      {"direct", [] { sink = to_pointer(0); }},
                      {"indirect", [] { call_through(to_pointer); }},
                      {"only_jumps", [] { sink = only_jumps(0, hook); }},
                      {"forwarded", [] { sink = always_forwards(0); }},
                      {"caught", catch_and_go_on},
                      {"forward_once", forward_once},
                      {"shared", share_a_caller},
                      {"callee", throw_then_call_the_callee},
                      {"loops", [] { sink = to_loops(); }},
                      {"lone_return", lone_return},
                      {nullptr, nullptr}};
  return run_acts(argv, acts);
}
