#pragma once

#include "parser.h"

namespace readlat::cli {

/// Where the names of a program's functions may come from.
void add_symbol_options(Parser& parser);

}  // namespace readlat::cli
