#include "symbol_options.h"

#include "symbols/debuginfod.h"

namespace readlat::cli {

void add_symbol_options(Parser& parser) {
  parser.flag("--debuginfod", "get missing debug files from the servers in DEBUGINFOD_URLS",
              symbols::enable_debuginfod);
}

}  // namespace readlat::cli
