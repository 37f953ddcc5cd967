#pragma once

#include <memory>
#include <vector>

#include "runtime/recording/superstep_meter.hpp"
#include "runtime/superstep/context_state.hpp"
#include "runtime/superstep/started_call.hpp"

namespace bsp::detail {

/// Rounds on Links whose lengths both sides know, with a World's error handling and ledger. It is
/// all that a GhostExchange sees of its World between `start` and `wait`.
///
///     exchange.start(call, [&](Links& links) { /* pack, send and expect */ });
///     exchange.wait([&](const Links& links, TrafficCounter* counter) { /* unpack and count */ });
///
/// Any exception fails the World.
class PlannedExchange {
 public:
  using Post = FunctionRef<void(Links&)>;
  using Finish = FunctionRef<void(const Links&, TrafficCounter*)>;

  /// Collective, inside the `finish` of a collective on `world`; see `connect_neighbours`. `kind`
  /// is the public class that it serves, such as "Halo".
  PlannedExchange(World& world, std::vector<int> partners, std::uint32_t number, const char* kind);
  PlannedExchange(const PlannedExchange&) = delete;
  PlannedExchange& operator=(const PlannedExchange&) = delete;
  ~PlannedExchange() { context_->leave(*channel_); }

  /// The maximum of the ranks' `number`.
  [[nodiscard]] std::uint32_t largest_number() const { return largest_number_; }
  /// Whether BSP_CHECK is on.
  [[nodiscard]] bool checks() const { return context_->rank_state().settings.check; }
  /// These two are as in Links.
  void offer_device_memory();
  [[nodiscard]] bool takes_device_memory(std::size_t place) const;
  /// Says that a device will `start` the next round, once its messages are ready.
  void reserve() { is_reserved_ = true; }
  /// Throws UsageError, which names `call`, if a round has been started and not waited for.
  void require_idle(const Call& call);

  /// Formats an error message about the round that was started last.
  [[nodiscard]] std::string fault(std::string_view cause) const {
    return channel_->fault(cause, &call_.call().site);
  }

  void start(const Call& call, Post post);
  /// These three are as in StartedOperation.
  [[nodiscard]] bool test();
  void wait(Finish finish);
  void drop(bool is_unwinding) noexcept;

  /// For a round that belongs to a sync of the World, and so is not recorded by itself. `send`
  /// comes before that sync, and `receive` inside its `finish`.
  void send(const Call& call, Post post);
  const Links& receive(Post expect);

 private:
  template <class Part>
  void guarded(const Site& site, Part part);
  void begin(const Call& call, Post post);

  std::shared_ptr<ContextState> context_;
  /// The World's own channel, for the number of its superstep.
  std::shared_ptr<const Channel> parent_;
  const char* kind_;
  std::uint32_t largest_number_ = 0;
  std::shared_ptr<Channel> channel_;
  SuperstepMeter meter_;
  StartedCall call_;
  bool is_reserved_ = false;
};

}  // namespace bsp::detail
