#pragma once

#include <map>
#include <set>
#include <string>

#include "userfunc/code.h"

namespace readlat::userfunc {

/// The places in a piece at which an instruction is known to start, whatever the decoder says.
///
/// A probe is a byte written into the code, so inside an instruction it changes the program. One
/// wrong length puts the decoder out of step for a while, and these checks are there to show that.
/// A "doubt" is the text of a failed check, for a message. It is empty if the check passed.
class Boundaries {
 public:
  /// Both must outlive this.
  Boundaries(Code& code, const Piece& piece);

  /// Where the decoder and the file disagree. No probe may then stand past the piece's start.
  const std::string& doubt() const { return doubt_; }

  /// Whether a return or tail call fits what the file says about the stack there.
  std::string doubt_about_stack(const Instruction& exit) const;

  /// Whether the code that follows a return or tail call has no known way in. A byte that only
  /// looks like a return is followed by such code.
  bool is_followed_by_orphan(const Instruction& exit) const;

  /// Whether something in the piece, other than the instruction before, may lead to `address`.
  bool may_be_jumped_to(uint64_t address) const;

  /// Whether the call frame information, if there is any, has a row where a push ends.
  bool fits_push(const Instruction& push) const {
    return !described_ || known_.contains(push.end());
  }

  const std::set<uint64_t>& landing_pads() const { return landing_pads_; }

 private:
  void add(uint64_t address, const char* what);
  void add_symbols();
  void add_rows();
  std::string find_doubt() const;

  Code& code_;
  const Piece& piece_;
  /// The known starts of instructions, each with its evidence, such as "a symbol".
  std::map<uint64_t, const char*> known_;
  std::set<uint64_t> landing_pads_;
  std::set<uint64_t> destinations_;
  /// The piece has call frame information.
  bool described_ = false;
  /// The call frame information also covers the epilogues, which older compilers leave out.
  bool epilogues_described_ = false;
  std::string doubt_;
};

std::string cannot_decode(uint64_t address);

}  // namespace readlat::userfunc
