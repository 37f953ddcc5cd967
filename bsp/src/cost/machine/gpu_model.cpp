#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/cost/gpu.hpp>

namespace bsp {
namespace {

constexpr double most_threads = 1024;
constexpr double most_registers = 256;
/// An SM has a register file for each warp scheduler, and allocates registers in multiples of 8 for
/// each lane.
constexpr double schedulers = 4;
constexpr double register_unit_of_a_lane = 8;
/// Device memory is read and written in whole sectors.
constexpr double sector_bytes = 32;
/// Arithmetic has a much shorter latency than memory, so fewer warps suffice to hide it.
constexpr double occupancy_for_peak_flops = 0.125;
/// Gpu::saturating_occupancy is measured with a copy of one double by each thread.
constexpr double copied_bytes_of_a_thread = 16;

double round_up(double value, double unit) {
  return std::ceil(value / unit) * unit;
}

void add_quantisation(KernelCost& cost, const Launch& launch, const Gpu& gpu) {
  cost.lane_efficiency = launch.threads / round_up(launch.threads, gpu.warp_size);
  cost.blocks = 1;
  for (std::size_t axis = 0; axis < launch.items.size(); ++axis) {
    cost.padded_items[axis] = round_up(launch.items[axis], launch.tile[axis]);
    cost.blocks *= cost.padded_items[axis] / launch.tile[axis];
    cost.tile_efficiency *= launch.items[axis] / cost.padded_items[axis];
  }
  // Blocks that share an SM share its speed, so the SM with the most blocks sets the time.
  cost.waves = std::ceil(cost.blocks / gpu.sms);
  cost.wave_efficiency = cost.blocks / (cost.waves * gpu.sms);
  cost.last_wave_idle = ((cost.waves * gpu.sms) - cost.blocks) / gpu.sms;
}

/// The memory traffic that a resident warp has under way, over that of the copy with which the card
/// was measured. By Little's law the occupancy that saturates memory is inversely proportional.
double traffic_in_flight(const Launch& launch, const KernelCost& cost) {
  if (cost.blocks == 0) return 1;
  const double threads = cost.blocks * cost.tile_efficiency * launch.threads;
  const double thread_bytes =
      std::max(launch.bytes / cost.coalescing / threads, launch.element_bytes);
  return std::min(1.0, thread_bytes / copied_bytes_of_a_thread);
}

void add_known(std::optional<double>& sum, std::optional<double> term, double weight) {
  if (term) sum = sum.value_or(0) + (weight * *term);
}

}  // namespace

Occupancy Occupancy::of(const Launch& launch, const Gpu& gpu) {
  const double warps = std::ceil(launch.threads / gpu.warp_size);
  const double warp_registers = round_up(launch.registers, register_unit_of_a_lane) * gpu.warp_size;
  const double warps_by_registers =
      schedulers * std::floor(gpu.registers / schedulers / warp_registers);
  const double shared_bytes =
      round_up(launch.shared_bytes + gpu.shared_reserved_bytes, gpu.shared_unit_bytes);
  const std::array<std::pair<double, std::string_view>, 4> limits{{
      {launch.threads > most_threads ? 0 : std::floor(gpu.max_warps / warps), "warps"},
      {gpu.max_blocks, "blocks"},
      {launch.registers > most_registers ? 0 : std::floor(warps_by_registers / warps), "registers"},
      {std::floor(gpu.shared_bytes / shared_bytes), "shared memory"},
  }};
  const auto [blocks, limit] =
      *std::ranges::min_element(limits, {}, [](const auto& item) { return item.first; });
  return {static_cast<int>(blocks), static_cast<int>(blocks * warps),
          blocks * warps / gpu.max_warps, limit};
}

KernelCost KernelCost::of(const Launch& launch, const Gpu& gpu) {
  KernelCost cost{.occupancy = Occupancy::of(launch, gpu)};
  if (cost.occupancy.blocks == 0) {
    throw UsageError(fmt::format(
        "{} cannot start a block of {} threads with {} registers each and {} bytes of shared "
        "memory: it runs out of {}",
        printable(gpu.name), launch.threads, launch.registers, launch.shared_bytes,
        cost.occupancy.limit));
  }
  if (std::ranges::min(launch.items) > 0) add_quantisation(cost, launch, gpu);
  cost.coalescing = 1 / std::min(launch.stride, std::max(1.0, sector_bytes / launch.element_bytes));

  const auto hidden = [&](double enough) {
    return cost.wave_efficiency * std::min(1.0, cost.occupancy.fraction / enough);
  };
  const double peak = launch.element_bytes < 8 ? gpu.fp32 : gpu.fp64;
  cost.compute_seconds =
      launch.flops / (peak * cost.lane_efficiency * cost.tile_efficiency *
                      launch.branch_efficiency * hidden(occupancy_for_peak_flops));
  cost.memory_seconds =
      launch.bytes / (gpu.bandwidth * cost.coalescing *
                      hidden(gpu.saturating_occupancy / traffic_in_flight(launch, cost)));
  cost.seconds = gpu.launch_seconds + std::max(cost.compute_seconds, cost.memory_seconds);
  return cost;
}

GpuCost GpuCost::of(const GpuOperation& operation, const Gpu& gpu) {
  const double count = operation.count;
  const double bytes = count * operation.launch.bytes;
  GpuCost cost{.measured_seconds = operation.seconds};
  if (operation.kind == GpuOperation::Kind::h2d) {
    cost.h2d_bytes = bytes;
    cost.h2d_seconds = (count * gpu.alpha_seconds) + (bytes / gpu.h2d_bandwidth);
  } else if (operation.kind == GpuOperation::Kind::d2h) {
    cost.d2h_bytes = bytes;
    cost.d2h_seconds = (count * gpu.alpha_seconds) + (bytes / gpu.d2h_bandwidth);
  } else {
    cost.launches = count;
    cost.flops = count * operation.launch.flops;
    cost.bytes = bytes;
    cost.kernel_seconds = count * KernelCost::of(operation.launch, gpu).seconds;
    cost.measured_kernel_seconds = operation.seconds;
  }
  return cost;
}

void GpuCost::add(const GpuCost& other, double weight) {
  for (const auto field :
       {&GpuCost::launches, &GpuCost::flops, &GpuCost::bytes, &GpuCost::h2d_bytes,
        &GpuCost::d2h_bytes, &GpuCost::h2d_seconds, &GpuCost::kernel_seconds, &GpuCost::d2h_seconds,
        &GpuCost::on_host_seconds, &GpuCost::on_node_seconds, &GpuCost::message_bytes,
        &GpuCost::staging_seconds})
    this->*field += weight * other.*field;
  add_known(measured_seconds, other.measured_seconds, weight);
  add_known(measured_kernel_seconds, other.measured_kernel_seconds, weight);
}

}  // namespace bsp
