#pragma once

#include <array>
#include <memory>
#include <vector>

#include "transport/board.hpp"
#include "transport/mpi/fabric.hpp"
#include "transport/mpi/requests.hpp"

namespace bsp::detail {

/// The transport among the ranks of one node. Each writes to its own board in shared memory, and
/// reads all the others'. A message for which there is no room travels by MPI.
class NodeTransport final : public MpiTransport {
 public:
  /// Collective. Null on every rank if any cannot set up its shared memory.
  [[nodiscard]] static std::unique_ptr<NodeTransport> create(const Communicator& node,
                                                             const Placement& placement);

  NodeTransport(const Communicator& node, const Placement& placement, SharedFiles boards);

  [[nodiscard]] int node_count() const override { return 1; }
  void post(const Outbound& outbound) override;
  [[nodiscard]] bool has_copied_pieces() const override { return requests_.empty(); }
  bool meet(Wait wait) override;
  bool collect(Wait wait) override { return requests_.complete(wait); }
  [[nodiscard]] std::byte* room_for_next(std::size_t message_count,
                                         std::size_t size_bytes) override;
  void trim() override;

 private:
  /// A message or share that had no room on its writer's board.
  struct Overflow {
    int writer;
    Tag tag;
    std::size_t size_bytes;
    /// Among the inbound messages, or shares.
    std::size_t place;
  };

  [[nodiscard]] bool shares_memory_with(int /*rank*/) const override { return true; }
  [[nodiscard]] BoardHead& head_of(int writer, std::uint32_t sequence) const {
    return BoardLayout::head(boards_.by_rank[writer].data(), sequence);
  }
  [[nodiscard]] std::byte* body_of(int writer, std::uint32_t sequence) const {
    return boards_.by_rank[writer].data() + layout_.body_offset(sequence);
  }

  void write_posting(BoardHead& head, const Outbound& outbound);
  std::size_t make_room(std::uint32_t sequence, std::size_t wanted_bytes);
  void send_by_mpi(int reader, std::span<const Piece> pieces);
  bool await(BoardHead& head, Wait wait) const;
  void read_posting(int writer, BoardHead& head);
  void receive_overflow();
  void reclaim_lines() const;

  BoardLayout layout_;
  SharedFiles boards_;
  std::array<std::size_t, 2> reserved_bytes_;
  std::array<std::size_t, 2> used_bytes_{};
  /// The most that a body has held since the last `trim`.
  std::size_t recent_bytes_ = 0;
  /// Lowered when the system refuses, so that it is not asked in every exchange.
  std::size_t reserve_limit_bytes_;
  std::uint32_t sequence_ = 0;
  int next_writer_ = 0;
  /// The copy that this rank reads, since the others take the line of the one on the board.
  BoardHead own_head_{};

  std::vector<Share> shares_;
  Requests requests_;
  std::vector<Overflow> overflow_;
  Buffer overflow_bytes_;
};

}  // namespace bsp::detail
