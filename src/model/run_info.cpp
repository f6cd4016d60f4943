#include "model/run_info.h"

#include <fmt/core.h>

#include <random>

namespace readlat::model {

std::string new_run_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace readlat::model
