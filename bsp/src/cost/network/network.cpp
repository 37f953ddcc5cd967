#include "cost/network/network.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/core/input_file.hpp>

#include "core/collective_thresholds.hpp"
#include "cost/network/collective_correction.hpp"

namespace bsp::detail {
namespace {

constexpr double word_bytes = 8;
/// Where it was not measured: making a group takes one exchange of bsp's own and three MPI
/// collectives.
constexpr double barriers_in_split = 4;

/// The relative uncertainty outside the probed range, and when one link substitutes for the other.
constexpr double doubt_of_extrapolation = 0.25;
constexpr double doubt_of_stand_in = 0.75;
constexpr double doubt_of_handshakes = 0.6;

/// For a machine that does not give `Link::background`. A network card moves most of a long message
/// by itself, but the processor packs and unpacks it.
constexpr double assumed_background = 0.7;
/// Open MPI's choice for an all-to-all of short parts.
constexpr double least_partners_for_bruck = 31;
constexpr double bruck_bytes = 1 << 10;

/// Whether a blocking exchange sets up links, and so takes one more exchange.
bool connects_neighbours(const Exchange& exchange) {
  return exchange.collective.ends_with(" plan") || exchange.collective == "neighbourhood";
}

bool crosses_nodes(const Exchange& exchange) {
  return exchange.layout.nodes > 1 &&
         (!exchange.is_among_neighbours || exchange.addressed.h == 0 || !exchange.locality ||
          exchange.locality->far_bytes_share > 0);
}

bool takes_second_exchange(Method method) {
  return method == Method::gets || method == Method::direct;
}

double partners_of(const Exchange& exchange) {
  const auto [h, volume, partners] = exchange.addressed;
  return partners > 0 ? partners : std::min(h, exchange.layout.ranks - 1);
}

bool are_messages_eager(const Exchange& exchange) {
  const double count = exchange.method == Method::messages ? exchange.requests : 0;
  const auto longest_bytes =
      static_cast<double>(eager_bytes * (exchange.is_halo() ? most_eager_pieces : 1));
  return word_bytes * exchange.addressed.h <=
         longest_bytes * std::max({exchange.addressed.partners, count, 1.0});
}

double rounds_among(double nodes) {
  return std::ceil(std::log2(nodes));
}

/// The time of a dissemination barrier among `count` nodes. It depends on the number of rounds;
/// beyond the last probed point, each further round adds the mean cost of one.
double dissemination_seconds(const Curve& l, double count) {
  const double rounds = rounds_among(count);
  const Curve::Point& first = l.points.front();
  const Curve::Point& last = l.points.back();
  if (rounds <= rounds_among(first.x)) return first.y * rounds / rounds_among(first.x);
  if (count <= last.x) return l.rate_at(std::min(std::exp2(rounds), last.x));
  const double span = rounds_among(last.x) - rounds_among(first.x);
  const double each =
      span > 0 ? std::max(0.0, last.y - first.y) / span : last.y / rounds_among(last.x);
  return last.y + (each * (rounds - rounds_among(last.x)));
}

/// 0 for a lone sender, and 1 if all ranks send as much.
double balance_of(const Exchange& exchange) {
  const auto [h, volume, partners] = exchange.addressed;
  if (volume == 0 || h == 0) return 1;
  return std::clamp(((volume / h) - 1) / (exchange.layout.ranks - 1), 0.0, 1.0);
}

}  // namespace

Network::Network(const Machine& machine, const Node& node)
    : machine_(machine),
      node_(node),
      classic_{.l = {{{2, machine.l}}}, .message = {{{word_bytes, machine.g}}}} {
  if (machine.assumed.empty()) return;
  std::vector<std::string> topics;
  topics.reserve(machine.assumed.size());
  for (const std::string& text : machine.assumed)
    topics.push_back(printable(text.substr(0, text.find(':'))));
  caveats_.insert(
      fmt::format("the machine has figures that are assumed: {}", fmt::join(topics, "; ")));
}

void Network::doubt(double uncertainty, std::string caveat) {
  uncertainty_ = std::max(uncertainty_, uncertainty);
  if (!caveat.empty()) caveats_.insert(std::move(caveat));
}

const Link& Network::inside() {
  if (machine_.inside) {
    uncertainty_ = std::max(uncertainty_, machine_.inside->spread);
    return *machine_.inside;
  }
  doubt(doubt_of_stand_in,
        "the machine was probed with one rank a node, so traffic inside a node is priced as that "
        "between nodes");
  return machine_.between ? *machine_.between : classic_;
}

const Link& Network::between() {
  if (machine_.between) {
    uncertainty_ = std::max(uncertainty_, machine_.between->spread);
    return *machine_.between;
  }
  doubt(doubt_of_stand_in,
        "the machine was probed on one node, so traffic between nodes is priced as that inside "
        "one, which is too cheap; probe two nodes or more");
  return machine_.inside ? *machine_.inside : classic_;
}

const Link& Network::between_devices() {
  if (between_devices_) return *between_devices_;
  Link& link = between_devices_.emplace(between());
  if (link.device_message.empty()) {
    doubt(doubt_of_stand_in,
          "the machine has no times of messages between GPUs, so direct transfers are priced as "
          "those between hosts, which is too cheap");
  } else {
    link.message = link.device_message;
    link.further = link.direct = {};
  }
  return link;
}

ExchangeCost Network::price(const Exchange& exchange) {
  const double staging_seconds = exchange.device ? exchange.device->staging_seconds : 0;
  if (exchange.layout.ranks <= 1) return {staging_seconds, 0, staging_seconds};
  AddressedCost addressed{memory_seconds(exchange, 1)};
  if (exchange.addressed.h > 0)
    addressed = exchange.method == Method::messages ? mpi_cost(exchange) : addressed_cost(exchange);
  auto [seconds, far_seconds, exchange_count] = addressed;
  // A longer message waits for its handshake even in a full pipeline, and so for its receive.
  if (exchange.pipelining != Pipelining::none && are_messages_eager(exchange)) {
    exchange_count = 0;
  } else if (exchange.pipelining == Pipelining::serial) {
    for (double* figure : {&seconds, &far_seconds, &exchange_count}) *figure *= 2;
  }
  if (connects_neighbours(exchange)) exchange_count += 1;
  if (exchange.shares) {
    const double shared_seconds = shares_seconds(exchange.layout, *exchange.shares);
    seconds += shared_seconds;
    if (exchange.layout.nodes > 1) far_seconds += shared_seconds;
  }
  // The processor still has to move what the bucket lets pass. A started exchange leaves no rest.
  constexpr double most_saved = 0.9;
  const double burst = machine_.between && !exchange.is_started ? machine_.between->burst : 0;
  const double saved_up = std::min(burst, exchange.burst_seconds + exchange.compute_seconds);
  const double spent = std::min(saved_up, most_saved * far_seconds);
  seconds -= spent;
  far_seconds -= spent;
  const Curve& cold = (exchange.layout.nodes > 1 ? between() : inside()).cold;
  const double coldness =
      cold.empty() ? 0 : std::min(1.0, exchange.compute_seconds / cold.points[0].x);
  const bool reduces = exchange.shares && exchange.shares->are_reduced;
  const double each_seconds = exchange.is_among_neighbours
                                  ? neighbour_seconds(exchange)
                                  : barrier_seconds(exchange.layout, reduces);
  const double avoidable_seconds =
      exchange.is_halo() ? std::max(0.0, each_seconds - neighbour_seconds(exchange)) : 0;
  const double latency_seconds =
      (exchange_count * each_seconds) + (coldness * cold.rate_at(exchange.compute_seconds)) +
      (exchange.collective == "split" ? split_seconds(exchange.layout) : 0);
  seconds += staging_seconds;
  // While kernels run the host is free to move messages on, inside a node too.
  const double hideable =
      exchange.device ? seconds + std::max(0.0, latency_seconds - avoidable_seconds)
                      : hideable_seconds(exchange, far_seconds,
                                         exchange_count > 0 ? each_seconds - avoidable_seconds : 0);
  return {seconds, latency_seconds, hideable, avoidable_seconds,
          std::min(burst, saved_up - spent + (exchange_count * each_seconds))};
}

double Network::neighbour_seconds(const Exchange& exchange) {
  return crosses_nodes(exchange) ? protocol_seconds(2, 1) : protocol_seconds(1, 2);
}

double Network::hideable_seconds(const Exchange& exchange, double far_seconds,
                                 double latency_seconds) {
  // Inside a node the processor does all the moving.
  if (!crosses_nodes(exchange)) return 0;
  const std::optional<double> background = between().background;
  const double share = background.value_or(assumed_background);
  if (!exchange.is_started) return share * (far_seconds + latency_seconds);
  if (!background) {
    doubt(doubt_of_extrapolation,
          fmt::format(
              "the machine does not say how much of a transfer compute can hide, so {}% is assumed",
              100 * assumed_background));
  }
  const bool moves = !takes_second_exchange(exchange.method) &&
                     (exchange.is_tested || are_messages_eager(exchange));
  // Without tests a barrier gets no further than its first round.
  const double rounds_seconds =
      exchange.is_tested ? latency_seconds : std::min(latency_seconds, protocol_seconds(2, 1));
  return share * ((moves ? far_seconds : 0) + rounds_seconds);
}

double Network::barrier_seconds(const Layout& layout, bool reduces) {
  if (layout.per_node > 1 && machine_.inside && layout.per_node > inside().l.last_x())
    doubt(doubt_of_extrapolation,
          fmt::format("l is extrapolated from {} ranks in a node", inside().l.last_x()));
  const double seconds = protocol_seconds(layout.nodes, layout.per_node);
  if (layout.nodes <= 1 || !machine_.between) return seconds;

  const Link& link = between();
  const auto modelled = [this](double nodes, double per_node) {
    return protocol_seconds(nodes, per_node);
  };
  if (auto correction = correction_for(link, reduces, layout.nodes, layout.per_node, modelled)) {
    doubt(correction->uncertainty, std::move(correction->caveat));
    return correction->factor * seconds;
  }
  if (layout.nodes > link.l.last_x())
    doubt(doubt_of_extrapolation,
          fmt::format(
              "l is extrapolated from {} nodes, and the network is taken to keep its bandwidth",
              link.l.last_x()));
  return seconds;
}

double Network::protocol_seconds(double nodes, double per_node) {
  // With several nodes, a node's ranks synchronise before their leader's rounds and again after.
  const double in_node = per_node > 1 ? (nodes > 1 ? 2 : 1) * inside().l.cost_at(per_node) : 0;
  return in_node + (nodes > 1 ? dissemination_seconds(between().l, nodes) : 0);
}

Network::AddressedCost Network::transfer_cost(const Exchange& exchange, const Messages& messages,
                                              double chunk_count) {
  const Layout& layout = exchange.layout;
  const double balance = balance_of(exchange);
  const Locality locality =
      layout.nodes <= 1 ? Locality{0, 0, 0}
                        : exchange.locality.value_or(Locality::spread_evenly(layout, balance));
  const auto seconds_on = [&](const Link& link, double bytes_share, double partners_share) {
    const Messages own{messages.bytes * bytes_share / chunk_count,
                       messages.partners * partners_share,
                       messages.requests * bytes_share / chunk_count};
    return chunk_count * messages_seconds(link, own, exchange.method, balance);
  };
  const Link* peer_link = exchange.device ? exchange.device->peer_link : nullptr;
  const auto seconds_inside = [&](double bytes_share, double partners_share) {
    if (bytes_share <= 0) return 0.0;
    return seconds_on(peer_link != nullptr ? *peer_link : inside(), bytes_share, partners_share);
  };
  const double near_seconds =
      seconds_inside(1 - locality.far_bytes_share, 1 - locality.far_partners_share);
  if (locality.far_bytes_share == 0) return {near_seconds};

  const Link& link = between();
  double far_seconds = seconds_on(peer_link != nullptr ? between_devices() : link,
                                  locality.far_bytes_share, locality.far_partners_share);
  if (locality.link_load > 1 && machine_.between) {
    const Curve& fastest = link.direct.empty() ? link.message : link.direct;
    const double byte_seconds = link.node_bandwidth > 0
                                    ? 1 / link.node_bandwidth
                                    : fastest.points.back().y / fastest.last_x();
    far_seconds = std::max(
        far_seconds, locality.link_load * locality.far_bytes_share * messages.bytes * byte_seconds);
  }
  // A full node's shared memory can be slower than the network. Only what the network adds to it
  // can then be hidden.
  const double interior_seconds = std::max(
      near_seconds, seconds_inside(locality.near_bytes_share, locality.near_partners_share));
  const double seconds = std::max(near_seconds + far_seconds, interior_seconds);
  return {seconds, std::min(far_seconds, seconds - interior_seconds)};
}

Network::AddressedCost Network::addressed_cost(const Exchange& exchange) {
  const Layout& layout = exchange.layout;
  const double partners = partners_of(exchange);
  const double bytes = word_bytes * exchange.addressed.h;
  double chunk_count = 1;
  // A Halo's long messages go whole, and so do a started collective's and a GPU's.
  if (exchange.method == Method::parts && !exchange.is_halo() && !exchange.is_started &&
      !exchange.device) {
    const auto chunk_bytes = static_cast<double>(
        collective_chunk_bytes(static_cast<int>(layout.ranks), layout.nodes <= 1));
    chunk_count = std::ceil(bytes / std::max(partners, 1.0) / chunk_bytes);
  }
  AddressedCost cost = transfer_cost(exchange, {bytes, partners, exchange.requests}, chunk_count);
  cost.seconds += memory_seconds(exchange, chunk_count);
  if (chunk_count > 1) cost.exchange_count += chunk_count;
  if (takes_second_exchange(exchange.method)) cost.exchange_count += 1;
  if (cost.far_seconds == 0 || exchange.method == Method::direct || exchange.is_among_neighbours)
    return cost;

  // Buffered messages are sent before the barrier, so they overlap with its later rounds.
  const Link& link = between();
  const double later_rounds_seconds =
      dissemination_seconds(link.l, layout.nodes) - dissemination_seconds(link.l, 2);
  const double hidden =
      link.overlap * std::clamp(chunk_count * later_rounds_seconds, 0.0, cost.far_seconds);
  return {cost.seconds - hidden, cost.far_seconds - hidden, cost.exchange_count};
}

Network::AddressedCost Network::mpi_cost(const Exchange& exchange) {
  const double bytes = word_bytes * exchange.addressed.h;
  const double partners = std::max(partners_of(exchange), exchange.requests);
  const AddressedCost direct = transfer_cost(exchange, {bytes, partners, 0}, 1);
  // Over TCP the handshake of a long message can queue behind the data that goes the other way. The
  // two directions then take turns, in some exchanges and not in others.
  if (direct.far_seconds > 0 && !are_messages_eager(exchange)) doubt(doubt_of_handshakes, "");
  const double rounds = rounds_among(exchange.layout.ranks);
  if (exchange.is_among_neighbours || exchange.collective.empty() || partners <= rounds)
    return direct;
  // MPI combines the parts of a collective in the rounds of a tree.
  const auto in_rounds = [&](double round_bytes) {
    const AddressedCost one = transfer_cost(exchange, {round_bytes, 1, 0}, 1);
    return AddressedCost{rounds * one.seconds, rounds * one.far_seconds};
  };
  if (exchange.collective != "all_to_all")
    return std::ranges::min(direct, in_rounds(bytes / rounds), {}, &AddressedCost::seconds);
  // Each round of Bruck's algorithm carries half of all parts.
  const bool is_bruck = partners >= std::max(exchange.layout.ranks - 1, least_partners_for_bruck) &&
                        bytes < partners * bruck_bytes;
  return is_bruck ? in_rounds(bytes / 2) : direct;
}

double Network::memory_seconds(const Exchange& exchange, double chunk_count) const {
  const double fresh_words =
      exchange.fresh_result_words + (exchange.fresh_buffer_words / chunk_count);
  return word_bytes * ((node_.first_touch * fresh_words) + (node_.put_byte * exchange.kept));
}

double Network::split_seconds(const Layout& layout) {
  const auto on = [&](const Link& link, double nodes, double per_node) {
    const double barriers = link.split > 0 && link.l.points.back().y > 0
                                ? link.split / link.l.points.back().y
                                : barriers_in_split;
    return barriers * protocol_seconds(nodes, per_node);
  };
  return (layout.per_node > 1 ? on(inside(), 1, layout.per_node) : 0) +
         (layout.nodes > 1 ? on(between(), layout.nodes, 1) : 0);
}

double Network::messages_seconds(const Link& link, const Messages& messages, Method method,
                                 double balance) {
  const double partners = std::max(messages.partners, 1.0);
  const double each_bytes = messages.bytes / partners;
  const bool is_direct =
      method >= Method::direct && !link.direct.empty() && each_bytes >= link.direct.points[0].x;
  const Curve& first = is_direct ? link.direct : link.message;
  const Curve& further = is_direct || link.further.empty() || each_bytes > link.further.last_x()
                             ? first
                             : link.further;
  // Time is proportional to size well before 64 times the largest probed size, so only longer
  // messages get a warning.
  if (each_bytes > 64 * first.last_x() && &link != &classic_)
    doubt(
        doubt_of_extrapolation,
        fmt::format("messages are far longer than the {} bytes that were probed", first.last_x()));

  const double requests_seconds =
      messages.requests * (method == Method::gets ? link.get_request : link.put_request);
  const double seconds =
      first.cost_at(each_bytes) + ((partners - 1) * further.cost_at(each_bytes)) + requests_seconds;
  return seconds * std::lerp(link.one_way, 1, balance);
}

double Network::shares_seconds(const Layout& layout, const Shares& shares) {
  const double balance = std::clamp((shares.count - 1) / (layout.ranks - 1), 0.0, 1.0);
  const auto carry = [&](const Link& link, double values) {
    return link.message.cost_at(values * shares.bytes) * std::lerp(link.one_way, 1, balance);
  };
  if (layout.nodes <= 1) return carry(inside(), std::min(shares.count, layout.ranks - 1));

  // Round k carries the values of 2^k nodes. In a reduction it carries only the partial results of
  // the subtrees that cover those nodes.
  double seconds = 0;
  for (int round = 0; round < rounds_among(layout.nodes); ++round) {
    const double ranks_covered = std::exp2(round) * layout.per_node;
    seconds +=
        carry(between(), shares.are_reduced ? 1 + round : std::min(shares.count, ranks_covered));
  }
  if (layout.per_node > 1) {
    seconds += carry(inside(), std::min(shares.count, layout.per_node - 1)) +
               carry(inside(), shares.are_reduced ? 1 : shares.count);
  }
  return seconds;
}

}  // namespace bsp::detail
