#pragma once

#include <string>
#include <vector>

#include <bsp/runtime/world.hpp>

#include "cost/ledger_writer/traffic_counter.hpp"
#include "runtime/channel/channel.hpp"
#include "runtime/delivery/contribution.hpp"
#include "runtime/superstep/call.hpp"
#include "transport/reduction_tree.hpp"

namespace bsp::detail {

/// Consecutive ranks that each get the next `part_bytes` of a collective's input.
struct PartRun {
  int first_rank;
  int rank_count;
  std::size_t part_bytes;
};

/// Memory that collectives reuse, so that a short one allocates nothing.
struct CollectiveScratch {
  SubtreeFolder folder;
  std::vector<PartRun> parts;
  std::vector<Segment> segments;
  std::vector<Share> arrivals;
  Buffer values;
};

/// A collective between its start and its wait. It owns all that its Contribution refers to.
class StartedCollective {
 public:
  virtual ~StartedCollective() = default;

  [[nodiscard]] virtual Contribution contribution() const = 0;
  /// See Team::collective.
  virtual void finish(const ReceivedContributions& received) = 0;
};

/// All that a collective sees of its World.
///
///     Team& team = team_of(world);
///     team.collective({"maximum", site}, {.share = bytes_of(value)}, [&](const auto& received) {
///       for (const Share& share : received.shares)
///         value = std::max(value, load<int>(share.bytes.data()));
///     });
///
/// That is enough for a few bytes. collectives/transfer.hpp builds on it, for any length, and also
/// counts the traffic.
class Team {
 public:
  using Finish = FunctionRef<void(const ReceivedContributions&)>;

  Team(Engine& engine, Channel& channel, TrafficCounter* counter)
      : engine_(engine), channel_(channel), counter_(counter) {}

  [[nodiscard]] int rank() const { return channel_.rank(); }
  [[nodiscard]] int size() const { return channel_.size(); }
  [[nodiscard]] std::uint64_t superstep() const { return channel_.superstep(); }
  /// Whether bsp runs inside a host application.
  [[nodiscard]] bool has_host() const;
  /// Throws if the World has failed, or is closed.
  [[nodiscard]] Transport& transport() const {
    channel_.require_usable();
    return channel_.transport();
  }
  /// Where a collective counts its documented traffic. Null when nothing is recorded.
  [[nodiscard]] TrafficCounter* counter() const { return counter_; }
  [[nodiscard]] CollectiveScratch& scratch() { return scratch_; }

  /// A sync that also carries a collective. `finish` runs after the requests are delivered, and its
  /// time counts as transfer. If it throws, the World fails.
  void collective(const Call& call, const Contribution& contribution, Finish finish);
  /// Starts such a sync, as World::start_sync does.
  [[nodiscard]] PendingHandle start_collective(const Call& call,
                                               std::unique_ptr<StartedCollective> collective);
  /// Throws UsageError if the World is a neighbourhood. The two functions above check that too.
  void require_all_ranks(const Call& call) const {
    if (channel_.among_neighbours() != nullptr) [[unlikely]]
      throw_not_all_ranks(call);
  }
  /// Inside `finish`: one more exchange of the same superstep. See Channel::exchange.
  const Inbound& exchange(const Operation& purpose, const Outbound& outbound = {}) {
    return channel_.exchange(purpose, outbound);
  }

  /// Makes the next sync throw UsageError, quoting `description`, unless all ranks have given the
  /// same `signature`.
  void require_agreement(std::uint32_t signature, std::string description);
  /// The same for a `description` that holds all that must agree.
  void require_agreement(std::string description) {
    const std::uint32_t signature = Signature().add(description).value();
    require_agreement(signature, std::move(description));
  }
  /// Throws UsageError that names this rank and superstep.
  [[noreturn]] void throw_usage(std::string_view cause, const Site* site = nullptr) const {
    channel_.throw_usage(cause, site);
  }

 private:
  [[noreturn]] void throw_not_all_ranks(const Call& call) const;

  Engine& engine_;
  Channel& channel_;
  TrafficCounter* counter_;
  CollectiveScratch scratch_;
};

/// Throws UsageError if `world` has been moved from.
[[nodiscard]] Team& team_of(World& world);

}  // namespace bsp::detail
