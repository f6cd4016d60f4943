#pragma once

#include "trace/sources/plan.h"

namespace readlat::trace {

/// Binds op, peer, port, caller or stack to a site. Throws a usage error if its calls have none.
BoundValue bind_value_key(const Expression& key, const Plan& plan, unsigned site,
                          const Signature& signature);

}  // namespace readlat::trace
