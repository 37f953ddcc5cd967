#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <bsp/cost/gpu_work.hpp>

namespace bsp {

/// A card. docs/gpu-model.md defines the fields.
struct Gpu {
  std::string name{};
  std::string source{};
  /// False where the rates are quoted.
  bool is_measured = false;

  int sms = 0;
  int warp_size = 32;
  /// The limits of one SM.
  int max_warps = 64;
  int max_blocks = 32;
  int registers = 65536;
  int shared_bytes = 65536;
  /// A block's shared memory grows by the reserve, and is then rounded up to the unit.
  int shared_unit_bytes = 256;
  int shared_reserved_bytes = 0;
  /// The occupancy from which enough warps wait on memory to keep it busy.
  double saturating_occupancy = 0.5;

  /// Flop/s.
  double fp64 = 0;
  double fp32 = 0;
  /// Bytes per second.
  double bandwidth = 0;
  double h2d_bandwidth = 0;
  double d2h_bandwidth = 0;
  /// What a copy and a launch take beyond their size.
  double alpha_seconds = 0;
  double launch_seconds = 0;
  /// About fields of its file that mean nothing.
  std::vector<std::string> warnings{};

  /// That file if there is one, or else the bundled card of that name. Throws FileError.
  [[nodiscard]] static Gpu find(const std::string& path_or_name);
  [[nodiscard]] static std::vector<Gpu> bundled();
  /// The contents of a GPU file.
  [[nodiscard]] std::string to_json() const;
};

/// How many warps an SM holds of one kernel.
struct Occupancy {
  int blocks = 0;
  int warps = 0;
  /// Of the most that it can hold. 0 if the kernel cannot start.
  double fraction = 0;
  /// "warps", "blocks", "registers" or "shared memory".
  std::string_view limit;

  [[nodiscard]] static Occupancy of(const Launch& launch, const Gpu& gpu);
};

/// One launch on one card. An efficiency runs from 0 to 1.
struct KernelCost {
  Occupancy occupancy;
  /// A block's threads over the lanes of its warps.
  double lane_efficiency = 1;
  /// The items over those of all tiles.
  double tile_efficiency = 1;
  Launch::Shape padded_items{};
  double blocks = 0;
  /// A wave is one block for every SM.
  double waves = 0;
  double wave_efficiency = 1;
  double last_wave_idle = 0;
  /// The bytes asked for over those that memory moves.
  double coalescing = 1;

  double compute_seconds = 0;
  double memory_seconds = 0;
  /// The launch, and the longer of those two.
  double seconds = 0;

  /// Throws UsageError if the card cannot start that kernel.
  [[nodiscard]] static KernelCost of(const Launch& launch, const Gpu& gpu);
};

/// The sums of some copies and launches.
struct GpuCost {
  double launches = 0;
  double flops = 0;
  double bytes = 0;
  double h2d_bytes = 0;
  double d2h_bytes = 0;
  double h2d_seconds = 0;
  double kernel_seconds = 0;
  double d2h_seconds = 0;
  /// The least that the same kernels would take on one rank of the host machine.
  double on_host_seconds = 0;
  /// From a real GPU's events. No predicted figure depends on them.
  std::optional<double> measured_seconds = std::nullopt;
  std::optional<double> measured_kernel_seconds = std::nullopt;

  /// Without `on_host_seconds`. Throws as `KernelCost::of` does.
  [[nodiscard]] static GpuCost of(const GpuOperation& operation, const Gpu& gpu);
  void add(const GpuCost& other, double weight = 1);
  [[nodiscard]] double seconds() const { return h2d_seconds + kernel_seconds + d2h_seconds; }
};

/// A kernel, with the copies that it causes.
struct KernelRow : GpuCost {
  std::string name;
  /// Its longest launch. None for copies that no kernel caused.
  std::optional<Launch> longest = std::nullopt;
};

/// A run's GPU phases. Each superstep counts with its slowest rank, as for W and H.
struct GpuPrediction : GpuCost {
  Gpu gpu;
  std::vector<KernelRow> kernels;
};

}  // namespace bsp
