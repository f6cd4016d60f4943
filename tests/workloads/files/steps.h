#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

/// What the steps work on.
struct State {
  int file = -1;
  /// The file that was current before, or the other end of a pipe, a socket or a terminal.
  int other = -1;
  size_t size = 4096;
  off_t offset = 0;
  /// Aligned for direct I/O.
  char* buffer = nullptr;
};

constexpr size_t kLargest = 8 << 20;

/// Ends the program unless `holds`.
void require(bool holds, const std::string& what);

/// These are false if `step` is not one of theirs.
bool choose_place(State& state, const std::string& step, const std::string& value);
bool transfer(const State& state, const std::string& step);

/// Makes one io_uring request, waits for it, and gives its result.
int ring_request(const State& state, uint8_t operation);

/// Operations of io_uring that are newer than Debian 12's headers.
enum : uint8_t { kRingReadMultishot = 49, kRingReadvFixed = 60, kRingWritevFixed = 61 };
