#pragma once

#include <memory>
#include <vector>

#include "runtime/channel/channel.hpp"
#include "runtime/recording/recorder.hpp"
#include "runtime/requests/outbox.hpp"
#include "runtime/superstep/device_binding.hpp"

namespace bsp::detail {

/// State shared by a rank's Worlds in one Context: the recorder and the devices. If one of those
/// Worlds fails, all do.
///
/// When the rank fails it announces that on every channel, without blocking on any. When it
/// destroys a group it announces a failure on that group's channel alone, from its next wait on.
/// Members that destroy the group too ignore it; any that still sync on the group get an error
/// instead of a hang.
class ContextState final : public ProgressHook, public std::enable_shared_from_this<ContextState> {
 public:
  /// `recorder` is null when nothing is recorded.
  ContextState(std::shared_ptr<RankState> rank_state, std::shared_ptr<Recorder> recorder)
      : ProgressHook(rank_state->unfinished),
        rank_state_(std::move(rank_state)),
        recorder_(std::move(recorder)) {}

  [[nodiscard]] RankState& rank_state() const { return *rank_state_; }

  [[nodiscard]] const std::shared_ptr<Recorder>& recorder() const { return recorder_; }

  [[nodiscard]] bool has_devices() const { return !device_hooks_.empty(); }
  void finish_device_work() const {
    post_device_messages();
    for (DeviceHook* hook : device_hooks_) hook->before_sync();
  }
  void post_device_messages() const {
    for (DeviceHook* hook : rank_state_->devices) hook->post_messages();
  }
  void post_ready_device_messages() const {
    for (DeviceHook* hook : rank_state_->devices) hook->post_ready_messages();
  }
  /// Call this if another rank has a GPU. Throws Error if this one has fallen back to emulation.
  void require_no_emulation(const Channel& channel, const Site& site) const;
  void notify_devices(const PendingRequests& delivered) const {
    for (DeviceHook* hook : device_hooks_) hook->after_delivery(delivered);
  }
  void add(DeviceHook& hook) {
    device_hooks_.push_back(&hook);
    rank_state_->devices.push_back(&hook);
  }
  void remove(DeviceHook& hook) noexcept {
    std::erase(device_hooks_, &hook);
    std::erase(rank_state_->devices, &hook);
  }

  /// Registers a World, or with a null `outbox` a Halo. The first must be the Context's own World.
  void join(std::shared_ptr<Channel> channel, const Outbox* outbox);
  /// Throws UsageError, which names `call`, if any exchange has been started and not waited for.
  void require_none_started(std::string_view call) const;
  [[nodiscard]] bool has_started_exchange() const;
  /// Whether any World that still exists has undelivered requests.
  [[nodiscard]] bool has_pending_requests() const;
  /// Marks a group's World, or a Halo, as destroyed. Does not communicate: `progress` announces it
  /// later.
  void leave(const Channel& channel) noexcept;
  /// Fails every channel that has not failed yet, without waiting for any rank. With `must_report`,
  /// this rank prints the message if the announcement takes long.
  void fail(const std::exception_ptr& exception, const std::string& message, bool must_report);
  /// The same for an exception that has come up on `channel`, whose message is given its place.
  void fail_from(const Channel& channel, const std::exception_ptr& exception, const Site* site);
  void abandon(const std::exception_ptr& exception, const std::string& message) override;

  /// Collective over the Context's own `channel`, before a group or a Halo is made. See
  /// Recorder::expect_groups.
  void expect_groups(Channel& channel);
  /// Call this once records may be made that no flush follows. Waits then take a little longer.
  void start_forwarding() {
    if (recorder_) set_needs_polling(recorder_->needs_polling());
  }
  void poll() override { recorder_->forward_while_waiting(); }

  void progress() override;
  /// Blocks until every pending announcement has completed. After a failure all ranks call it.
  void await_announcements();
  /// Collective: ends all groups, including those whose Worlds still exist.
  void dissolve_groups();

  /// Tells the other ranks, without waiting, that this rank has left the Context without closing
  /// it. Those that sync on it afterwards get an error.
  void depart() noexcept;

  /// Releases all channels, without waiting for any rank. Returns the Context's own transport if it
  /// can be reused.
  [[nodiscard]] std::unique_ptr<Transport> close() noexcept;

 private:
  struct Member {
    std::shared_ptr<Channel> channel;
    /// Null for a Halo, and once the World is gone.
    const Outbox* outbox;
    bool has_left = false;
  };

  [[nodiscard]] Channel* first_unannounced() const;

  std::vector<DeviceHook*> device_hooks_;
  std::shared_ptr<RankState> rank_state_;
  std::shared_ptr<Recorder> recorder_;
  std::vector<Member> members_;
  /// Prints this rank's failure after a delay. Reset once the failure has been announced.
  std::unique_ptr<DelayedMessage> delayed_report_;
};

}  // namespace bsp::detail
