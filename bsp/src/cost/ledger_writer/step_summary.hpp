#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include <bsp/cost/ledger.hpp>

#include "core/clock.hpp"

// The binary record of a superstep, which each rank fills in and which is reduced over the ranks
// before it becomes a ledger line.

namespace bsp::detail {

[[nodiscard]] constexpr std::uint64_t words(std::uint64_t bytes) {
  return (bytes + 7) / 8;
}

inline constexpr std::array<std::string_view, 5> method_names{"parts", "requests", "gets", "direct",
                                                              "messages"};

[[nodiscard]] inline std::optional<Method> method_named(std::string_view name) {
  const auto* found = std::ranges::find(method_names, name);
  if (found == method_names.end()) return std::nullopt;
  return static_cast<Method>(found - method_names.begin());
}

/// The counts from which `Shares` is written, for one rank or merged over several.
struct ShareCounts {
  std::uint64_t bytes = 0;
  std::uint64_t rest_h = 0;
  std::uint64_t rest_volume = 0;
  std::uint32_t rest_partners = 0;
  std::uint32_t count : 31 = 0;
  std::uint32_t are_reduced : 1 = 0;

  void merge(const ShareCounts& other) {
    bytes = std::max(bytes, other.bytes);
    rest_h = std::max(rest_h, other.rest_h);
    rest_volume += other.rest_volume;
    rest_partners = std::max(rest_partners, other.rest_partners);
    count += other.count;
  }
};

/// One rank's part in a superstep's traffic.
struct Counts {
  std::uint64_t sent_bytes = 0;
  std::uint64_t received_bytes = 0;
  std::uint64_t kept_bytes = 0;
  std::uint64_t requests = 0;
  std::uint64_t partners = 0;
  Method method = Method::parts;
  ShareCounts shares{};
};

/// What one rank did between the start of an exchange and its wait. If other exchanges ended
/// meanwhile, it is more than this superstep's own compute.
struct OverlappedWork {
  double flops = 0;
  Nanoseconds compute = 0;
};

/// One rank's time in a superstep.
struct Durations {
  Nanoseconds compute = 0;
  Nanoseconds send = 0;
  Nanoseconds barrier = 0;
  Nanoseconds receive = 0;
  /// The part of `compute` spent waiting for a GPU.
  Nanoseconds gpu_wait = 0;
  /// The part of `barrier` for which the rank was in fact preempted while it computed.
  Nanoseconds preempted = 0;
  /// The host application's time before the superstep. It is in none of the others.
  Nanoseconds between_blocks = 0;

  [[nodiscard]] Nanoseconds transfer() const { return send + receive; }
};

/// The maximum and the sum of a value over the ranks.
template <class T>
struct Tally {
  T largest{};
  T sum{};

  Tally() = default;
  explicit Tally(T value) : largest(value), sum(value) {}
  void merge(const Tally& other) {
    largest = std::max(largest, other.largest);
    sum += other.sum;
  }
};

/// Identifies a superstep among those since the last flush of all ranks. Sorting by key puts every
/// rank's supersteps in the order in which it took them.
[[nodiscard]] constexpr std::uint64_t step_key(std::uint32_t order, int first_member) {
  return (std::uint64_t{order} << 32) | static_cast<std::uint32_t>(first_member);
}

/// The same for a split sync or an exchange among neighbours, which may have the logical time of
/// another superstep of the same ranks. `transport` is the id of its transport.
[[nodiscard]] constexpr std::uint64_t step_key_on(std::uint32_t order, std::uint64_t transport) {
  return (std::uint64_t{order} << 32) | 0x8000'0000 | ((transport * 0x9e37'79b9'7f4a'7c15) >> 33);
}

/// One rank's work in a superstep that the ranks may start at different times, because of groups or
/// neighbours.
struct RankWork {
  std::uint64_t key;
  std::int64_t rank;
  double flops;
  Nanoseconds compute;
  OverlappedWork overlap;
};

/// The counts and times of one superstep on one rank, or merged over several.
struct StepSummary {
  StepSummary(int rank, std::uint32_t at_site, double flops, double memory_bytes,
              const Counts& counts, const Durations& durations)
      : site(at_site),
        site_rank(rank),
        slowest_rank(rank),
        latest_host_rank(rank),
        w(flops),
        bytes(memory_bytes),
        h(words(std::max(counts.sent_bytes, counts.received_bytes))),
        volume(words(counts.sent_bytes)),
        kept(words(counts.kept_bytes)),
        requests(counts.requests),
        partners(counts.partners),
        compute(durations.compute),
        host_compute(durations.compute - durations.gpu_wait),
        transfer(durations.transfer()),
        barrier(durations.barrier),
        preempted(durations.preempted),
        between_blocks(durations.between_blocks),
        shortest_barrier(durations.barrier - durations.preempted),
        shares(counts.shares),
        method(counts.method) {}

  [[nodiscard]] std::array<double, 2> summed_logs() const {
    if (rank_count > 1) return compute_logs;
    const double logarithm = std::log(static_cast<double>(std::max<Nanoseconds>(compute.sum, 1)));
    return {logarithm, logarithm * logarithm};
  }

  /// Whether all members have been merged in. A rank that failed in the sync has no record of it.
  /// An exchange among neighbours need not involve all ranks.
  [[nodiscard]] bool is_whole() const { return rank_count == member_count || is_among_neighbours; }

  /// Call this before any `merge`.
  void set_overlap(const OverlappedWork& overlap) {
    w_before_start = w.largest - overlap.flops;
    compute_before_start = compute.largest - overlap.compute;
    is_split = true;
  }
  /// By how much the last rank's wait comes after the last rank's start.
  [[nodiscard]] OverlappedWork overlap() const {
    return {w.largest - w_before_start, compute.largest - compute_before_start};
  }

  void merge(const StepSummary& other) {
    if (member_count > 2)
      std::ranges::transform(summed_logs(), other.summed_logs(), compute_logs.begin(), std::plus{});
    if (other.site != no_site && (site == no_site || other.site_rank < site_rank)) {
      site = other.site;
      site_rank = other.site_rank;
    }
    w_before_start = std::max(w_before_start, other.w_before_start);
    compute_before_start = std::max(compute_before_start, other.compute_before_start);
    if (other.compute.largest > compute.largest) slowest_rank = other.slowest_rank;
    if (other.between_blocks.largest > between_blocks.largest)
      latest_host_rank = other.latest_host_rank;
    rank_count += other.rank_count;
    w.merge(other.w);
    bytes = std::max(bytes, other.bytes);
    h = std::max(h, other.h);
    volume += other.volume;
    kept = std::max(kept, other.kept);
    requests = std::max(requests, other.requests);
    partners = std::max(partners, other.partners);
    compute.merge(other.compute);
    host_compute.merge(other.host_compute);
    transfer.merge(other.transfer);
    barrier.merge(other.barrier);
    shortest_barrier = std::min(shortest_barrier, other.shortest_barrier);
    preempted.merge(other.preempted);
    between_blocks.merge(other.between_blocks);
    shares.merge(other.shares);
    method = std::max(method, other.method);
    is_tested = is_tested || other.is_tested;
  }

  static constexpr std::uint32_t no_site = 0xffff'ffff;

  std::uint64_t key = 0;
  /// The sync's call site, as an index into the table of sites of `site_rank`.
  std::uint32_t site;
  std::int32_t site_rank;
  std::int32_t member_count = 0;
  std::int32_t rank_count = 1;
  std::int32_t slowest_rank;
  std::int32_t latest_host_rank;
  Tally<double> w;
  double bytes;
  std::uint64_t h;
  std::uint64_t volume;
  std::uint64_t kept;
  std::uint64_t requests;
  std::uint64_t partners;
  Tally<Nanoseconds> compute;
  Tally<Nanoseconds> host_compute;
  Tally<Nanoseconds> transfer;
  Tally<Nanoseconds> barrier;
  Tally<Nanoseconds> preempted;
  Tally<Nanoseconds> between_blocks;
  Nanoseconds shortest_barrier;
  /// Sums of the logarithms of the compute times, and of their squares; 0 for a single rank.
  std::array<double, 2> compute_logs{};
  double w_before_start = 0;
  Nanoseconds compute_before_start = 0;
  ShareCounts shares;
  Method method;
  bool is_split = false;
  /// Whether any rank called Pending::test.
  bool is_tested = false;
  bool is_among_neighbours = false;
  Pipelining pipelining = Pipelining::none;
};

}  // namespace bsp::detail
