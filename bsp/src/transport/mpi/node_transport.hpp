#pragma once

#include <memory>

#include "core/clock.hpp"
#include "transport/mpi/mpi_transport.hpp"
#include "transport/mpi/wrappers/mpi_requests.hpp"
#include "transport/shm/shm_exchange.hpp"

namespace bsp::detail {

/// The transport among the ranks of one node. A ShmExchange passes the messages through shared
/// memory. This class provides its files and mappings, and sends by MPI any message that does not
/// fit.
class NodeTransport final : public MpiTransport, private ShmExchange::Host {
 public:
  /// Collective. Null on every rank if any cannot set up its shared memory.
  [[nodiscard]] static std::unique_ptr<NodeTransport> create(const Communicator& node,
                                                             const Placement& placement);

  NodeTransport(const Communicator& node, const Placement& placement, const ShmLayout& layout,
                SharedFiles regions);

  [[nodiscard]] int node_count() const override { return 1; }
  [[nodiscard]] bool has_copied_segments() const override { return requests_.empty(); }
  bool barrier(Wait wait) override { return exchange_.barrier(wait); }
  bool collect(Wait wait) override { return requests_.complete(wait); }
  [[nodiscard]] std::byte* next_send_buffer(std::size_t message_count,
                                            std::size_t size_bytes) override {
    return exchange_.next_send_buffer(message_count, size_bytes);
  }
  void trim() override;

 private:
  void start_exchange(const Outbound& outbound) override { exchange_.post(outbound); }
  [[nodiscard]] bool shares_memory_with(int /*rank*/) const override { return true; }

  [[nodiscard]] bool reserve(Extent extent) override;
  void release(Extent extent) override { regions_.own.release(extent); }
  [[nodiscard]] MutableBytes map_body(int writer, std::uint32_t turn,
                                      std::size_t size_bytes) override;
  void send_overflow(int reader, std::span<const Segment> segments) override;
  void receive_overflow(MutableBytes room, int writer, bool is_share) override {
    requests_.receive(room, writer, is_share ? Tag::share : Tag::payload);
  }
  void discard_overflow(std::size_t size_bytes, int writer, bool is_share) override {
    requests_.discard(size_bytes, writer, is_share ? Tag::share : Tag::payload);
  }
  void progress() override { progress_mpi(); }

  SharedFiles regions_;
  MpiRequests requests_;
  Nanoseconds called_mpi_ = 0;
  ShmExchange exchange_;
};

}  // namespace bsp::detail
