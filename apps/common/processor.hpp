#pragma once

#include <cstdint>

namespace apps {

/// Where an application's kernels run.
enum class Processor : std::uint8_t { cpu, gpu };

[[nodiscard]] inline Processor processor_for(bool has_gpu_flag) {
  return has_gpu_flag ? Processor::gpu : Processor::cpu;
}

inline constexpr const char* gpu_flag_help =
    "Compute on a GPU, or on its emulation if there is none";

}  // namespace apps
