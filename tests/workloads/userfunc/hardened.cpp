// It is built with each kind of hardening, and has what those change: checked arithmetic next to
// landing pads, a switch, and calls and tail calls through pointers. It prints what it computed.

#include <cstdio>

namespace {

struct Guard {
  ~Guard() { std::puts("unwound"); }
};

volatile int sink;

}  // namespace

[[gnu::noinline]] int risky(int value) {
  if (value == 3) throw int{value};
  return value;
}

int (*volatile pointer)(int) = risky;

[[gnu::noinline]] int guarded(int value) {
  const Guard guard;
  return risky(value) + value;
}

[[gnu::noinline]] int calls_pointer(int value) {
  return pointer(value) * value;
}

[[gnu::noinline]] int jumps_to_pointer(int value) {
  return pointer(value);
}

[[gnu::noinline]] int catches(int value) {
  try {
    return risky(value) - sink;
  } catch (int thrown) {
    return thrown * sink;
  }
}

[[gnu::noinline]] int chooses(int value) {
  switch (value) {
    case 0:
      return sink + 7;
    case 1:
      return sink * 5;
    case 2:
      return sink ^ 9;
    case 3:
      return sink - 11;
    case 4:
      return sink / 3;
    default:
      return 0;
  }
}

// A macro, so that each function is called directly.
#define TRY(call)                  \
  try {                            \
    std::printf("%d\n", call);     \
  } catch (int) {                  \
    std::puts("caught in " #call); \
  }

int main(int argc, char**) {
  for (int value = argc - 1; value < 5; ++value) {
    TRY(guarded(value))
    TRY(calls_pointer(value))
    TRY(jumps_to_pointer(value))
    TRY(catches(value))
    TRY(chooses(value))
  }
}
