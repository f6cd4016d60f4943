// bench_user_calls CALLS FUNCTION waits for a line, calls the function so often, and prints the
// nanoseconds that one call took.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// The three commonest starts of a function. The kernel emulates a push and a branch at a probe, and
// steps over the rest. Each function calls another, and has one return.
#if defined(__x86_64__)
#define FUNCTION(name, start, end)                                                 \
  __asm__(".text; .globl " #name "; .type " #name ", @function; " #name ": " start \
          "; call helper; " end "; ret; .size " #name ", . - " #name);             \
  void name(long value)
#else
#define FUNCTION(name, start, end)                  \
  __attribute__((noinline)) void name(long value) { \
    helper();                                       \
    __asm__ volatile("");                           \
  }
#endif

__attribute__((noinline, used)) void helper(void) {
  __asm__ volatile("" ::: "memory");
}

FUNCTION(starts_with_push, "push %rbx", "pop %rbx");
FUNCTION(starts_with_test, "test %rdi, %rdi; js 1f; push %rbx", "pop %rbx; 1: nop");
FUNCTION(starts_with_sub, "sub $8, %rsp; test %rdi, %rdi; js 1f", "1: add $8, %rsp");

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char** argv) {
  const long calls = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
  if (calls <= 0 || getchar() == EOF) return 2;
  void (*work)(long) = starts_with_push;
  if (strcmp(argv[2], "starts_with_test") == 0) work = starts_with_test;
  if (strcmp(argv[2], "starts_with_sub") == 0) work = starts_with_sub;
  const double start = now();
  for (long i = 0; i < calls; ++i) work(i);
  printf("%.1f\n", (now() - start) / (double)calls);
  return 0;
}
