#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What a ledger says of GPUs. docs/ledger.md defines the fields.

namespace bsp {

/// One launch of a kernel, as far as its cost goes.
struct Launch {
  using Shape = std::array<double, 3>;

  double flops = 0;
  double bytes = 0;
  /// The work items along x, y and z. With none, the shape of the launch costs nothing.
  Shape items{0, 1, 1};
  /// The items that one block works on.
  Shape tile{256, 1, 1};
  /// Of a block.
  double threads = 256;
  double shared_bytes = 0;
  /// Of a thread.
  double registers = 32;
  /// The share of a warp's lanes that its branches leave active.
  double branch_efficiency = 1;
  /// The elements from one thread's access to its neighbour's.
  double stride = 1;
  /// Below 8, the flops count as single precision.
  double element_bytes = 8;

  bool operator==(const Launch&) const = default;
};

/// A copy or a launch, or several equal ones in a row.
struct GpuOperation {
  enum class Kind : std::uint8_t { h2d, kernel, d2h };

  Kind kind = Kind::kernel;
  /// For a copy: the kernel that needs the data, or that made it.
  std::string kernel{};
  /// Of a copy, only `bytes` counts.
  Launch launch{};
  double count = 1;
  /// Of all `count`, from the events of a real GPU.
  std::optional<double> seconds = std::nullopt;
};

/// What some ranks each gave their GPU in one superstep.
struct GpuWork {
  /// The lowest of them.
  int rank = 0;
  int rank_count = 1;
  /// The most that any of them did on its host, declared and timed.
  double w = 0;
  double host_seconds = 0;
  std::vector<GpuOperation> operations{};
};

}  // namespace bsp
