#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// \file
/// The GPU work that a ledger records. docs/formats.md gives its keys in the file.

namespace bsp {

/// The properties of a kernel launch that determine its cost.
///
///     bsp::Launch stencil{.flops = 5e6, .bytes = 16e6};
///     stencil.items = {1000, 1000, 1};
///     stencil.tile = {32, 8, 1};
struct Launch {
  /// Sizes along x, y and z.
  using Shape = std::array<double, 3>;

  /// The declared flops of the whole launch.
  double flops = 0;
  /// The declared device memory traffic of the whole launch.
  double bytes = 0;
  /// The work items along x, y and z. If any is 0, the model ignores partly filled warps, tiles and
  /// waves.
  Shape items{0, 1, 1};
  /// The items that one block works on.
  Shape tile{256, 1, 1};
  /// The threads of one block.
  double threads = 256;
  /// The shared memory of one block.
  double shared_bytes = 0;
  /// The registers of one thread.
  double registers = 32;
  /// The fraction of a warp's lanes that stay active under branch divergence.
  double branch_efficiency = 1;
  /// The distance, in elements, between the accesses of neighbouring threads.
  double stride = 1;
  /// The size of an array element. Below 8, the flops count as single precision.
  double element_bytes = 8;

  /// Whether all fields are equal.
  bool operator==(const Launch&) const = default;
};

/// A copy or a kernel launch, repeated `count` times.
struct GpuOperation {
  /// Whether an operation is a launch or a copy, and in which direction.
  enum class Kind : std::uint8_t {
    /// A copy from the host to the device.
    h2d,
    /// A kernel launch.
    kernel,
    /// A copy from the device to the host.
    d2h
  };

  /// A launch by default. For a copy, it gives the direction.
  Kind kind = Kind::kernel;
  /// The kernel's name. For a copy, the kernel that needs the data or that produced it.
  std::string kernel{};
  /// For a copy, only `launch.bytes` is used.
  Launch launch{};
  /// The number of equal operations. `launch` describes one of them.
  double count = 1;
  /// The total time of all `count` repetitions, by CUDA events. Empty without a real GPU.
  std::optional<double> seconds = std::nullopt;
  /// For a copy: it holds ghosts for other ranks, or from them. A ledger lists it, without
  /// `seconds`, even where MPI took the device's buffers and it was not made.
  bool is_message = false;
  /// It was issued between the start of an exchange and its wait.
  bool is_overlapped = false;
};

/// The GPU operations that each of a set of ranks issued in one superstep. A recorded superstep has
/// at most 16 such sets; beyond that the lightest count with the next.
struct GpuWork {
  /// The lowest rank of the set.
  int rank = 0;
  /// The number of ranks in the set.
  int rank_count = 1;
  /// The most flops that any of these ranks declared on its host.
  double w = 0;
  /// The longest that any of these ranks computed on its host.
  double host_seconds = 0;
  /// Those of one rank of the set.
  std::vector<GpuOperation> operations{};
};

}  // namespace bsp
