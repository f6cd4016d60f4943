// Points: the places at which spans start and end.
#pragma once

#include "abi/sites.h"

enum { MAX_POINTS = 2048, MAX_ID_RECIPES = 256, SPAN_TALLIES = 256 };

enum point_flag {
  POINT_ENDS = 1 << 0,
  // Its span belongs to a goroutine, whichever threads that runs on.
  POINT_IN_GOROUTINE = 1 << 1,
  // Its ids mean something only in one process.
  POINT_ID_OF_PROCESS = 1 << 2,
  // It is an end, and the next span starts at the same place. The kernel runs two probes of one
  // place in an order that depends on their kind, so one probe does both.
  POINT_RESTARTS = 1 << 3,
};

// The cookie of a span's probe is the number of its point. Each start has a site, since each may
// keep its arguments elsewhere. An end closes a span from any site of its target.
struct point {
  __u16 site;  // For an end, the first of its span's.
  __u16 flags;
  __u16 restart;              // For POINT_RESTARTS, the number of the start.
  __u16 id_shift;             // To the left. It drops the bits in which only a sign could differ.
  __u16 id_recipe;            // For a site that has SITE_PAIRED_BY_ID.
  __u16 syscalls[ABI_COUNT];  // For each ABI, the number of the call plus 1; 0 for none.
};

// What tells why a span loses its starts. It is found by the low bits of the target's number.
struct span_tally {
  __u64 unended;
  __u64 unmatched_ends;
};

ABI_SIZE(point, 16);
