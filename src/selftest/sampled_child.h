#pragma once

#include <functional>

#include "model/profile/profile.h"
#include "sample/options.h"

namespace readlat::selftest {

/// Samples `work` in a child process. The child first calls `prepare`, which is not sampled.
model::Profile sample_child(sample::Options options, const std::function<void()>& prepare,
                            const std::function<void()>& work);

}  // namespace readlat::selftest
