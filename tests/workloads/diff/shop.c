// shop SCENE calls handle() in a loop. Version 1.3 is slower than 1.2, for the reason that SCENE
// names: frame, wait, lock, heap-lock, value or counter.
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define VISIBLE __attribute__((noipa))

enum { REGRESSED = MINOR > 2, CALLS = 400, PAGE = 4096, PAGES = 256 };
enum kind { KIND_GET, KIND_PUT, KIND_SCAN };

static const char* scene;
static pthread_mutex_t stock_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t* lock = &stock_lock;
static sem_t restock_wanted, restock_begun;

static int is_scene(const char* name) {
  return strcmp(scene, name) == 0;
}

static inline __attribute__((always_inline)) void compute(unsigned steps) {
  for (unsigned i = 0; i < steps; i++) __asm__ volatile("" : "+r"(i));
}

VISIBLE static void parse(void) {
  compute(100000);
}

VISIBLE static void validate(void) {
  compute(2000000);
}

VISIBLE static void back_off(void) {
  usleep(2000);
}

VISIBLE static void restock(void) {
  pthread_mutex_lock(lock);
  sem_post(&restock_begun);
  usleep(REGRESSED ? 10000 : 1000);
  pthread_mutex_unlock(lock);
}

static void* run_restocker(void* unused) {
  pthread_setname_np(pthread_self(), "restocker");
  while (sem_wait(&restock_wanted) == 0) restock();
  return unused;
}

VISIBLE static void reserve(void) {
  pthread_mutex_lock(lock);
  pthread_mutex_unlock(lock);
}

VISIBLE static void fill_buffer(void) {
  const size_t size = (size_t)(REGRESSED ? PAGES : 1) * PAGE;
  char* buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (buffer == MAP_FAILED) abort();
  for (size_t at = 0; at < size; at += PAGE) buffer[at] = 1;
  munmap(buffer, size);
}

VISIBLE static void handle(enum kind kind) {
  parse();
  reserve();
  if (is_scene("counter")) fill_buffer();
  if (!REGRESSED) return;
  if (is_scene("frame")) validate();
  if (is_scene("wait")) back_off();
  if (is_scene("value") && kind == KIND_SCAN) usleep(10000);
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  scene = argv[1];
  if (is_scene("heap-lock")) {
    lock = malloc(sizeof *lock);
    pthread_mutex_init(lock, NULL);
  }
  sem_init(&restock_wanted, 0, 0);
  sem_init(&restock_begun, 0, 0);
  pthread_t restocker;
  pthread_create(&restocker, NULL, run_restocker, NULL);
  for (int i = 0; i < CALLS; i++) {
    const int is_rare = i % 4 == 0;
    if (is_rare && strstr(scene, "lock") != NULL) {
      sem_post(&restock_wanted);
      sem_wait(&restock_begun);
    }
    handle(is_rare ? KIND_SCAN : (i % 2 == 0 ? KIND_GET : KIND_PUT));
  }
  return 0;
}
