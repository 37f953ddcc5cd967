#include "cost/pricing/core_speed.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cost/pricing/mpi_warnings.hpp"

namespace bsp::detail {
namespace {

/// The probe's rates under load. Null unless it ran on the processor that has `rates`, at about the
/// same speed.
const Rates* as_probed(const std::optional<Rates>& rates, const Machine& target) {
  // A ledger's rates are measured briefly. Between that and the probe, a neighbour on the same core
  // can halve a DAXPY's rate, and the clock can halve it again.
  constexpr double widest_factor = 4;
  if (!rates || rates->processor.empty() || !target.probe || !target.probe->loaded) return nullptr;
  const Rates& probed = *target.probe->loaded;
  const double r_alone = std::max(probed.r, target.probe->alone.value_or(Rates{}).r);
  const bool is_same = probed.processor == rates->processor &&
                       rates->r > probed.r / widest_factor && rates->r < r_alone * widest_factor;
  return is_same ? &probed : nullptr;
}

}  // namespace

CoreSpeed CoreSpeed::on(double loaded_r, const Node& node, int busy_cores, double set_bytes) {
  const double busy = busy_cores;
  const double load = node.ranks > 1 ? std::min(1.0, (busy - 1) / (node.ranks - 1)) : 1;
  const double r = std::lerp(node.r_alone > 0 ? node.r_alone : loaded_r, loaded_r, load);
  // A lower clock slows all code, by up to about this factor. Beyond it the ranks are hyperthreads
  // of one core, which halves the rate of a DAXPY, but not that of code that leaves its units idle.
  constexpr double most_from_clock = 1.3;
  const double contention = std::max(1.0, node.r_alone / r / most_from_clock);

  // With fewer ranks each has more of the shared cache and of the memory bandwidth, up to the limit
  // of a single core.
  const double loaded = node.bandwidth.rate_at(set_bytes);
  if (node.bandwidth_alone.empty() || node.ranks == 1 || busy_cores == node.ranks)
    return {r, loaded, contention};
  const double alone = node.bandwidth_alone.rate_at(set_bytes);
  if (busy_cores == 1) return {r, alone, contention};
  const double share = node.ranks / busy;
  return {r, std::min(alone, node.bandwidth.rate_at(set_bytes / share) * share), contention};
}

double CoreSpeed::rescale(double seconds, double bytes, const CoreSpeed& recorder) const {
  const double memory_seconds = std::min(seconds, bytes / recorder.bytes_per_second);
  return ((seconds - memory_seconds) * (recorder.r * recorder.contention) / (r * contention)) +
         (memory_seconds * recorder.bytes_per_second / bytes_per_second);
}

int cores_for(int ranks, int threads) {
  return static_cast<int>(
      std::min<std::int64_t>(std::int64_t{ranks} * threads, std::numeric_limits<int>::max()));
}

double working_set_bytes(const Ledger& ledger) {
  if (ledger.working_set_bytes > 0) return ledger.working_set_bytes;
  constexpr std::uint64_t least_repeats = 4;
  double bytes = 0;
  for (const RankTotals& totals : ledger.totals) {
    if (totals.count >= least_repeats)
      bytes += totals.bytes / static_cast<double>(totals.count) / ledger.p;
  }
  return bytes > 0 ? std::min(bytes, ledger.data_bytes) : ledger.data_bytes;
}

Recording recording_of(const Ledger& ledger) {
  const bool is_shared = ledger.workers > 0;
  const int running =
      is_shared ? std::min(ledger.workers, ledger.p) : ((ledger.p - 1) / ledger.nodes) + 1;
  const double ranks_a_core = is_shared ? static_cast<double>(ledger.p) / running : 1;
  double compute_seconds = 0;
  for (const RankTotals& totals : ledger.totals) compute_seconds += totals.compute_seconds;
  const bool is_use_known = compute_seconds > 0 && ledger.helper_seconds > 0;
  return {
      .rates = ledger.rates,
      .busy_cores = cores_for(running, ledger.threads),
      .set_bytes = working_set_bytes(ledger) * ranks_a_core / ledger.threads,
      .is_from_one_core = (is_shared ? running : ledger.p) == 1 && ledger.threads == 1,
      .threads = ledger.threads,
      .busy_threads = is_use_known ? 1 + (ledger.helper_seconds / compute_seconds) : ledger.threads,
      .is_from_mpi_calls = ledger.is_from_mpi_calls,
      .mpi_warning = warning_on_mpi_calls(ledger)};
}

double threaded_fraction(const Recording& recording, int target_threads) {
  const int threads = recording.threads;
  const double busy_threads = recording.busy_threads;
  // For the rest of the recorded time all threads were busy.
  const double time_alone =
      threads > 1 ? std::max(0.0, (threads - busy_threads) / (threads - 1)) : 0;
  const double serial = time_alone / busy_threads;
  return serial + ((1 - serial) / target_threads);
}

std::optional<CoreSpeed> recorder_speed(const Recording& recording, const Machine& target,
                                        const Node& node) {
  const std::optional<Rates>& rates = recording.rates;
  if (const Rates* loaded = as_probed(rates, target); loaded != nullptr && target.probe) {
    const Rates alone = target.probe->alone.value_or(Rates{});
    const Node probed{.ranks = node.ranks,
                      .bandwidth = loaded->bandwidth,
                      .r_alone = alone.r,
                      .bandwidth_alone = alone.bandwidth};
    return CoreSpeed::on(loaded->r, probed, recording.busy_cores, recording.set_bytes);
  }
  if (!rates) return std::nullopt;
  return CoreSpeed{rates->r, rates->bandwidth.rate_at(recording.set_bytes)};
}

std::optional<std::string> caveat_on_processor(const Recording& recording, const Machine& target) {
  if (as_probed(recording.rates, target) != nullptr) return std::nullopt;
  if (recording.rates && recording.is_from_mpi_calls) {
    return "the program's flops are unknown, and its compute was timed on another processor. Each "
           "stretch is taken to pass once over the memory that it touched, at the machine's "
           "bandwidth, and the rest of its time to follow the flop rate; the interval allows a "
           "factor of 1.5";
  }
  return recording.rates
             ? "compute was timed on another processor, and is rescaled by flop rate and "
               "bandwidth; that has not been validated"
             : "the rates of the machine that timed the compute were not recorded, so its times "
               "are taken as they are";
}

}  // namespace bsp::detail
