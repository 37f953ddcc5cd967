#pragma once

#include <bsp/gpu/detail/ghost_combining.hpp>

#include "distribution/ghost_exchange.hpp"
#include "gpu/driver/copy_stream.hpp"
#include "gpu/ghosts/exchange_side.hpp"

namespace bsp::detail {

/// Exchanges ghosts in device memory, on the links of a GhostExchange and in its messages' format.
///
/// One kernel packs all messages, and one copy on a second stream brings them to the host. `start`
/// returns without waiting for these, so that the program can queue its interior behind them. The
/// messages are posted when the host would wait anyway. They return by one copy and one kernel.
/// Where a link takes the device's buffers, its messages are not copied.
class DeviceExchange final : public StartedOperation, private DeviceQueue::UnsentMessages {
 public:
  struct Round {
    DeviceColumns columns;
    std::uint32_t signature;
    /// Set for a reverse exchange, which has one column.
    GhostCombiner combiner{};
    /// Set if the partners' messages tell how many ghosts there are. It is given their number, and
    /// makes room for them.
    std::function<void(std::size_t)> make_room{};
    /// For particles; see RowCopy.
    const DeviceMemory* shifted = nullptr;
    const std::size_t* images = nullptr;
    const std::array<double, 3>* shifts = nullptr;
  };

  /// `host` must outlive all calls.
  DeviceExchange(gpu::Device device, const GhostExchange& host);
  DeviceExchange(const DeviceExchange&) = delete;
  DeviceExchange& operator=(const DeviceExchange&) = delete;
  ~DeviceExchange();

  [[nodiscard]] DeviceQueue& queue() const { return *device_.queue(); }
  [[nodiscard]] bool is_under_way() const { return round_.has_value(); }
  /// The plan, which the owner sets between exchanges.
  [[nodiscard]] ExchangeSide& lent_to_change() {
    has_sorted_rows_ = false;
    return lent_;
  }
  [[nodiscard]] ExchangeSide& ghosts_to_change() { return ghosts_; }

  /// The links must be idle.
  void start(const Call& call, Round round);
  [[nodiscard]] bool test() override;
  void wait() override;
  void drop(bool is_unwinding) noexcept override;

 private:
  /// Where the present round's messages lie.
  struct Messages {
    ExchangeSide* side = nullptr;
    Allocation on_device{};
    /// Null until the messages need it.
    Allocation on_host{};
  };

  void post() override;
  [[nodiscard]] bool is_ready() override;
  /// Copies the messages that MPI does not take from the device.
  void copy_staged(CopyStream::Way way, Messages& messages, const std::vector<bool>& is_staged);
  /// Makes the ghosts undefined until the wait, so that a kernel that reads them too soon shows it.
  void poison_ghosts(const DeviceColumns& columns);
  void send_all(Links& links) const;
  void expect_all(Links& links) const;
  void count_ghosts(const Links& links, const Round& round);
  void copy_to_device(const Links& links);
  void count_traffic(const Links& links, TrafficCounter& counter) const;
  void unpack(const Round& round);
  void record_copies();

  /// Calls `visit` with the place of each other rank among the partners, and among the links.
  void for_each_link(FunctionRef<void(std::size_t, std::size_t)> visit) const;
  [[nodiscard]] Messages messages_of(ExchangeSide& side) const;
  [[nodiscard]] const Allocation& block_for(std::size_t link, const Messages& messages) const {
    return is_staged_[link] ? messages.on_host : messages.on_device;
  }
  [[nodiscard]] bool stages_all() const { return std::ranges::count(is_staged_, false) == 0; }
  [[nodiscard]] std::size_t remote_bytes(const Messages& messages) const {
    return messages.side->remote_count() * row_bytes_;
  }
  [[nodiscard]] MutableBytes message_in(const Allocation& block, const Messages& messages,
                                        std::size_t place) const;

  gpu::Device device_;
  const GhostExchange& host_;
  std::unique_ptr<CopyStream> copies_;
  ExchangeSide lent_;
  ExchangeSide ghosts_;
  /// For a reverse exchange; see `sort_rows`.
  RowArray sorted_rows_;
  RowArray sorted_slots_;
  bool has_sorted_rows_ = false;

  std::optional<Round> round_;
  StartedCall call_;
  bool is_posted_ = false;
  /// For each link: whether this round's messages go through the host.
  std::vector<bool> is_staged_;
  /// Set if the lengths of the messages are not planned.
  bool is_building_ = false;
  std::uint32_t signature_ = 0;
  std::size_t row_bytes_ = 0;
  Messages outgoing_;
  Messages incoming_;
  /// It follows the other ranks' messages in the buffer of `lent_`, whichever way it goes.
  std::byte* own_message_ = nullptr;
};

}  // namespace bsp::detail
