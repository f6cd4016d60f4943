#pragma once

#include "userfunc/body.h"

namespace readlat::userfunc {

/// The instructions of a function of the code's Go table.
struct GoCode {
  /// Without the constants that arm64 code keeps among its instructions.
  Piece piece;
  symbols::GoTable::Stretches frame_sizes;
  /// Why the instructions may not be the true ones, as a clause. No probe may then be set.
  std::string doubt;
};

GoCode decode_go(Code& code, const symbols::GoFunction& function);

/// The probes for a function of the code's Go table. The caller fills in `body.go`.
BodyPlan plan_go_body(Code& code, const symbols::GoFunction& function, Returns returns);

}  // namespace readlat::userfunc
