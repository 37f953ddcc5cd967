#pragma once

#include <memory>

#include "core/clock.hpp"
#include "transport/board_exchange.hpp"
#include "transport/mpi/fabric.hpp"
#include "transport/mpi/requests.hpp"

namespace bsp::detail {

/// The transport among the ranks of one node: boards in shared memory, and MPI for a message that
/// has no room there.
class NodeTransport final : public MpiTransport, private BoardExchange::Host {
 public:
  /// Collective. Null on every rank if any cannot set up its shared memory.
  [[nodiscard]] static std::unique_ptr<NodeTransport> create(const Communicator& node,
                                                             const Placement& placement);

  NodeTransport(const Communicator& node, const Placement& placement, const BoardLayout& layout,
                SharedFiles boards);

  [[nodiscard]] int node_count() const override { return 1; }
  [[nodiscard]] bool has_copied_pieces() const override { return requests_.empty(); }
  bool meet(Wait wait) override { return exchange_.meet(wait); }
  bool collect(Wait wait) override { return requests_.complete(wait); }
  [[nodiscard]] std::byte* room_for_next(std::size_t message_count,
                                         std::size_t size_bytes) override {
    return exchange_.room_for_next(message_count, size_bytes);
  }
  void trim() override;

 private:
  void start_exchange(const Outbound& outbound) override { exchange_.post(outbound); }
  [[nodiscard]] bool shares_memory_with(int /*rank*/) const override { return true; }

  [[nodiscard]] bool reserve(Extent extent) override;
  void release(Extent extent) override { boards_.own.release(extent); }
  [[nodiscard]] MutableBytes map_body(int writer, std::uint32_t turn,
                                      std::size_t size_bytes) override;
  void send_aside(int reader, std::span<const Piece> pieces) override;
  void receive_aside(MutableBytes room, int writer, bool is_share) override {
    requests_.receive(room, writer, is_share ? Tag::share : Tag::payload);
  }
  void discard_aside(std::size_t size_bytes, int writer, bool is_share) override {
    requests_.discard(size_bytes, writer, is_share ? Tag::share : Tag::payload);
  }
  void keep_moving() override { keep_mpi_moving(); }

  SharedFiles boards_;
  Requests requests_;
  Nanoseconds called_mpi_ = 0;
  BoardExchange exchange_;
};

}  // namespace bsp::detail
