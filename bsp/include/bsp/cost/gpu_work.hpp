#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// The GPU work that a ledger records. docs/ledger.md defines the fields.

namespace bsp {

/// The properties of a kernel launch that determine its cost.
///
///     bsp::Launch stencil{.flops = 5e6, .bytes = 16e6};
///     stencil.items = {1000, 1000, 1};
///     stencil.tile = {32, 8, 1};
struct Launch {
  using Shape = std::array<double, 3>;

  /// The declared flops and device memory traffic of the whole launch.
  double flops = 0;
  double bytes = 0;
  /// The work items along x, y and z. If any is 0, the model ignores partly filled warps, tiles and
  /// waves.
  Shape items{0, 1, 1};
  /// The items that one block works on.
  Shape tile{256, 1, 1};
  /// The threads and the shared memory of one block.
  double threads = 256;
  double shared_bytes = 0;
  /// The registers of one thread.
  double registers = 32;
  /// The fraction of a warp's lanes that stay active under branch divergence.
  double branch_efficiency = 1;
  /// The distance, in elements, between the accesses of neighbouring threads.
  double stride = 1;
  /// The size of an array element. Below 8, the flops count as single precision.
  double element_bytes = 8;

  bool operator==(const Launch&) const = default;
};

/// A copy or a kernel launch, repeated `count` times.
struct GpuOperation {
  enum class Kind : std::uint8_t { h2d, kernel, d2h };

  Kind kind = Kind::kernel;
  /// The kernel's name. For a copy, the kernel that needs the data or that produced it.
  std::string kernel{};
  /// For a copy, only `launch.bytes` is used.
  Launch launch{};
  double count = 1;
  /// The total time of all `count` repetitions, by CUDA events. Empty without a real GPU.
  std::optional<double> seconds = std::nullopt;
  /// For a copy: it holds messages to or from other ranks, and is not made where MPI takes device
  /// buffers.
  bool is_message = false;
  /// It was issued between the start of an exchange and its wait.
  bool is_overlapped = false;
};

/// The GPU operations that each of a set of ranks issued in one superstep.
struct GpuWork {
  /// The lowest rank of the set.
  int rank = 0;
  int rank_count = 1;
  /// The largest work of any of these ranks on its host: declared flops, and measured time.
  double w = 0;
  double host_seconds = 0;
  std::vector<GpuOperation> operations{};
};

}  // namespace bsp
