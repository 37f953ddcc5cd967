#pragma once

#include <cstdint>

#include "tool/launching/child.hpp"

namespace apps::tool {

/// Sets the child's workers and OpenMP threads so that together they fit the cores. Left alone,
/// OpenMP would start a thread for every core on every worker. A count below 1 is not given, and
/// then an inherited variable holds. Returns the number of workers.
int share_out_cores(Child& child, std::int64_t workers, std::int64_t threads);

}  // namespace apps::tool
