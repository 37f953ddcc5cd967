#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cost/import/derivation.hpp"

namespace bsp::detail::importer {
namespace {

constexpr double shortest_bytes = 8;
/// From this size on, a message's time is mostly that of its bytes.
constexpr double long_bytes = 0x1p20;
/// Between nodes, messages up to this size travel inside the barrier's own.
constexpr double enclosed_bytes = 256;

/// The time of a message, and the bytes per second of long ones.
struct LinkSpeed {
  double latency_seconds;
  double bytes_per_second;
};

// What is assumed where no file says.
constexpr LinkSpeed typical_rdma{2e-6, 12.5e9};
constexpr LinkSpeed typical_tcp{25e-6, 1.25e9};
constexpr double typical_shared_memory_seconds = 0.3e-6;
constexpr double barrier_seconds_per_rank = 0.05e-6;

double peak_of(const Curve& curve) {
  return curve.empty() ? 0 : std::ranges::max(curve.points, {}, &Curve::Point::y).y;
}

/// The benchmarks of one pair of ranks. Bandwidths are for one direction.
struct PairCurves {
  explicit PairCurves(const PairSamples& samples)
      : latency(samples.latency.medians()), bandwidth(samples.bandwidth.medians()) {
    Curve each_way = samples.bandwidth_both_ways.medians();
    for (Curve::Point& point : each_way.points) point.y /= 2;
    if (bandwidth.empty()) bandwidth = each_way;
    if (!each_way.empty()) one_way = std::min(1.0, peak_of(each_way) / peak_of(bandwidth));
    for (Curve* curve : {&latency, &bandwidth}) {
      if (curve->last_x() >= shortest_bytes)
        std::erase_if(curve->points, [](const Curve::Point& at) { return at.x < shortest_bytes; });
    }
  }

  /// 0 for what the benchmarks do not show.
  [[nodiscard]] LinkSpeed speed() const {
    const bool has_short = !latency.empty() && latency.points.front().x <= enclosed_bytes;
    LinkSpeed found{has_short ? latency.points.front().y : 0, 0};
    if (bandwidth.last_x() >= long_bytes / 16) {
      found.bytes_per_second = peak_of(bandwidth);
    } else if (latency.last_x() >= long_bytes / 16) {
      found.bytes_per_second = latency.last_x() / latency.points.back().y;
    }
    return found;
  }

  Curve latency;
  Curve bandwidth;
  double one_way = 1;
};

/// Rounds the times, and lowers any that is above that of a longer message.
void finish_costs(Curve& curve) {
  double least = curve.points.back().y;
  for (std::size_t i = curve.points.size(); i-- > 0;) {
    least = std::min(least, curve.points[i].y);
    curve.points[i].y = rounded(least);
  }
}

/// The first message costs what a ping-pong takes beyond the latency, which the barrier pays. Each
/// further one costs its place in a stream of messages, as the bandwidth test sends them.
Link link_of(const PairCurves& pair, LinkSpeed speed, double free_bytes) {
  Link link{.l = {{{2, rounded(speed.latency_seconds)}}},
            .put_request = 2e-9,
            .get_request = 4e-9,
            .one_way = rounded(pair.one_way),
            .spread = imported_spread};
  const double last_bytes = std::max({pair.latency.last_x(), pair.bandwidth.last_x(), long_bytes});
  for (int doubling = 0; std::ldexp(shortest_bytes, doubling) <= last_bytes; ++doubling) {
    const double size = std::ldexp(shortest_bytes, doubling);
    const bool is_streamed = size > free_bytes && size <= pair.bandwidth.last_x();
    const double streamed =
        size / (is_streamed ? pair.bandwidth.rate_at(size) : speed.bytes_per_second);
    const double alone = size <= pair.latency.last_x()
                             ? pair.latency.cost_at(size) - speed.latency_seconds
                             : streamed;
    const double first = std::max(alone, size / speed.bytes_per_second);
    link.message.points.push_back({size, first / pair.one_way});
    link.further.points.push_back(
        {size, (pair.bandwidth.empty() ? first : streamed) / pair.one_way});
  }
  finish_costs(link.message);
  finish_costs(link.further);
  return link;
}

/// The runs of one kind, with the median of those that have the same shape.
std::vector<CollectiveTime> times_of(const Measurements& found, CollectiveRun::Kind kind,
                                     int full_ranks, Machine& machine) {
  std::map<std::pair<int, int>, std::vector<const CollectiveRun*>> by_shape;
  for (const CollectiveRun& run : found.collectives) {
    const int per_node = run.ranks > 0 ? ((run.ranks - 1) / run.nodes) + 1 : full_ranks;
    if (run.kind == kind) by_shape[{per_node, run.nodes}].push_back(&run);
  }
  std::vector<CollectiveTime> times;
  for (const auto& [shape, runs] : by_shape) {
    const auto [fastest, slowest] = std::ranges::minmax(runs, {}, &CollectiveRun::seconds);
    if (slowest->seconds > 2 * fastest->seconds)
      machine.warnings.push_back(fmt::format(
          "{} takes {:.1f} times as long as {}; import the runs of one environment only",
          slowest->path, slowest->seconds / fastest->seconds, fastest->path));
    std::vector<double> seconds;
    seconds.reserve(runs.size());
    for (const CollectiveRun* run : runs) seconds.push_back(run->seconds);
    times.push_back({shape.second, shape.first, rounded(median_of(seconds))});
  }
  return times;
}

/// `times` are the collectives on any number of nodes.
Link derive_inside(const PairSamples& samples, const std::vector<CollectiveTime>& times,
                   const Node& node, Machine& machine) {
  const PairCurves pair(samples);
  LinkSpeed speed = pair.speed();
  std::vector<std::string> guesses;
  if (speed.latency_seconds == 0) {
    speed.latency_seconds = typical_shared_memory_seconds;
    guesses.push_back(fmt::format("a latency of {:.3g} us", speed.latency_seconds * 1e6));
  }
  if (speed.bytes_per_second == 0) {
    speed.bytes_per_second = node.bandwidth.points.back().y / 2;
    guesses.emplace_back("half the memory bandwidth");
  }
  Link link = link_of(pair, speed, 0);
  std::map<int, double> barriers;
  for (const auto& [nodes, ranks, seconds] : times) {
    if (nodes == 1 && ranks > 1) barriers.try_emplace(ranks, seconds);
  }
  if (barriers.empty() && node.ranks > 2) {
    barriers[node.ranks] = rounded(speed.latency_seconds + (barrier_seconds_per_rank * node.ranks));
    guesses.push_back(fmt::format("a barrier of {:.2g} us", barriers[node.ranks] * 1e6));
  }
  if (barriers.contains(2)) link.l.points.clear();
  for (const auto& [ranks, seconds] : barriers)
    link.l.points.push_back({static_cast<double>(ranks), seconds});
  if (!guesses.empty())
    machine.assumed.push_back(fmt::format("traffic inside a node: {}", fmt::join(guesses, ", ")));
  return link;
}

/// Fills in what the pair's benchmarks do not show. `times` are collectives between nodes.
LinkSpeed network_speed(const PairCurves& pair, const std::vector<CollectiveTime>& times,
                        double node_bandwidth, Machine& machine) {
  LinkSpeed speed = pair.speed();
  if (speed.latency_seconds == 0) {
    const bool is_fast = std::max(speed.bytes_per_second, node_bandwidth) >= 5e9;
    speed.latency_seconds = times.empty() ? (is_fast ? typical_rdma : typical_tcp).latency_seconds
                                          : times[0].seconds / std::ceil(std::log2(times[0].nodes));
    machine.assumed.push_back(
        fmt::format("network latency: {:.3g} us; add osu_latency", speed.latency_seconds * 1e6));
  }
  if (speed.bytes_per_second == 0) {
    speed.bytes_per_second =
        (speed.latency_seconds < 5e-6 ? typical_rdma : typical_tcp).bytes_per_second;
    if (node_bandwidth > 0)
      speed.bytes_per_second = std::min(speed.bytes_per_second, node_bandwidth);
    machine.assumed.push_back(
        fmt::format("network bandwidth: {:.3g} GB/s; add osu_bw", speed.bytes_per_second / 1e9));
  }
  return speed;
}

/// The median of the runs with the most senders on a node, or 0 if there is no run.
double measured_node_bandwidth(const Measurements& found, int full_ranks) {
  Samples by_senders;
  for (const auto& [bytes_per_second, ranks, known_nodes] : found.loaded_bandwidths) {
    const double nodes = known_nodes > 0 ? known_nodes : std::ceil(1.0 * ranks / full_ranks);
    by_senders.by_size[ranks / nodes].push_back(bytes_per_second / nodes);
  }
  return by_senders.empty() ? 0 : by_senders.medians().points.back().y;
}

/// As Link::message. The barrier pays only the latency between hosts, so the rest of that between
/// devices is added to each message.
Curve device_messages(const PairSamples& samples, LinkSpeed hosts, Machine& machine) {
  const PairCurves pair(samples);
  LinkSpeed speed = pair.speed();
  if (speed.latency_seconds == 0) {
    speed.latency_seconds = hosts.latency_seconds;
    machine.assumed.emplace_back("latency between GPUs: that of hosts; add osu_latency D D");
  }
  if (speed.bytes_per_second == 0) {
    speed.bytes_per_second = hosts.bytes_per_second;
    machine.assumed.emplace_back("bandwidth between GPUs: that of hosts; add osu_bw D D");
  }
  Curve message = link_of(pair, speed, 0).message;
  for (Curve::Point& point : message.points)
    point.y = rounded(point.y + std::max(speed.latency_seconds - hosts.latency_seconds, 0.0));
  return message;
}

Link derive_between(const Measurements& found, const std::vector<CollectiveTime>& times,
                    const Node& node, Machine& machine) {
  const PairCurves pair(found.between);
  const double measured = measured_node_bandwidth(found, node.ranks);
  const LinkSpeed speed = network_speed(pair, times, measured, machine);
  Link link = link_of(pair, speed, enclosed_bytes);
  if (!found.between_devices.empty())
    link.device_message = device_messages(found.between_devices, speed, machine);
  link.node_bandwidth = rounded(std::max(measured, speed.bytes_per_second));
  if (measured == 0 && node.ranks > 1)
    machine.assumed.emplace_back("bandwidth of a node's link: that of one pair; add osu_mbw_mr");
  if (found.between.bandwidth_both_ways.empty())
    machine.assumed.emplace_back("traffic both ways: as fast as one way; add osu_bibw");
  if (times.empty()) {
    // Published all-reduces on full nodes take several times as long as their rounds.
    link.spread = 1;
    machine.assumed.emplace_back(
        "barriers among many nodes: log2(nodes) latencies, which is the least; add osu_allreduce");
  }
  return link;
}

}  // namespace

void derive_links(const Measurements& found, const Node& node, Machine& machine) {
  std::vector barriers = times_of(found, CollectiveRun::Kind::barrier, node.ranks, machine);
  std::vector all_reduces = times_of(found, CollectiveRun::Kind::all_reduce, node.ranks, machine);
  std::vector times = barriers;
  times.insert(times.end(), all_reduces.begin(), all_reduces.end());
  if (std::ranges::count(found.collectives, 0, &CollectiveRun::ranks) > 0)
    machine.assumed.push_back(fmt::format(
        "ranks of a collective: {} a node, unless its file's name says, as 512ranks", node.ranks));
  machine.inside = derive_inside(found.inside, times, node, machine);

  for (auto* list : {&barriers, &all_reduces, &times})
    std::erase_if(*list, [](const CollectiveTime& time) { return time.nodes == 1; });
  if (found.between.empty() && found.between_devices.empty() && found.loaded_bandwidths.empty() &&
      times.empty()) {
    machine.assumed.emplace_back("the network: as fast as shared memory; add osu_latency, osu_bw");
    return;
  }
  Link& link = machine.between.emplace(derive_between(found, times, node, machine));
  link.barriers = std::move(barriers);
  link.all_reduces = std::move(all_reduces);
  if (!times.empty())
    machine.assumed.emplace_back("bsp's barriers and reductions: as slow as those of MPI");
}

}  // namespace bsp::detail::importer
