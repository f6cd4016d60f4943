#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// A function that keeps its name and is really called.
#ifdef __clang__
#define KEEP __attribute__((noinline, used))
#else
#define KEEP __attribute__((noipa, used))
#endif

struct Act {
  const char* name;
  void (*run)(void);
};

// The arguments are pairs: the name of an act, and how often to run it. The act "wait" prints
// "ready" and reads a line. Prints "done" at the end. `acts` ends with a null name.
int run_acts(char** argv, const struct Act* acts);

// Exits with status 3 unless `holds`: a tracer has changed what the program does.
void require(int holds);

void sleep_ms(long milliseconds);

// From libuser_library.
int library_leaf(int value);
int library_nap(int milliseconds);
int library_visit(int (*visit)(int), int value);

#ifdef __cplusplus
}
#endif
