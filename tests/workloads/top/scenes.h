#pragma once

#include "../culprits/culprits.h"

/// One process of a scene. It lives as long as the workload.
struct actor {
  const char* scene;
  /// Its comm.
  const char* name;
  /// Runs each time that the scene is played.
  void (*play)(void);
  /// Runs once, before the workload says that it is ready. It may be null.
  void (*prepare)(void);
  /// The scene ends without waiting for `play` to return.
  bool stays_behind;
};

/// Each list ends with an entry that has no name. The actors of a scene follow each other.
extern const struct actor kDaemonActors[];
extern const struct actor kVictimActors[];
extern const struct actor kBustleActors[];

/// A pipe that the actors of one scene share. By a byte in it, one tells another to go on.
extern int cues[2];
void give_cue(void);
void await_cue(void);

/// Every actor starts on the first CPU that the workload may use.
void move_to_last_cpu(void);

/// Prints the line "NAME.LABEL=VALUE".
void say(const char* name, const char* label, int64_t value);

/// Computes for `ns` by the given clock.
void spin(clockid_t clock, int64_t ns);

/// Runs `body` in that many threads, and returns the sum of their results.
int64_t sum_over_threads(int count, int64_t (*body)(int index));
