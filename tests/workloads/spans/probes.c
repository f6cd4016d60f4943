// USDT probes with known arguments. Each word is a scene.
#define _SDT_HAS_SEMAPHORES 1  // NOLINT(bugprone-reserved-identifier)
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline, weak))
#define SEMAPHORE(name) volatile unsigned short name##_semaphore __attribute__((section(".probes")))

SEMAPHORE(shop_order__start);
SEMAPHORE(shop_order__done);
SEMAPHORE(shop_audit);
SEMAPHORE(bank_audit);

struct order {
  int number;
  short size;
};

long total = -5000000000;
int prices[] = {10, 20, 30};

static inline __attribute__((always_inline)) void finish(void) {
  STAP_PROBE(shop, order__done);
}

// An optimising compiler leaves each of these arguments where it is.

OPAQUE void in_register(const char* name, signed char value) {
  STAP_PROBE2(shop, order__start, name, value);
  finish();
}

OPAQUE void constant(const char* name) {
  STAP_PROBE2(shop, order__start, name, -42);
  finish();
}

OPAQUE void in_global(const char* name) {
  STAP_PROBE2(shop, order__start, name, total);
  finish();
}

OPAQUE void in_array(const char* name, const int* array, long index) {
  STAP_PROBE2(shop, order__start, name, array[index]);
  finish();
}

OPAQUE void in_field(const char* name, const struct order* order) {
  STAP_PROBE2(shop, order__start, name, order->size);
  finish();
}

static void sites(void) {
  for (int i = 0; i < 1; i++) in_register("register", -7);
  for (int i = 0; i < 2; i++) constant("constant");
  for (int i = 0; i < 3; i++) in_global("global");
  for (int i = 0; i < 4; i++) in_array("array", prices, 2);
  for (int i = 0; i < 5; i++) in_field("field", &(struct order){1, -300});
}

// For each line of input, it prints its semaphore, and places an order if that is set.
static void guarded(void) {
  int line = 0;
  do {
    printf("semaphore%d=%d\n", line++, shop_order__start_semaphore);
    if (shop_order__start_semaphore && line > 1) constant("guarded");
    if (fflush(stdout) != 0) exit(1);
  } while (getchar() == '\n');
}

static void audits(void) {
  STAP_PROBE(shop, audit);
  STAP_PROBE(bank, audit);
  usleep(5000);
  STAP_PROBE(shop, audit);
  STAP_PROBE(shop, audit);
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "sites") == 0) sites();
    if (strcmp(argv[i], "guarded") == 0) guarded();
    if (strcmp(argv[i], "audits") == 0) audits();
  }
  return 0;
}
