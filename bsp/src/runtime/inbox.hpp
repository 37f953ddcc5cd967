#pragma once

#include <optional>
#include <vector>

#include "runtime/direct_writes.hpp"
#include "runtime/flow.hpp"
#include "runtime/outbox.hpp"
#include "runtime/registry.hpp"

namespace bsp::detail {

/// What other ranks gave to a collective, in order of rank. Valid until the next exchange.
struct Delivery {
  std::span<const Share> shares;
  std::span<const Piece> pieces;
  /// Whether any rank asked for further exchanges.
  bool goes_on = false;
};

/// What to make of requests that lose their effect on the program's memory, because the end of the
/// block has destroyed their container. Those that nobody could see are always dropped.
enum class Leftovers : std::uint8_t { are_mistakes, are_dropped };

/// The requests that reached this rank in a sync, its own among them, in order of source.
/// The steps throw RequestFault. `flow` is null when nothing is recorded.
class Inbox {
 public:
  Inbox(int rank, Registry& registry) : rank_(rank), registry_(registry) {}

  /// `block_end` is set in the last superstep of a block.
  void open(const Inbound& inbound, const Outbox& outbox, std::optional<Leftovers> block_end);
  [[nodiscard]] bool has_writes() const { return !writes_.empty(); }
  /// Whether the requests are more than one short stream of writes.
  [[nodiscard]] bool has_more_than(std::size_t short_bytes) const {
    return has_reads() || writes_.size() > 1 ||
           (has_writes() && writes_[0].records.size() > short_bytes);
  }
  [[nodiscard]] bool has_reads() const { return !reads_.empty(); }

  /// For BSP_CHECK.
  void check_for_conflicts() const;

  /// Before `serve` and after `apply`, where arrays may have their home on a device.
  void fetch_foreign() const;
  void report_foreign() const;

  /// Reads what the gets ask for, and returns the replies for other ranks.
  std::span<const Piece> serve(Transport& transport, Flow* flow);
  /// After `serve`: the values that direct gets ask for.
  [[nodiscard]] std::span<const Piece> direct_replies() const { return direct_replies_; }
  /// Returns where the direct writes are to land before `apply`.
  std::span<const Landing> plan_direct_writes(Transport& transport) {
    direct_writes_.plan(writes_, transport);
    return direct_writes_.landings();
  }
  /// Copies out of the transport's memory all that is still needed, before another exchange.
  void hold();
  /// Writes the results of this rank's gets.
  void land(std::span<const Piece> replies, const Outbox& outbox) const;
  /// Writes the puts, accumulates and messages.
  void apply(Flow* flow);
  /// After `apply`: the encoded Vars that have messages, some perhaps more than once.
  [[nodiscard]] std::span<Container* const> reached_vars() const { return reached_vars_; }

  void replace_shares(std::span<const Share> shares) { shares_ = shares; }
  [[nodiscard]] Delivery delivery() const { return {shares_, collective_}; }
  /// Gives back the memory that no sync has needed since the last call.
  void trim();

 private:
  void add_message(const Piece& message);
  void add_section(int source, SectionKind kind, std::uint64_t container_id, Bytes records);
  /// Throws RequestFault for a section whose container is gone at one end, unless that is harmless.
  void require_harmless(int source, SectionKind kind, std::uint64_t container_id) const;

  int rank_;
  Registry& registry_;
  std::optional<Leftovers> block_end_;
  std::vector<Section> reads_;
  std::vector<Section> writes_;
  std::vector<Piece> collective_;
  std::vector<Container*> reached_vars_;
  std::span<const Share> shares_;

  Buffer reply_bytes_;
  Buffer own_reply_;
  std::vector<Piece> replies_;
  std::vector<Piece> direct_replies_;
  DirectWrites direct_writes_;
  Buffer held_;
  std::vector<Share> held_shares_;
};

}  // namespace bsp::detail
