#include "cost/pricing/gpu_target.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>

#include "cost/json/json_section.hpp"
#include "cost/pricing/core_speed.hpp"

namespace bsp::detail {
namespace {

constexpr const char* assumed_gpu = "a100";
/// The relative uncertainty of GPU times, as rules of thumb. Few kernels reach a quoted rate.
constexpr double doubt_of_measured_rates = 0.25;
constexpr double doubt_of_quoted_rates = 0.6;

/// bsp's own kernels, such as "(pack)", have no counterpart on CPUs. Sorts and scans do, and cost
/// their memory traffic there.
bool is_own_kernel(const std::string& name) {
  return name.starts_with('(') && name.ends_with(')');
}

/// Of one core in a busy node, beyond the caches.
double memory_bandwidth_of(const Machine& machine) {
  return machine.node && !machine.node->bandwidth.empty() ? machine.node->bandwidth.points.back().y
                                                          : HUGE_VAL;
}

GpuTransfer transfer_on(const Machine& machine, GpuTransfer wanted, bool is_refined) {
  if (wanted != GpuTransfer::best) return wanted;
  const bool is_measured = machine.between && !machine.between->device_message.empty();
  return is_refined && is_measured ? GpuTransfer::direct : GpuTransfer::staged;
}

/// A message between two cards of a node is one copy across their links.
Link peer_link_of(const Gpu& gpu) {
  constexpr double longest_bytes = 0x1p40;
  const double bandwidth = std::min(gpu.h2d_bandwidth, gpu.d2h_bandwidth);
  return {.message = {{{1, gpu.alpha_seconds},
                       {longest_bytes, gpu.alpha_seconds + (longest_bytes / bandwidth)}}}};
}

std::optional<Estimate> cards_for(const Estimate& bytes, double card_bytes) {
  if (card_bytes == 0 || bytes.interval.high == 0) return std::nullopt;
  const double most = std::ceil(bytes.interval.high / card_bytes);
  return Estimate{most, {std::max(1.0, std::ceil(bytes.interval.low / card_bytes)), most}};
}

void warn_of_undeclared_work(const std::vector<KernelRow>& kernels,
                             std::vector<std::string>& warnings) {
  const auto found = std::ranges::find_if(kernels, [](const KernelRow& row) {
    // On a tiny grid a fitted kernel may have nothing left to do.
    const bool is_empty = row.ends && row.longest && row.longest->items[0] == 0;
    return row.launches > 0 && row.flops + row.bytes == 0 && !is_own_kernel(row.name) && !is_empty;
  });
  if (found == kernels.end()) return;
  warnings.push_back(
      fmt::format("the kernel {} declares neither flops nor bytes, so only its launch is priced",
                  excerpt(found->name)));
}

}  // namespace

GpuCost cost_on(const Gpu& gpu, const GpuOperation& operation) {
  try {
    return GpuCost::of(operation, gpu);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("kernel {}: {}", excerpt(operation.kernel), error.what()));
  }
}

bool can_overlap(const Superstep& step, const GpuWork& work) {
  return step.overlap || std::ranges::any_of(work.operations, &GpuOperation::is_message);
}

GpuTarget::GpuTarget(const Machine& machine, const PredictOptions& options, const GpuJob& job,
                     CostModel model)
    : machine_(machine),
      job_(job),
      is_refined_(model == CostModel::refined),
      busy_ranks_(std::min(job.p, options.ranks_per_node_of(machine, true))) {
  const Node node = machine.node.value_or(Node{});
  placement_.gpu =
      options.gpu ? *options.gpu
                  : find_by_name(Gpu::bundled(), node.gpu.empty() ? assumed_gpu : node.gpu, "GPUs");
  if (!options.gpu && node.gpu.empty())
    assumptions_.push_back(fmt::format("no GPU was named, so the {} stands in", assumed_gpu));
  const int installed = options.gpus_per_node > 0 ? options.gpus_per_node : node.gpus;
  if (installed == 0 && busy_ranks_ > 1) {
    assumptions_.push_back(fmt::format(
        "a node is taken to have {} cards, one for each rank; --gpus-per-node sets that",
        options.ranks_per_node_of(machine, true)));
  }

  const int cards = installed > 0 ? std::min(installed, busy_ranks_) : busy_ranks_;
  placement_.gpus_per_node = cards;
  placement_.gpu_count = (job.p / busy_ranks_ * cards) + std::min(cards, job.p % busy_ranks_);
  placement_.ranks_per_gpu = ((busy_ranks_ - 1) / cards) + 1;
  placement_.transfer = transfer_on(machine, options.gpu_transfer, is_refined_);
  placement_.memory = job.rank_bytes * placement_.ranks_per_gpu;
  placement_.gpus_needed = cards_for(job.rank_bytes * job.p, gpu().memory_bytes);
  placement_.is_need_divided = true;

  loaded_gpu_ = gpu();
  peer_link_ = peer_link_of(gpu());
  if (!is_refined_ || !machine.node) return;
  // The figure of a card's link shows that a host can feed one card at that rate.
  const double link = std::max(gpu().h2d_bandwidth, gpu().d2h_bandwidth);
  const double share = std::max(link, node.ranks * memory_bandwidth_of(machine)) / cards;
  if (share >= link) return;
  placement_.host_bandwidth_share = share;
  for (double* bandwidth : {&loaded_gpu_.h2d_bandwidth, &loaded_gpu_.d2h_bandwidth})
    *bandwidth = std::min(*bandwidth, share);
}

double GpuTarget::on_node_seconds(const GpuOperation& operation) const {
  if (!machine_.node || operation.kind != GpuOperation::Kind::kernel ||
      is_own_kernel(operation.kernel))
    return 0;
  const Node& node = *machine_.node;
  const Launch& launch = operation.launch;
  const double cores = static_cast<double>(node.ranks) / busy_ranks_;
  const double set_bytes = job_.rank_bytes.value > 0 ? job_.rank_bytes.value : launch.bytes;
  // A vector register holds twice as many single-precision numbers.
  const CoreSpeed core{
      machine_.r * (launch.element_bytes < 8 ? 2 : 1),
      node.bandwidth.empty() ? HUGE_VAL : node.bandwidth.rate_at(set_bytes / cores)};
  return operation.count * core.roofline_seconds(launch.flops, launch.bytes) / cores;
}

GpuCost GpuTarget::cost_of(const GpuOperation& operation) const {
  const bool is_message = operation.is_message && operation.kind != GpuOperation::Kind::kernel;
  GpuCost cost = is_message && placement_.transfer == GpuTransfer::direct
                     ? GpuCost{.measured_seconds = operation.seconds}
                     : cost_on(loaded_gpu_, operation);
  for (double* seconds : {&cost.h2d_seconds, &cost.kernel_seconds, &cost.d2h_seconds})
    *seconds *= placement_.ranks_per_gpu;
  cost.on_host_seconds =
      std::max(cost.flops / machine_.r, cost.bytes / memory_bandwidth_of(machine_));
  cost.on_node_seconds = on_node_seconds(operation);
  if (is_message) {
    cost.message_bytes = operation.count * operation.launch.bytes;
    cost.staging_seconds = cost.seconds();
  }
  return cost;
}

GpuTimes GpuTarget::times_of(std::span<const GpuOperation> operations) const {
  GpuTimes times;
  for (const GpuOperation& operation : operations) {
    const double seconds = cost_of(operation).seconds();
    if (operation.is_message && is_refined_) {
      if (!times.messages)
        times.messages = {0, placement_.transfer == GpuTransfer::direct ? &peer_link_ : nullptr};
      times.messages->staging_seconds += seconds;
      continue;
    }
    times.compute_seconds += seconds;
    if (operation.is_overlapped && !operation.is_message) times.overlapped_seconds += seconds;
  }
  return times;
}

double GpuTarget::doubt() const {
  return 1 + (gpu().is_measured ? doubt_of_measured_rates : doubt_of_quoted_rates);
}

std::optional<CpuComparison> GpuTarget::compare_with_cpus(const Prediction& prediction,
                                                          const GpuEstimate& sums) const {
  if (sums.on_node_seconds == 0 || !sums.time().known() ||
      !sums.estimate(&GpuCost::on_node_seconds).known())
    return std::nullopt;
  const double exchange_seconds = prediction.communication_seconds + prediction.latency_seconds;
  // The CPUs need no staging, and are taken to hide as much of the rest.
  const double staging_seconds = is_refined_ ? sums.staging_seconds : 0;
  const double cards_seconds = prediction.gpu_seconds + std::min(staging_seconds, exchange_seconds);
  // Where groups wait for each other, the critical path has more than any one rank.
  const double cpus_seconds =
      sums.on_node_seconds *
      std::max(1.0, prediction.gpu_seconds / (sums.seconds() - staging_seconds));
  CpuComparison comparison;
  if (prediction.known_seconds())
    comparison.seconds = prediction.predicted_seconds - cards_seconds + cpus_seconds;
  // What both have in common is left out, and so is the doubt about it.
  const double gain = cpus_seconds / cards_seconds;
  if (gain > doubt() || gain < 1 / doubt()) comparison.are_gpus_faster = gain > 1;
  return comparison;
}

void GpuTarget::conclude(Prediction& prediction, const GpuEstimate& sums,
                         std::vector<KernelRow> kernels) const {
  std::vector<std::string>& warnings = prediction.warnings;
  warnings.insert(warnings.end(), gpu().warnings.begin(), gpu().warnings.end());
  if (kernels.empty()) {
    prediction.gpu.emplace().gpu = gpu();
    warnings.emplace_back("the run gave a GPU nothing to do");
    return;
  }
  warnings.insert(warnings.end(), assumptions_.begin(), assumptions_.end());
  warn_of_undeclared_work(kernels, warnings);
  GpuPrediction& result = prediction.gpu.emplace(placement_);
  static_cast<GpuEstimate&>(result) = sums;
  result.kernels = std::move(kernels);
  result.on_cpus = compare_with_cpus(prediction, sums);
  if (result.memory_fit() == MemoryFit::exceeds) {
    warnings.push_back(
        fmt::format("with {} ranks a card would need {:.1f} GiB of memory, but has {:.1f}", job_.p,
                    result.memory.value / 0x1p30, gpu().memory_bytes / 0x1p30));
  }
  if (!prediction.interval) return;
  prediction.interval->low += prediction.gpu_seconds / (1 + doubt_of_measured_rates);
  prediction.interval->high += prediction.gpu_seconds * doubt();
}

}  // namespace bsp::detail
