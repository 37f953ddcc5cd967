#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>

#include "core/buffer.hpp"
#include "transport/fibers/fiber_scheduler.hpp"
#include "transport/links.hpp"

namespace bsp::detail {

/// What one rank of a linked pair writes, and the other reads.
struct alignas(cache_line_bytes) FiberLinkEnd {
  /// Twice the number of messages sent, plus 1 once the end is closed.
  Signal state = 0;
  std::array<std::uint32_t, 2> signatures{};
  std::array<Bytes, 2> messages{};
  std::array<Buffer, 2> buffers;
  std::string failure;
};

/// The lower rank's end comes first.
using FiberLink = std::array<FiberLinkEnd, 2>;

/// Brings the two ranks of a link to the same FiberLink, whichever comes first.
class FiberLinkTable {
 public:
  /// `serial` tells this link from others between the same ranks.
  [[nodiscard]] std::shared_ptr<FiberLink> meet(std::uint64_t serial, int rank, int partner);

 private:
  std::mutex mutex_;
  std::map<std::tuple<std::uint64_t, int, int>, std::shared_ptr<FiberLink>> half_open_;
};

/// Links among ranks of one process. A message is read where its sender has packed it.
class FiberLinks final : public Links {
 public:
  FiberLinks(FiberScheduler& scheduler, int fiber, int rank, std::vector<int> partners,
             FiberLinkTable& table, std::uint64_t serial);
  ~FiberLinks() override { close({}); }

  void expect(std::size_t place, std::uint32_t signature, std::size_t size_bytes,
              std::byte* room) override;
  [[nodiscard]] std::byte* send_buffer(std::size_t place, std::size_t size_bytes) override;
  void send(std::size_t place, std::uint32_t signature) override;
  bool complete(Wait wait) override;
  [[nodiscard]] Bytes received(std::size_t place) const override {
    return peers_[place].theirs->messages[peers_[place].expected_count % 2];
  }
  [[nodiscard]] bool awaits(std::size_t place) override;
  [[nodiscard]] std::optional<LinkFault> fault() override;
  void close(std::string_view failure) noexcept override;
  void idle() override;
  void yield() override;

 private:
  struct Peer {
    std::shared_ptr<FiberLink> link;
    FiberLinkEnd* own;
    const FiberLinkEnd* theirs;
    std::uint32_t sent_count = 0;
    std::uint32_t expected_count = 0;
    std::uint32_t signature = 0;
    std::size_t size_bytes = any_size;

    /// `state` is a value of the partner's Signal.
    [[nodiscard]] bool has_sent(std::uint32_t state) const {
      return static_cast<std::int32_t>(state - (2 * expected_count)) >= 0;
    }
    [[nodiscard]] bool matches() const;
  };

  FiberScheduler& scheduler_;
  int fiber_;
  std::vector<Peer> peers_;
  /// The messages of the partners before this one have arrived.
  std::size_t next_place_ = 0;
  /// What a process would have to buffer for this round.
  std::size_t buffered_bytes_ = 0;
  bool is_closed_ = false;
};

}  // namespace bsp::detail
