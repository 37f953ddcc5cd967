#include "runtime/recording/superstep_meter.hpp"

#include "runtime/channel/control_flags.hpp"
#include "transport/neighbour_transport.hpp"

namespace bsp::detail {

SuperstepMeter::SuperstepMeter(std::shared_ptr<Recorder> recorder, Channel& channel)
    : recorder_(std::move(recorder)),
      channel_(channel),
      group_(channel.is_group() ? channel.transport().members() : nullptr),
      counter_(channel.rank(), channel.size()) {}

void SuperstepMeter::enter(Control& own, bool is_split) {
  stamps_.entered = now();
  recorder_->end_compute(stamps_.entered);
  own.order = recorder_->next_order();
  if (recorder_->comes_from_group()) own.flags |= flag::comes_from_group;
  // A flush takes all ranks, and only a sync of the Context's own World has them all. In a
  // split sync it could deadlock with the other exchanges that a rank has before its wait.
  const bool may_flush = !channel_.is_group() && !(is_split && recorder_->expects_groups());
  if (may_flush && recorder_->is_due(stamps_.entered)) own.flags |= flag::wants_flush;
}

void SuperstepMeter::begin_overlap() {
  overlap_ = recorder_->computed();
  tests_at_start_ = recorder_->test_count();
  recorder_->resume_after_start(stamps_.entered, now());
}

bool SuperstepMeter::test_started() {
  if (!recorder_) return channel_.test_started();
  const Nanoseconds start = now();
  recorder_->end_compute(start);
  const bool result = channel_.test_started();
  recorder_->resume_after_test(start, now());
  return result;
}

void SuperstepMeter::end_overlap() {
  stamps_.entered = stamps_.posted = now();
  recorder_->end_compute(stamps_.entered);
  const OverlappedWork before = overlap_.value_or(OverlappedWork{});
  const OverlappedWork so_far = recorder_->computed();
  overlap_ = {so_far.flops - before.flops, so_far.compute - before.compute};
}

void SuperstepMeter::leave(const Site& site, std::string_view collective, const Control& merged,
                           bool has_received_much) {
  const bool is_worth_timing = has_sent_much_ || has_received_much || !collective.empty();
  stamps_.left = is_worth_timing ? now() : stamps_.past_barrier;
  const NeighbourTransport* near = channel_.among_neighbours();
  recorder_->record(site, collective, counter_, stamps_,
                    {group_ ? std::span(*group_) : std::span<const int>(), merged.order,
                     (merged.flags & flag::comes_from_group) != 0,
                     channel_.transport().exchange_count().transport,
                     near != nullptr ? std::optional(near->job_neighbours()) : std::nullopt,
                     overlap_, overlap_ && recorder_->test_count() > tests_at_start_});
  overlap_.reset();
  if ((merged.flags & flag::wants_flush) != 0) recorder_->flush(channel_);
}

}  // namespace bsp::detail
