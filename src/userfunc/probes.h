#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "userfunc/file.h"

namespace readlat::symbols {
class ElfFile;
}

namespace readlat::userfunc {

/// How the end of a call is seen.
enum class Returns {
  kAuto,
  /// A probe on each instruction that leaves the function. The stack is left as it is.
  kInstructions,
  /// The kernel's return probe, uretprobe, which swaps the return address for its trampoline's.
  kTrampoline,
  /// Not at all, since only the entry is wanted.
  kNone,
};

/// An instruction that shows that a call is ending. If the body is nothing but that instruction,
/// it is the entry too, and the entry's probe must run first.
struct ReturnPoint {
  enum class Kind : uint8_t {
    /// The stack pointer and the return address are what they were at the entry.
    kReturn,
    /// As kReturn, at a tail call that cannot be followed. The call goes on, and is lost as
    /// `end_unseen` unless a kAfterCall sees it come back.
    kJumpAway,
    /// In a caller, the instruction to which the call returns. Nothing else may lead there.
    kAfterCall,
    /// No call ends here.
    kPass,
  };

  uint64_t offset = 0;
  /// Other calls pass here too, so a hit that matches no frame is not an unmatched return.
  bool shared = false;
  Kind kind = Kind::kReturn;
  /// This is the target of a tail call, whose jump is a point that `hands_over`. A traced call that
  /// seems to get here without passing that jump was left by an exception or longjmp.
  bool arrives = false;
  bool hands_over = false;

  bool operator==(const ReturnPoint&) const = default;
};

/// An instruction in Go's runtime at which something happens to a goroutine.
struct GoEvent {
  enum class Kind : uint8_t {
    /// At the end of runtime.Goexit, on the goroutine's own stack. None of its calls will return.
    kExit,
    /// The first argument is a goroutine that has ended, in whatever way.
    kEnd,
    /// The first argument is a goroutine whose wait is over, and which is about to be queued.
    kWake,
    /// A call of runtime.gogo, whose argument says where a goroutine goes on: after a panic that it
    /// has recovered from, or for any other reason.
    kRecover,
    kResume,
    /// The goroutine that a thread runs is about to leave it: to wait, or while it could still run.
    /// No other thread can have taken it yet. It is on its own stack at a kPark, and at a kYield
    /// outside runtime.newstack, where the register holds the thread's g0 instead.
    ///
    /// A kResume may name a g0, when a locked thread ends.
    /// A goroutine that a C thread calls into starts and stops running with neither.
    kPark,
    kYield,
  };

  uint64_t offset = 0;
  Kind kind = Kind::kExit;
};

/// What the functions of one Go program share.
struct GoRuntime {
  /// Those of kExit and kRecover.
  std::vector<GoEvent> unwinding;
  /// The others. It is empty if they cannot all be found, and then the clause says why.
  std::vector<GoEvent> switches;
  std::string no_switches_because;
  /// Those of kEnd. Only spans need them, since a call has returned or been unwound by then.
  std::vector<GoEvent> endings;
};

/// One piece of code with one entry. Offsets are in the file.
struct Body {
  std::shared_ptr<const File> file;
  uint64_t entry = 0;
  /// The bytes that the function has put on its stack at `entry`. 0 with the trampoline.
  unsigned pushed = 0;
  /// Use the kernel's return probe; `returns` is then empty.
  bool trampoline = false;
  /// Where calls end. The list is also empty for a function that never returns.
  std::vector<ReturnPoint> returns;
  /// The trampoline is safe in the query's processes, but could kill another user of the library.
  /// It must not be set in any other.
  bool unsafe_elsewhere = false;

  /// Set for a Go function. At `entry` and at each of its `returns`, the stack pointer is as the
  /// call left it, and the goroutine is in its register.
  std::shared_ptr<const GoRuntime> go;
  /// The jumps by which a Go function starts again, once its stack has grown.
  std::vector<uint64_t> restarts;
  /// As `entry`, but past the check of the stack, so that each call gets there once.
  uint64_t past_restarts = 0;

  /// For its types: the file, and the address at which the function starts.
  std::shared_ptr<symbols::ElfFile> elf;
  uint64_t address = 0;
  /// It is no copy that the compiler has made, and may call in another way.
  bool is_original = true;
};

}  // namespace readlat::userfunc
