#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <bsp/cost/estimate.hpp>
#include <bsp/cost/gpu_work.hpp>

namespace bsp {

/// The limits and rates of a GPU, as in a GPU file (docs/formats.md).
///
///     const bsp::Gpu gpu = bsp::Gpu::find("a100");
///     const bsp::Launch axpy{.flops = 2e6, .bytes = 24e6, .items = {1e6, 1, 1}};
///     const double seconds = bsp::KernelCost::of(axpy, gpu).seconds;
struct Gpu {
  /// What the card is called in output. For a GPU file it defaults to the file's stem.
  std::string name{};
  /// Where the figures come from.
  std::string source{};
  /// True if the memory's bandwidth was measured. For a quoted figure it is false, and a
  /// prediction's interval is wider.
  bool is_measured = false;

  /// The size of the device's memory, or 0 if it is not known.
  double memory_bytes = 0;
  /// The number of streaming multiprocessors (SMs).
  int sms = 0;
  /// The threads of a warp: 32 or 64.
  int warp_size = 32;
  /// The most warps that are resident on one SM.
  int max_warps = 64;
  /// The most blocks that are resident on one SM.
  int max_blocks = 32;
  /// The registers of one SM.
  int registers = 65536;
  /// The shared memory of one SM.
  int shared_bytes = 65536;
  /// A block's allocation of shared memory is rounded up to a multiple of this.
  int shared_unit_bytes = 256;
  /// What the driver adds to each block's shared memory, before that rounding.
  int shared_reserved_bytes = 0;
  /// The lowest occupancy, from 0 to 1, at which a copy of one double a thread reaches the full
  /// memory bandwidth.
  double saturating_occupancy = 0.5;

  /// Peak flop/s in double precision.
  double fp64 = 0;
  /// Peak flop/s in single precision.
  double fp32 = 0;
  /// Bytes per second of device memory.
  double bandwidth = 0;
  /// Bytes per second of a copy from the host to the device.
  double h2d_bandwidth = 0;
  /// Bytes per second of a copy from the device to the host.
  double d2h_bandwidth = 0;
  /// The fixed latency of one copy.
  double alpha_seconds = 0;
  /// The fixed latency of one kernel launch.
  double launch_seconds = 0;
  /// One message for each unknown field in the GPU file.
  std::vector<std::string> warnings{};
  /// The figures that were not measured on this card, each as "what: the value taken".
  std::vector<std::string> assumed{};

  /// Loads a GPU file if the argument contains '/' or '.' or names an existing file, and otherwise
  /// returns the bundled card of that name. Throws FileError for a bad file or an unknown name.
  [[nodiscard]] static Gpu find(const std::string& path_or_name);
  /// The cards that are built into the library. Cost: every call parses their files.
  [[nodiscard]] static std::vector<Gpu> bundled();
  /// The contents of a GPU file.
  [[nodiscard]] std::string to_json() const;
};

/// How many blocks and warps of one kernel are resident on an SM at once.
struct Occupancy {
  /// The resident blocks. 0 if the kernel cannot start.
  int blocks = 0;
  /// The warps of those blocks together.
  int warps = 0;
  /// `warps` divided by `Gpu::max_warps`. 0 if the kernel cannot start.
  double fraction = 0;
  /// The resource that runs out first: "warps", "blocks", "registers" or "shared memory". The text
  /// is static.
  std::string_view limit;

  /// The occupancy of `launch` on `gpu`. `blocks` is 0 if not even one block fits.
  [[nodiscard]] static Occupancy of(const Launch& launch, const Gpu& gpu);
};

/// The predicted time of one kernel launch on one GPU. Each efficiency is from 0 to 1.
struct KernelCost {
  /// How full the launch keeps an SM.
  Occupancy occupancy;
  /// The threads of a block divided by the lanes of the warps that hold them.
  double lane_efficiency = 1;
  /// The work items divided by `padded_items`, multiplied over the axes.
  double tile_efficiency = 1;
  /// The work items along each axis, rounded up to whole tiles.
  Launch::Shape padded_items{};
  /// The blocks of the launch. 0 if it declares no work items.
  double blocks = 0;
  /// The number of waves, where a wave is one block on every SM.
  double waves = 0;
  /// The blocks divided by the number that would fill all waves.
  double wave_efficiency = 1;
  /// The fraction of the SMs that have no block in the last wave.
  double last_wave_idle = 0;
  /// The bytes that the kernel asks for divided by the bytes that memory transfers.
  double coalescing = 1;

  /// The time for the flops alone, with the efficiencies applied.
  double compute_seconds = 0;
  /// The time for the bytes alone, with the efficiencies applied.
  double memory_seconds = 0;
  /// The launch latency plus the larger of `compute_seconds` and `memory_seconds`.
  double seconds = 0;

  /// Predicts one launch. Throws UsageError if a block exceeds the limits of `gpu`.
  [[nodiscard]] static KernelCost of(const Launch& launch, const Gpu& gpu);
};

/// The counts and predicted times of a set of copies and kernel launches.
struct GpuCost {
  /// The number of kernel launches, without the copies.
  double launches = 0;
  /// The flops that the kernels declared.
  double flops = 0;
  /// The device memory traffic that the kernels declared.
  double bytes = 0;
  /// Copied from the host to the device.
  double h2d_bytes = 0;
  /// Copied from the device to the host.
  double d2h_bytes = 0;
  /// t_H2D: the copies to the device, with their latencies.
  double h2d_seconds = 0;
  /// t_kernel: the kernels, with their launch latencies.
  double kernel_seconds = 0;
  /// t_D2H: the copies to the host, with their latencies.
  double d2h_seconds = 0;
  /// A lower bound, by the roofline, on the time of the same kernels on one rank's CPU core.
  double on_host_seconds = 0;
  /// The time of all operations by CUDA events. Empty without a real GPU. No predicted figure
  /// depends on it.
  std::optional<double> measured_seconds = std::nullopt;
  /// The kernels' part of `measured_seconds`.
  std::optional<double> measured_kernel_seconds = std::nullopt;
  /// The roofline time of the program's own kernels on a rank's share of all its node's cores.
  double on_node_seconds = 0;
  /// The bytes that a rank sends and receives from device memory.
  double message_bytes = 0;
  /// The part of the copies' time that stages those messages on the host.
  double staging_seconds = 0;

  /// The cost of all repetitions of `operation`. Leaves the figures of CPUs and messages at 0.
  /// Throws UsageError as `KernelCost::of` does.
  [[nodiscard]] static GpuCost of(const GpuOperation& operation, const Gpu& gpu);
  /// Adds `weight` times each field of `other`.
  void add(const GpuCost& other, double weight = 1);
  /// The predicted time, t_GPU = t_H2D + t_kernel + t_D2H.
  [[nodiscard]] double seconds() const { return h2d_seconds + kernel_seconds + d2h_seconds; }
};

/// A GpuCost, with how far the laws of a fitted Model leave it open.
struct GpuEstimate : GpuCost {
  /// With the laws at the two ends of their intervals. Empty for a ledger.
  std::optional<std::array<GpuCost, 2>> ends = std::nullopt;

  /// One field, such as `&GpuCost::launches`, with its interval.
  [[nodiscard]] Estimate estimate(double GpuCost::* field) const;
  /// `seconds()` with its interval.
  [[nodiscard]] Estimate time() const;
};

/// The cost of all launches of one kernel, with the copies of its input and output.
struct KernelRow : GpuEstimate {
  /// As `GpuOperation::kernel`.
  std::string name;
  /// The launch with the longest predicted time. Empty if the row has only copies.
  std::optional<Launch> longest = std::nullopt;
};

/// How messages get from one GPU's memory to another's.
enum class GpuTransfer : std::uint8_t {
  /// Direct in the refined model, if the machine has `Link::device_message`, and otherwise staged.
  best,
  /// Through the hosts' memory, with a copy at each end.
  staged,
  /// By a CUDA-aware MPI.
  direct,
};

/// The same run on the same nodes, with its kernels on all their cores in place of the cards.
struct CpuComparison {
  /// Of the whole run. Empty if the time with the cards is unknown.
  std::optional<double> seconds = std::nullopt;
  /// Empty if the two are too close to tell.
  std::optional<bool> are_gpus_faster = std::nullopt;
};

/// The GPU work of a run, in total and by kernel. Each superstep contributes its slowest rank, as
/// it does to W and H. The times include the turns of other ranks on the same card.
struct GpuPrediction : GpuEstimate {
  /// The card that the prediction is for.
  Gpu gpu;
  /// One row for each kernel name. Empty if the run has no GPU work.
  std::vector<KernelRow> kernels;
  /// The cards that the job uses on its fullest node. 0 if it has no GPU work.
  int gpus_per_node = 0;
  /// The cards that the job uses on all nodes. 0 if it has no GPU work.
  int gpu_count = 0;
  /// The most ranks that share a card.
  int ranks_per_gpu = 1;
  /// `staged` or `direct`.
  GpuTransfer transfer = GpuTransfer::staged;
  /// The bytes per second that a card's copies get of its host's memory while all cards copy. Empty
  /// if the card's own link is slower.
  std::optional<double> host_bandwidth_share = std::nullopt;
  /// The peak bytes on a card, with each of its ranks as full as the fullest. 0 if not known.
  Estimate memory{};
  /// The fewest cards that hold the problem. Empty if a size is not known, or no count suffices.
  std::optional<Estimate> gpus_needed = std::nullopt;
  /// Whether `gpus_needed` takes the ranks' memory to divide evenly, for want of a law in p.
  bool is_need_divided = false;
  /// Empty if the machine has no `node`, the kernels declare no work, or their time is unknown.
  std::optional<CpuComparison> on_cpus = std::nullopt;

  /// Whether `memory` fits in that of the card.
  [[nodiscard]] MemoryFit memory_fit() const { return fit_of(memory, gpu.memory_bytes); }
};

}  // namespace bsp
