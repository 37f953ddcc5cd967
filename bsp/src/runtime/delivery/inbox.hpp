#pragma once

#include <optional>
#include <vector>

#include "cost/ledger_writer/traffic_counter.hpp"
#include "runtime/delivery/direct_writes.hpp"
#include "runtime/requests/pending_requests.hpp"

namespace bsp::detail {

/// The requests that reached this rank in a sync, including its own, sorted by source. The methods
/// throw RequestFault for a bad request. `counter` is null when nothing is recorded.
class Inbox {
 public:
  Inbox(int rank, Registry& registry) : rank_(rank), registry_(registry) {}

  /// Splits the received messages into sections, and adds this rank's requests to itself.
  /// `block_end` is set in the last superstep of a block.
  void open(const Inbound& inbound, const Outbox& outbox,
            std::optional<DanglingRequests> block_end);
  [[nodiscard]] bool has_writes() const { return !writes_.empty(); }
  /// Whether the requests are more than one short stream of writes.
  [[nodiscard]] bool has_more_than(std::size_t short_bytes) const {
    return has_reads() || writes_.size() > 1 ||
           (has_writes() && writes_[0].records.size() > short_bytes);
  }
  [[nodiscard]] bool has_reads() const { return !reads_.empty(); }

  /// For BSP_CHECK: see `require_no_conflicts`.
  void check_for_conflicts() const;

  /// Before `serve_gets`: copies from the device the elements that gets and accumulates will read.
  void fetch_from_device() const;
  /// After `apply_writes`: tells the arrays that live on a device which elements were written.
  void report_to_device() const;

  /// Reads what the gets ask for, and returns the replies for other ranks.
  std::span<const Segment> serve_gets(Transport& transport, TrafficCounter* counter);
  /// After `serve_gets`: the replies that are to be sent by rendezvous.
  [[nodiscard]] std::span<const Segment> direct_replies() const { return direct_replies_; }
  /// Returns the buffers that must receive the rendezvous writes before `apply_writes`.
  std::span<const RecvSegment> plan_direct_writes(Transport& transport) {
    direct_writes_.plan(writes_, transport);
    return direct_writes_.destinations();
  }
  /// Copies out of the transport's memory all that is still needed, before another exchange.
  void copy_out_of_transport();
  /// Writes the results of this rank's gets.
  void store_replies(std::span<const Segment> replies, const Outbox& outbox) const;
  /// Writes the puts, accumulates and messages.
  void apply_writes(TrafficCounter* counter);
  /// After `apply_writes`: the serialized Vars that received requests. A Var may be listed
  /// repeatedly.
  [[nodiscard]] std::span<Container* const> reached_vars() const { return reached_vars_; }

  /// These three give access to the data that has arrived for a collective.
  void replace_shares(std::span<const Share> shares) { shares_ = shares; }
  [[nodiscard]] std::span<const Share> shares() const { return shares_; }
  [[nodiscard]] std::span<const Segment> collective_segments() const { return collective_; }
  /// Gives back the memory that no sync has needed since the last call.
  void trim();

 private:
  void add_message(const Segment& message);
  void add_section(int source, SectionKind kind, std::uint64_t container_id, Bytes records);
  /// Throws RequestFault for a section whose container is gone at one end, unless that is harmless.
  void require_harmless(int source, SectionKind kind, std::uint64_t container_id) const;

  int rank_;
  Registry& registry_;
  std::optional<DanglingRequests> block_end_;
  std::vector<Section> reads_;
  std::vector<Section> writes_;
  std::vector<Segment> collective_;
  std::vector<Container*> reached_vars_;
  std::span<const Share> shares_;

  Buffer reply_bytes_;
  Buffer own_reply_;
  std::vector<Segment> replies_;
  std::vector<Segment> direct_replies_;
  DirectWrites direct_writes_;
  Buffer held_;
  std::vector<Share> held_shares_;
};

}  // namespace bsp::detail
