#pragma once

#include <memory>

#include "cost/ledger_writer/traffic_counter.hpp"
#include "runtime/channel/channel.hpp"
#include "runtime/recording/recorder.hpp"

namespace bsp::detail {

/// Measures the supersteps of one World. A sync reports four events to it, in this order:
///
///     on_enter      the compute phase is over
///     on_posted     this rank has sent its data
///     on_barrier    all ranks have arrived
///     on_leave      the data is delivered
///
/// If the program goes on after the post, `on_started` and `on_wait` follow `on_posted`.
/// In between, whoever moves payload counts it in `counter`. Without a ledger an event costs one
/// test of a pointer.
class SuperstepMeter {
 public:
  /// `recorder` is null when nothing is recorded.
  SuperstepMeter(std::shared_ptr<Recorder> recorder, Channel& channel);

  /// Both are null when nothing is recorded.
  [[nodiscard]] const std::shared_ptr<Recorder>& recorder() const { return recorder_; }
  [[nodiscard]] TrafficCounter* counter() { return recorder_ ? &counter_ : nullptr; }
  /// Stops recording for good.
  void detach() noexcept { recorder_.reset(); }

  /// Adds to `own` what the ranks' recorders have to tell each other in this sync.
  void on_enter(Control& own, bool is_split = false) {
    if (recorder_) enter(own, is_split);
  }

  void on_posted(const Outbound& outbound) {
    if (!recorder_) return;
    // Reading the clock would take longer than posting a few words.
    has_sent_much_ = total_bytes(outbound.segments) + outbound.share.size() > cache_line_bytes;
    stamps_.posted = has_sent_much_ ? now() : stamps_.entered;
  }

  void on_started() {
    if (recorder_) begin_overlap();
  }
  /// Calls Channel::test_started, and keeps its time out of the compute.
  [[nodiscard]] bool test_started();
  void on_wait() {
    if (recorder_) end_overlap();
  }

  void on_barrier() {
    if (recorder_) stamps_.past_barrier = now();
  }

  /// `collective` is empty for a plain sync, and `merged` is the Control of all ranks. Collective
  /// if any rank has asked for the ledger to be written.
  void on_leave(const Site& site, std::string_view collective, const Control& merged,
                bool has_received_much) {
    if (recorder_) leave(site, collective, merged, has_received_much);
  }

 private:
  void enter(Control& own, bool is_split);
  void begin_overlap();
  void end_overlap();
  void leave(const Site& site, std::string_view collective, const Control& merged,
             bool has_received_much);

  std::shared_ptr<Recorder> recorder_;
  Channel& channel_;
  /// A group's ranks in its Context; null for the Context's own World.
  Members group_;
  Timestamps stamps_;
  bool has_sent_much_ = false;
  /// From `on_started` on, what the rank had computed by then. From `on_wait` on, what it has
  /// since.
  std::optional<OverlappedWork> overlap_;
  std::uint64_t tests_at_start_ = 0;
  TrafficCounter counter_;
};

}  // namespace bsp::detail
