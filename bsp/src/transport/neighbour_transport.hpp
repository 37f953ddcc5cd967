#pragma once

#include <memory>
#include <vector>

#include "transport/transport.hpp"

namespace bsp::detail {

/// A transport whose exchanges reach, and wait for, this rank's neighbours only. Ranks keep the
/// numbers that they have in the transport from which it is made.
///
/// An exchange is one round on Links, with a message to each neighbour that holds the control word,
/// the share and the segments. So the control word is merged, and shares arrive, among neighbours
/// alone. A caller who knows all lengths may instead run a round on `links` itself.
class NeighbourTransport final : public Transport {
 public:
  /// All ranks of `parent` make theirs between the same two of its exchanges.
  NeighbourTransport(Transport& parent, std::vector<int> neighbours);

  [[nodiscard]] Links& links() const { return *links_; }
  /// Call this before a round that does not go through `post`. `barrier` then completes it, and
  /// `inbound` stays empty.
  void begin_planned_round() { set_exchange_count(exchange_count().count + 1); }
  [[nodiscard]] bool is_neighbour(int other) const {
    return std::ranges::binary_search(links_->partners(), other);
  }
  /// The neighbours as ranks of the job, ascending.
  [[nodiscard]] std::span<const int> job_neighbours() const { return job_neighbours_; }
  /// Those of them that hold up the present exchange.
  [[nodiscard]] std::vector<int> awaited_job_ranks() const;

  [[nodiscard]] int node_count() const override { return node_count_; }
  [[nodiscard]] int worker_count() const override { return worker_count_; }
  [[nodiscard]] bool shares_cores() const override { return shares_cores_; }
  [[nodiscard]] bool has_copied_segments() const override { return true; }
  bool barrier(Wait wait) override;
  bool collect(Wait /*wait*/) override { return true; }
  void idle() override { links_->idle(); }
  void yield() override { links_->yield(); }
  void trim() override {}
  void depart(std::string_view cause, bool /*abandons_exchange*/) noexcept override {
    links_->close(cause);
  }
  [[nodiscard]] NeighbourTransport* among_neighbours() override { return this; }

  /// No message is long enough for a rendezvous, which would need all ranks to agree on it.
  [[nodiscard]] std::size_t rendezvous_threshold_bytes() const override { return Links::any_size; }
  /// These three need all ranks, and throw std::logic_error.
  void rendezvous(std::span<const Segment> segments, std::span<const RecvSegment> destinations,
                  FunctionRef<void()> meanwhile) override;
  [[nodiscard]] std::unique_ptr<Transport> split(int colour, int key) override;
  [[nodiscard]] std::unique_ptr<Links> open_links(std::vector<int> partners) override;

 private:
  void start_exchange(const Outbound& outbound) override;
  void read_messages();
  [[nodiscard]] bool takes_part(std::size_t place) const {
    return follows_flags_ == 0 || (pair_flags_[place] & follows_flags_) != 0;
  }

  std::unique_ptr<Links> links_;
  std::vector<int> job_neighbours_;
  int node_count_;
  int worker_count_;
  bool shares_cores_;

  bool has_unread_messages_ = false;
  Control own_control_;
  std::uint32_t follows_flags_ = 0;
  /// For each neighbour, its flags and this rank's in the superstep's first exchange, merged.
  std::vector<std::uint32_t> pair_flags_;
  Bytes own_share_;
  std::vector<Share> shares_;
};

}  // namespace bsp::detail
