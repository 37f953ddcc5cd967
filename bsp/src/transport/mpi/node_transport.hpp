#pragma once

#include <array>
#include <memory>
#include <vector>

#include "core/buffer.hpp"
#include "transport/mpi/fabric.hpp"
#include "transport/mpi/requests.hpp"
#include "transport/shared_segment.hpp"

namespace bsp::detail {

/// The transport among the ranks of one node, through shared memory.
///
/// Each rank writes to its own segment only, in two halves that take turns. A posting is a header,
/// a directory sorted by reader, and the messages; a small one fits in one cache line. A rank
/// writes exchange s + 2 only after all have posted s + 1, and so have finished reading s.
/// A message for which there is no room travels by MPI, and the posting holds its length.
class NodeTransport final : public MpiTransport {
 public:
  /// Collective. Null on every rank if any cannot set up its shared memory.
  [[nodiscard]] static std::unique_ptr<NodeTransport> create(const Communicator& node,
                                                             const Placement& placement);

  NodeTransport(const Communicator& node, const Placement& placement,
                std::vector<SharedSegment> segments);

  [[nodiscard]] int node_count() const override { return 1; }
  void post(const Outbound& outbound) override;
  bool meet(Wait wait) override;
  bool collect(Wait wait) override;

 private:
  [[nodiscard]] std::byte* posting_of(int writer) const;
  std::size_t make_room(std::size_t wanted_bytes);
  void write_body(std::byte* posting, const Outbound& outbound, std::size_t entry_count,
                  std::size_t room_bytes);
  void send_by_mpi(int reader, std::span<const Piece> pieces);
  bool await(const std::byte* posting, Wait wait) const;
  void read_posting(int writer);
  Bytes receive_by_mpi(int writer, Tag tag, std::size_t size_bytes);

  std::vector<SharedSegment> segments_;
  std::size_t half_bytes_;
  std::array<std::size_t, 2> reserved_bytes_;
  std::size_t reserve_limit_bytes_;
  std::uint32_t sequence_ = 0;
  int next_writer_ = 0;

  Requests requests_;
  std::vector<Buffer> overflow_;
};

}  // namespace bsp::detail
