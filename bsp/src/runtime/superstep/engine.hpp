#pragma once

#include <memory>

#include "runtime/delivery/request_delivery.hpp"
#include "runtime/recording/superstep_meter.hpp"
#include "runtime/superstep/context_state.hpp"
#include "runtime/superstep/team.hpp"

namespace bsp::detail {

/// The state behind a World, and the one place that says what a superstep does, on any transport:
/// see `superstep` in engine.cpp.
///
/// Only World and the code that opens and closes one use the whole Engine. Containers use its
/// PendingRequests, collectives its Team, and a GPU a DeviceBinding.
class Engine final : public std::enable_shared_from_this<Engine>, private StartedOperation {
 public:
  Engine(std::shared_ptr<ContextState> context, std::shared_ptr<Channel> channel);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  [[nodiscard]] Channel& channel() const { return *channel_; }
  [[nodiscard]] std::shared_ptr<const Channel> shared_channel() const { return channel_; }
  [[nodiscard]] ContextState& context() const { return *context_; }
  [[nodiscard]] PendingRequests& requests() { return requests_; }
  [[nodiscard]] Team& team() { return team_; }
  /// Null when nothing is recorded.
  [[nodiscard]] const std::shared_ptr<Recorder>& recorder() const { return meter_.recorder(); }

  /// Ends a superstep. `finish` is null unless it carries a collective. Any exception fails the
  /// World.
  void superstep(const Call& call, const Contribution& contribution = {},
                 const Team::Finish* finish = nullptr);
  /// Starts to end a superstep, and leaves the rest to the result. `collective` may be null.
  [[nodiscard]] PendingHandle start_superstep(
      const Call& call, std::unique_ptr<StartedCollective> collective = nullptr);
  /// Runs the last superstep of a block. Returns only if it succeeded on every rank.
  void end_block(const Site& site, DanglingRequests dangling = DanglingRequests::are_mistakes);
  /// Collective: see World::split.
  [[nodiscard]] std::unique_ptr<Engine> split(int colour, int key, const Site& site);
  /// Collective: see World::neighbourhood.
  [[nodiscard]] std::unique_ptr<Engine> neighbourhood(std::span<const std::int64_t> ranks,
                                                      const Site& site);

  /// Fails all Worlds of this rank in the Context. Does not communicate.
  void fail(const std::exception_ptr& exception, const Site* site = nullptr) {
    context_->fail_from(*channel_, exception, site);
  }
  /// Drops the requests, leaves the containers without a World, and stops recording.
  void retire() noexcept;
  /// Retires a Context's own World, and ends that Context. Returns the transport if it can be
  /// reused.
  [[nodiscard]] std::unique_ptr<Transport> close() noexcept;

 private:
  struct SplitSync;

  [[nodiscard]] bool test() override;
  void wait() override;
  void drop(bool is_unwinding) noexcept override;

  /// Runs a part of a sync. Any exception fails the World.
  template <class Part>
  void guarded(const Call& call, Part part);
  void send(const Call& call, const Contribution& contribution, std::uint32_t signature,
            const CallReporter& reporter, SyncMode mode);
  [[nodiscard]] Control deliver(const Call& call, const Contribution& contribution,
                                const Team::Finish* finish);
  void account(const Call& call, const Control& merged);
  void report_lost_requests();

  std::shared_ptr<ContextState> context_;
  std::shared_ptr<Channel> channel_;
  SuperstepMeter meter_;
  PendingRequests requests_;
  RequestDelivery delivery_;
  Team team_;
  /// Made by the first `start_superstep`, and used again by each later one.
  std::shared_ptr<SplitSync> split_sync_;
};

}  // namespace bsp::detail
