// bench_queries COUNT waits for a line, passes two USDT probes so often, and prints the nanoseconds
// that one pair took.

#include <stdio.h>
#include <stdlib.h>
#include <sys/sdt.h>
#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char** argv) {
  static const char* const statements[] = {"BEGIN;", "SELECT name FROM users;", "END;"};
  const long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
  if (count <= 0 || getchar() == EOF) return 2;
  const double start = now();
  for (long id = 1; id <= count; ++id) {
    STAP_PROBE2(bench, query__start, statements[id % 3], id);
    STAP_PROBE2(bench, query__done, statements[id % 3], id);
  }
  printf("%.1f\n", (now() - start) / (double)count);
  return 0;
}
