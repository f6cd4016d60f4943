// Calls functions with known arguments. Each word of the command line is a scene.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// A weak function may be replaced, so no compiler changes how it is called.
#define OPAQUE __attribute__((noinline, weak))

enum kind { GET, PUT, PURGE = -3 };

struct owner {
  char name[8];
  const char* group;
};

struct request {
  long id;
  struct owner* owner;
  unsigned urgent : 1;
  int level : 5;
  union {
    uint16_t shard;
    uint8_t low;
  };
  struct {
    int64_t bytes;
  } size;
};

struct pair {
  int first, second;
  long third;
};

struct large {
  long words[4];
};

volatile long sink;
int counters[4];

OPAQUE int dispatch(int code, const char* tenant, enum kind kind, struct request* request) {
  sink = code + kind + (long)tenant + (long)request;
  return code < 0 ? code : 1;
}

OPAQUE uint64_t wide(uint8_t a, int16_t b, double skipped, uint64_t c, long d, long e, long f,
                     long g, long h, int i) {
  sink = a + b + (long)skipped + d + e + f + g + h + i;
  return c;
}

OPAQUE void by_value(struct pair pair, int after, struct large large, int last) {
  sink = pair.first + pair.second + pair.third + after + large.words[1] + last;
}

OPAQUE struct large returns_large(long seed) {
  return (struct large){{seed}};
}

OPAQUE void call_back(void* pointer) {
  sink = (long)pointer;
}

OPAQUE long measure(const char* text) {
  return (long)strlen(text);
}

// gcc makes a copy of it that takes only `used`.
static __attribute__((noinline)) long copied(long dropped, long constant, long used) {
  (void)dropped;
  return sink = used * constant;
}

static __attribute__((noinline)) long private_sum(long first) {
  return first + sink;
}

OPAQUE void nap(int milliseconds) {
  usleep(milliseconds * 1000);
  sink++;
}

OPAQUE void middle(int milliseconds) {
  volatile char far_from_the_top[12000];
  far_from_the_top[0] = (char)milliseconds;
  nap(far_from_the_top[0]);
  sink++;
}

// These two have frames of one size.
OPAQUE void from_left(int milliseconds) {
  middle(milliseconds);
  sink++;
}

OPAQUE void from_right(int milliseconds) {
  middle(milliseconds);
  sink--;
}

OPAQUE void from_near(void) {
  nap(0);
  sink += 2;
}

OPAQUE int descend(int levels) {  // NOLINT(misc-no-recursion)
  usleep(100000);
  return levels == 0 ? 0 : (int)(sink = descend(levels - 1)) + 1;
}

static void* serve(void* unused) {
  char red[] = "red", blue[] = "blue";
  struct owner owner = {"ann", blue};
  struct request request = {
      .id = 7, .owner = &owner, .urgent = 1, .level = -9, .shard = 0x1234, .size = {5000}};
  for (int i = 0; i < 30; i++) dispatch(1, red, GET, &request);
  for (int i = 0; i < 20; i++) dispatch(2, blue, PUT, &request);
  for (int i = 0; i < 10; i++) dispatch(-5, NULL, PURGE, NULL);
  return unused;
}

static void threads(void) {
  pthread_t all[8];
  for (int i = 0; i < 8; i++) pthread_create(&all[i], NULL, serve, NULL);
  for (int i = 0; i < 8; i++) pthread_join(all[i], NULL);
}

static void places(void) {
  wide(200, -2, 0.5, UINT64_MAX - 1, 4, 5, 6, 7, 8, -9);
  by_value((struct pair){1, -2, 3}, 4, (struct large){{5, 6}}, 7);
  sink = returns_large(11).words[0];
  sink = copied(sink, 3, sink) + copied(sink + 1, 3, sink);
  sink = private_sum(sink);
  call_back((void*)&nap);
  call_back(&counters[2]);
}

static void strings(void) {
  char text[400] = "(unreadable)";
  measure(text);
  strcpy(text, "a\n\x1b[2J\"<b>\xff");  // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
  measure(text);
  memset(text, 'x', sizeof text - 1);
  measure(text);
  // A page that is not in memory until the call touches it.
  FILE* file = tmpfile();
  if (!file || fputs("on disk", file) < 0 || fflush(file) != 0) exit(1);
  measure(mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fileno(file), 0));
  if (fclose(file) != 0) exit(1);
}

static void stacks(void) {
  // The first calls teach readlat these frames.
  for (int i = 0; i < 2; i++) {
    (i ? from_left : from_right)(0);
    usleep(200000);
    (i ? from_left : from_right)(0);
    usleep(200000);
  }
  for (int i = 0; i < 30; i++) (i % 3 ? from_left : from_right)(i % 3 ? 0 : 10);
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "serve") == 0) serve(NULL);
    if (strcmp(argv[i], "threads") == 0) threads();
    if (strcmp(argv[i], "places") == 0) places();
    if (strcmp(argv[i], "strings") == 0) strings();
    if (strcmp(argv[i], "stacks") == 0) stacks();
    if (strcmp(argv[i], "near") == 0) from_near();
    if (strcmp(argv[i], "nested") == 0) sink = descend(3);
  }
  return 0;
}
