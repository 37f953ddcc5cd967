#include "tool/launching/cores.hpp"

#include <algorithm>
#include <cstdlib>

#include <bsp/runtime/rehearsal_limits.hpp>

namespace apps::tool {

int share_out_cores(Child& child, std::int64_t workers, std::int64_t threads) {
  if (const char* inherited = std::getenv("OMP_NUM_THREADS"); threads < 1 && inherited != nullptr) {
    // It may be a list, whose first number is for the outermost region.
    threads = std::strtoll(inherited, nullptr, 10);
  } else {
    child.variables["OMP_NUM_THREADS"] = std::to_string(std::max<std::int64_t>(threads, 1));
  }
  // A thread that spins while it waits would hide the part of the compute that is serial.
  if (threads > 1 && std::getenv("OMP_WAIT_POLICY") == nullptr)
    child.variables["OMP_WAIT_POLICY"] = "passive";

  if (workers < 1 && threads > 1 && std::getenv("BSP_WORKERS") == nullptr)
    workers = std::max<std::int64_t>(bsp::available_core_count() / threads, 1);
  if (workers > 0) child.variables["BSP_WORKERS"] = std::to_string(workers);
  if (const char* inherited = std::getenv("BSP_WORKERS"); workers < 1 && inherited != nullptr)
    workers = std::strtoll(inherited, nullptr, 10);
  return workers > 0 ? static_cast<int>(std::min<std::int64_t>(workers, 1 << 24))
                     : bsp::available_core_count();
}

}  // namespace apps::tool
