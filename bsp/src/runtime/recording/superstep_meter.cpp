#include "runtime/recording/superstep_meter.hpp"

#include "runtime/channel/control_flags.hpp"

namespace bsp::detail {

SuperstepMeter::SuperstepMeter(std::shared_ptr<Recorder> recorder, Channel& channel)
    : recorder_(std::move(recorder)),
      channel_(channel),
      group_(channel.is_group() ? channel.transport().members() : nullptr),
      counter_(channel.rank(), channel.size()) {}

void SuperstepMeter::enter(Control& own) {
  stamps_.entered = now();
  recorder_->end_compute(stamps_.entered);
  own.order = recorder_->next_order();
  if (recorder_->comes_from_group()) own.flags |= flag::comes_from_group;
  // A flush takes all ranks, and only a sync of the Context's own World has them all.
  if (!group_ && recorder_->is_due(stamps_.entered)) own.flags |= flag::wants_flush;
}

void SuperstepMeter::leave(const Site& site, std::string_view collective, const Control& merged,
                           bool has_received_much) {
  const bool is_worth_timing = has_sent_much_ || has_received_much || !collective.empty();
  stamps_.left = is_worth_timing ? now() : stamps_.past_barrier;
  recorder_->record(site, collective, counter_, stamps_,
                    {group_ ? std::span(*group_) : std::span<const int>(), merged.order,
                     (merged.flags & flag::comes_from_group) != 0});
  if ((merged.flags & flag::wants_flush) != 0) recorder_->flush(channel_);
}

}  // namespace bsp::detail
