#include "cost/pricing/refined.hpp"

#include <cmath>

#include <fmt/format.h>

#include <bsp/core/error.hpp>

namespace bsp::detail {
namespace {

/// Relative uncertainties. The first two remain even on a quiet machine that was probed in full.
constexpr double doubt_of_compute = 0.15;
constexpr double doubt_of_communication = 0.25;
constexpr double doubt_of_other_processor = 0.5;
constexpr double doubt_of_other_threads = 0.5;
constexpr double doubt_of_roofline = 2;

}  // namespace

const Node* node_to_refine_on(const Machine& machine, const PredictOptions& options) {
  if (options.ranks_per_node < 0) throw UsageError("ranks_per_node must not be negative");
  if (options.gpus_per_node < 0) throw UsageError("gpus_per_node must not be negative");
  if (options.threads < 0) throw UsageError("threads must not be negative");
  if (options.model == CostModel::refined && !machine.node) {
    throw UsageError(
        "the refined model needs a machine with a \"node\" section, as bsp probe writes it; this "
        "one has only r, g and l");
  }
  return options.model != CostModel::classic && machine.node ? &*machine.node : nullptr;
}

PredictOptions placed_on(const Machine& machine, PredictOptions options, bool has_gpu_work) {
  options.ranks_per_node = options.ranks_per_node_of(machine, has_gpu_work);
  return options;
}

Localities localities_for(const Machine& machine, const PredictOptions& options,
                          bool has_gpu_work) {
  const bool is_refined = node_to_refine_on(machine, options) != nullptr;
  return Localities(is_refined ? options.ranks_per_node_of(machine, has_gpu_work) : 0);
}

Target::Target(const Machine& machine, const Node& node, int p, const PredictOptions& options,
               double set_bytes, Recording recording)
    : machine_(machine),
      node_(node),
      p_(p),
      ranks_per_node_(options.ranks_per_node_of(machine)),
      busy_ranks_(std::min(p, ranks_per_node_)),
      threads_(options.threads > 0 ? options.threads
                                   : std::clamp(node.ranks / busy_ranks_, 1, recording.threads)),
      busy_cores_(cores_for(busy_ranks_, threads_)),
      speed_(CoreSpeed::on(machine.r, node, busy_cores_, set_bytes / threads_)),
      recording_(std::move(recording)),
      recorder_speed_(recorder_speed(recording_, machine, node).value_or(speed_)),
      network_(machine, node) {}

double Target::timed_seconds(double seconds, double bytes) const {
  const double for_slowest_core = recording_.is_from_one_core && p_ > 1 ? 1 + node_.unevenness : 1;
  const double on_one_core =
      speed_.rescale(seconds * recording_.busy_threads, bytes, recorder_speed_);
  return for_slowest_core * on_one_core * threaded_fraction(recording_, threads_);
}

double Target::untimed_seconds(double flops, double bytes, const Exchange& exchange) const {
  const double copied_bytes = exchange.method == Method::requests ? 8 * exchange.addressed.h : 0;
  return (speed_.roofline_seconds(flops, bytes) / threads_) + (exchange.requests * node_.put_call) +
         (copied_bytes * node_.put_byte);
}

std::optional<std::string> Target::caveat_on_threads() const {
  if (threads_ == recording_.threads) return std::nullopt;
  if (recording_.threads == 1) {
    return fmt::format(
        "the ranks were recorded with one thread, and all their compute is taken to divide among "
        "{0}; bsp rehearse --threads {0} would tell",
        threads_);
  }
  return fmt::format(
      "the ranks were recorded with {} threads, and are priced with {}; --threads sets that",
      recording_.threads, threads_);
}

void Target::conclude(Prediction& prediction, bool is_timed) const {
  prediction.model = "refined";
  prediction.ranks_per_node = ranks_per_node_;
  prediction.threads = threads_;
  prediction.reads_compute_times = is_timed;
  prediction.is_from_mpi_calls = recording_.is_from_mpi_calls;
  std::vector<std::string>& warnings = prediction.warnings;

  double compute_doubt = is_timed ? doubt_of_compute : doubt_of_roofline;
  double unthreaded_factor = 1;
  if (const auto caveat = is_timed ? caveat_on_processor(recording_, machine_) : std::nullopt) {
    compute_doubt = doubt_of_other_processor;
    warnings.push_back(*caveat);
  }
  if (const auto caveat = is_timed ? caveat_on_threads() : std::nullopt) {
    // A program that was recorded without threads may gain nothing from them.
    unthreaded_factor = recording_.threads == 1 ? threads_ : 1;
    if (recording_.threads > 1) compute_doubt = std::max(compute_doubt, doubt_of_other_threads);
    warnings.push_back(*caveat);
  }
  if (busy_cores_ > node_.ranks) {
    compute_doubt = std::max(compute_doubt, doubt_of_other_processor);
    warnings.push_back(fmt::format("the machine's figures are for {} to a node, not {} {}",
                                   node_.ranks, busy_cores_, threads_ > 1 ? "threads" : "ranks"));
  }
  if (const Estimate memory = prediction.memory_of(busy_ranks_);
      fit_of(memory, node_.memory_bytes) == MemoryFit::exceeds) {
    warnings.push_back(fmt::format(
        "with {} ranks a node would need {}{:.1f} GiB of memory, but has {:.1f}", prediction.p,
        memory.known() ? "" : "at least ", memory.known().value_or(memory.interval.low) / 0x1p30,
        node_.memory_bytes / 0x1p30));
  }
  warnings.insert(warnings.end(), network_.caveats().begin(), network_.caveats().end());

  const double compute = prediction.compute_seconds - prediction.gpu_seconds;
  const double rest = prediction.communication_seconds + prediction.latency_seconds;
  const double doubt_of_contention = std::abs(speed_.contention - recorder_speed_.contention);
  const double compute_factor = 1 + std::hypot(compute_doubt, node_.spread, doubt_of_contention);
  const double rest_factor = 1 + std::hypot(doubt_of_communication, network_.uncertainty());
  // The roofline is already a lower bound, so for untimed compute the interval extends downwards
  // only by the probe's spread.
  prediction.interval = {
      (compute / (is_timed ? compute_factor : 1 + node_.spread)) + (rest / rest_factor),
      (compute * compute_factor * unthreaded_factor) + (rest * rest_factor)};
}

}  // namespace bsp::detail
