#pragma once

#include <map>
#include <optional>
#include <string_view>

#include <bsp/cost/ledger.hpp>
#include <bsp/cost/machine.hpp>

#include "cost/network/locality.hpp"

namespace bsp::detail {

/// A model has the steps of a full pipeline as a part of their own, with this for its collective.
[[nodiscard]] constexpr std::string_view part_name_of(Pipelining pipelining) {
  return pipelining == Pipelining::serial ? "serial pipeline" : "pipeline";
}

/// What an exchange between the memories of GPUs has beyond one between hosts.
struct DeviceMessages {
  /// The copies to and from the host.
  double staging_seconds = 0;
  /// For a direct transfer, the link between two cards of a node. Null for a staged one.
  const Link* peer_link = nullptr;
};

/// The traffic of one superstep, as the refined model needs it.
struct Exchange {
  Layout layout;
  /// None if the ledger does not say who sent to whom.
  std::optional<Locality> locality;
  Method method;
  Addressed addressed;
  double requests;
  std::optional<Shares> shares;
  std::string_view collective;
  /// As `Superstep::kept`.
  double kept;
  /// The words that go into memory used for the first time: a collective's result, and the
  /// transport's buffer.
  double fresh_result_words = 0;
  double fresh_buffer_words = 0;
  /// The compute time before the sync, which determines how cold the caches are.
  double compute_seconds = 0;
  /// What is left of `Link::burst` from the exchange before.
  double burst_seconds = 0;
  bool is_among_neighbours = false;
  /// Whether the program computes between its start and its wait, and whether it tests meanwhile.
  bool is_started = false;
  bool is_tested = false;
  Pipelining pipelining = Pipelining::none;
  std::optional<DeviceMessages> device = std::nullopt;

  [[nodiscard]] static Exchange of(const Superstep& step, const Layout& layout);
  [[nodiscard]] bool is_halo() const {
    return collective == "halo" || collective == "reverse halo";
  }
};

/// Tells which exchanges of a run use memory for the first time. Each label has results of its own,
/// while all share the transport's buffers.
class FreshMemory {
 public:
  /// Sets the fresh words of `exchange`, as means over the `count` times that it comes next.
  void mark(Exchange& exchange, std::size_t label, double count);

 private:
  std::map<std::size_t, double> largest_results_;
  double largest_buffer_ = 0;
};

}  // namespace bsp::detail
