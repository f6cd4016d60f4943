#include "symbol_options.h"

namespace readlat::cli {

void add_symbol_options(Parser& /*parser*/) {}

}  // namespace readlat::cli
