#pragma once

#include "tool/rehearsal/child.hpp"

namespace apps::tool {

/// Makes `child` preload the library that counts each rank's allocations. Does nothing if that is
/// not installed beside this program, or has a path that LD_PRELOAD cannot hold.
void preload_heap_counter(Child& child);

}  // namespace apps::tool
