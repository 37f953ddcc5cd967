#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include <bsp/cost/gpu_work.hpp>

// Writes the "gpu" list of a superstep's line.

namespace bsp::detail {

/// An integer field of Launch: its key in the ledger, and its smallest valid value.
struct LaunchField {
  const char* key;
  double Launch::* value;
  std::uint64_t least;
};

inline constexpr std::array<LaunchField, 5> launch_fields{{{"threads", &Launch::threads, 1},
                                                           {"shared", &Launch::shared_bytes, 0},
                                                           {"registers", &Launch::registers, 1},
                                                           {"stride", &Launch::stride, 1},
                                                           {"element", &Launch::element_bytes, 1}}};

/// The list as JSON.
[[nodiscard]] std::string gpu_work_text(std::span<const GpuWork> all);

}  // namespace bsp::detail
