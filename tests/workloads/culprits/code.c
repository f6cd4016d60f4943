// Calls that are slow for the code that they run, or for their values.

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "culprits.h"

/// Over all calls, this takes more time than rebuild_index() does.
NAMED void checksum(void) {
  burn(600 * kMicrosecond);
}

NAMED void rebuild_index(void) {
  burn(26 * kMillisecond);
}

NAMED void log_miss(void) {
  burn(4 * kMillisecond);
}

NAMED void lookup(struct call* call) {
  if (!call->planted) return;
  const int64_t start = now_ns();
  rebuild_index();
  call->cause_ns = now_ns() - start;
  log_miss();
  NO_TAIL_CALL();
}

/// It ends in a tail call, so lookup() appears right below handle().
static void run_helpers(struct call* call) {
  const int64_t start = now_ns();
  checksum();
  call->decoy_ns = now_ns() - start;
  lookup(call);
}

/// Makes "link0", which leads to "d" through nearly as many links and names as the kernel allows.
static void make_long_path(void) {
  enum { kLinks = 38, kDetours = 800 };
  require(mkdir("d", 0700) == 0 || errno == EEXIST, "mkdir");
  for (int i = 0; i < kLinks; ++i) {
    char name[16];
    char target[4096];
    char* end = target;
    for (int detour = 0; detour < kDetours; ++detour) end = stpcpy(end, "d/../");
    snprintf(end, sizeof name, i + 1 < kLinks ? "link%d" : "d", i + 1);
    snprintf(name, sizeof name, "link%d", i);
    require(symlink(target, name) == 0 || errno == EEXIST, "symlink");
  }
}

NAMED void stat_path(struct call* call) {
  struct statx status;
  const int64_t start = now_ns();
  require(statx(AT_FDCWD, call->planted ? "link0" : "d", 0, STATX_SIZE, &status) == 0, "statx");
  if (call->planted) call->cause_ns = now_ns() - start;
}

NAMED void answer(struct call* call) {
  burn(300 * kMicrosecond);
  if (!call->planted) return;
  const int64_t start = now_ns();
  burn(10 * kMillisecond);
  call->cause_ns = now_ns() - start;
}

/// Quick enough for very many calls, which fall in many bands.
NAMED void answer_quickly(struct call* call) {
  burn(call->planted ? 100 * kMicrosecond : now_ns() % (8 * kMicrosecond));
}

static void mark_kind(struct call* call, bool rare) {
  if (rare) call->kind = KIND_SCAN;
}

static void mark_tenant(struct call* call, bool rare) {
  if (rare) call->tenant = 42;
}

static void mark_token(struct call* call, bool rare) {
  if (rare) call->token = "s3cret-slow";
}

static void mark_caller(struct call* call, bool rare) {
  call->nightly = rare;
}

static void mark_result(struct call* call, bool rare) {
  if (rare) call->result = -5;
}

const struct culprit kCodeCulprits[] = {
    {.name = "helper", .call = run_helpers},
    {.name = "path", .call = stat_path, .start = make_long_path},
    {.name = "kind", .call = answer, .prepare = mark_kind},
    {.name = "ids", .call = answer_quickly, .prepare = mark_kind},
    {.name = "tenant", .call = answer, .prepare = mark_tenant},
    {.name = "token", .call = answer, .prepare = mark_token},
    {.name = "caller", .call = answer, .prepare = mark_caller},
    {.name = "result", .call = answer, .prepare = mark_result},
    {},
};
