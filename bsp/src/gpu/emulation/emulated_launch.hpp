#pragma once

#include <bsp/gpu/detail/dispatch.hpp>
#include <bsp/grid/box.hpp>

#include "gpu/emulation/touch_log.hpp"

namespace bsp::detail {

/// A kernel for the emulated device, with all that it takes to order its threads and to find its
/// races.
struct EmulatedLaunch {
  std::string kernel;
  gpu::Shape items;
  int dimensions;
  /// Empty unless the launch is on a Box.
  std::vector<Index> origin;
  std::vector<WrittenArray> arrays;
  /// Whether BSP_CHECK is on.
  bool checks;
  std::function<void(RunItems)> body;

  /// Runs blocks of threads in a scrambled order, the first of them in lockstep. With `checks`, it
  /// watches every thread instead, and throws std::runtime_error at the first race.
  void operator()() const;
};

}  // namespace bsp::detail
