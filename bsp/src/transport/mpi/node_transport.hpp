#pragma once

#include <array>
#include <memory>
#include <vector>

#include "transport/board.hpp"
#include "transport/mpi/fabric.hpp"
#include "transport/mpi/requests.hpp"
#include "transport/shared_segment.hpp"

namespace bsp::detail {

/// The transport among the ranks of one node. Each writes to its own board in shared memory, and
/// reads all the others'. A message for which there is no room travels by MPI.
class NodeTransport final : public MpiTransport {
 public:
  /// Collective. Null on every rank if any cannot set up its shared memory.
  [[nodiscard]] static std::unique_ptr<NodeTransport> create(const Communicator& node,
                                                             const Placement& placement);

  NodeTransport(const Communicator& node, const Placement& placement,
                std::vector<SharedSegment> boards);

  [[nodiscard]] int node_count() const override { return 1; }
  void post(const Outbound& outbound) override;
  bool meet(Wait wait) override;
  bool collect(Wait wait) override { return requests_.complete(wait); }

 private:
  [[nodiscard]] BoardHead& head_of(int writer, std::uint32_t sequence) const {
    return BoardLayout::head(boards_[writer].data(), sequence);
  }
  [[nodiscard]] std::byte* body_of(int writer, std::uint32_t sequence) const {
    return boards_[writer].data() + layout_.body_offset(sequence);
  }

  void write_posting(BoardHead& head, const Outbound& outbound);
  std::size_t make_room(std::size_t wanted_bytes);
  void send_by_mpi(int reader, std::span<const Piece> pieces);
  bool await(BoardHead& head, Wait wait) const;
  void read_posting(int writer, BoardHead& head);
  Bytes receive_by_mpi(int writer, Tag tag, std::size_t size_bytes);
  void reclaim_lines() const;

  BoardLayout layout_;
  std::vector<SharedSegment> boards_;
  std::array<std::size_t, 2> reserved_bytes_;
  std::array<std::size_t, 2> used_bytes_{};
  std::size_t reserve_limit_bytes_;
  std::uint32_t sequence_ = 0;
  int next_writer_ = 0;
  /// The copy that this rank reads, since the others take the line of the one on the board.
  BoardHead own_head_{};

  Requests requests_;
  std::vector<Buffer> overflow_;
};

}  // namespace bsp::detail
