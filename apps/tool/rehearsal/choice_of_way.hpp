#pragma once

#include <string>

#include "tool/rehearsal/attempt.hpp"

namespace apps::tool {

/// Why the program has to be rehearsed by processes, given `first`, the plan's first run in one
/// process. Empty if that way is right for it, or if it fails either way. To tell, it runs the
/// program silently on a few processes, and compares the counts.
[[nodiscard]] std::string reason_for_processes(const Plan& plan, const Setting& setting,
                                               const Attempt& first);

}  // namespace apps::tool
