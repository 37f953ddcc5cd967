#include "runtime/superstep/context_state.hpp"

#include <fmt/format.h>

#include <bsp/core/error.hpp>

#include "runtime/channel/error_text.hpp"

namespace bsp::detail {
namespace {

void fail_as_ended(Channel& channel) {
  if (channel.has_failed()) return;
  const std::string message = fmt::format(
      "bsp: rank {}{} has destroyed that World or closed its Context, so it cannot sync",
      channel.transport().rank(), channel.scope());
  channel.fail(std::make_exception_ptr(UsageError(message)), message);
}

bool is_remote_error(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const RemoteError&) {
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace

void ContextState::join(std::shared_ptr<Channel> channel, const Outbox* outbox) {
  channel->set_progress_hook(this);
  members_.push_back({std::move(channel), outbox});
}

void ContextState::require_none_started(std::string_view call) const {
  for (const Member& member : members_) {
    if (!member.has_left) member.channel->require_none_started(call);
  }
}

void ContextState::require_no_emulation(const Channel& channel, const Site& site) const {
  if (rank_state_->emulation_reason.empty()) return;
  throw Error(channel.fault("other ranks run their kernels on a GPU, but this one finds none on " +
                                rank_state_->emulation_reason +
                                "; give it one, or set BSP_DEVICE=emulated to emulate on all ranks",
                            &site));
}

bool ContextState::has_started_exchange() const {
  return std::ranges::any_of(members_, [](const Member& member) {
    return !member.has_left && member.channel->started() != nullptr;
  });
}

bool ContextState::has_pending_requests() const {
  return std::ranges::any_of(members_, [](const Member& member) {
    return member.outbox != nullptr && !member.outbox->empty();
  });
}

void ContextState::leave(const Channel& channel) noexcept {
  for (Member& member : members_) {
    if (member.channel.get() != &channel) continue;
    member.outbox = nullptr;
    member.has_left = true;
    set_busy(true);
  }
}

void ContextState::fail(const std::exception_ptr& exception, const std::string& message,
                        bool must_report) {
  for (const Member& member : members_) member.channel->fail(exception, message);
  set_busy(true);
  if (must_report && !delayed_report_ && first_unannounced() != nullptr)
    delayed_report_ = members_[0].channel->watchdog().print_after_delay(message);
}

void ContextState::fail_from(const Channel& channel, const std::exception_ptr& exception,
                             const Site* site) {
  const std::string message = message_of(exception);
  // A failure that an exchange found on all ranks at once is rank 0's to report.
  const bool must_report =
      !channel.has_failed() || (channel.rank() == 0 && !is_remote_error(exception));
  fail(exception, is_own_message(message) ? message : channel.fault(message, site), must_report);
}

void ContextState::abandon(const std::exception_ptr& exception, const std::string& message) {
  for (const Member& member : members_) member.channel->abandon(exception, message);
  delayed_report_.reset();
}

Channel* ContextState::first_unannounced() const {
  const auto found = std::ranges::find_if(
      members_, [](const Member& member) { return member.channel->owes_announcement(); });
  return found == members_.end() ? nullptr : found->channel.get();
}

void ContextState::expect_groups(Channel& channel) {
  if (recorder_) recorder_->expect_groups(channel);
}

void ContextState::progress() {
  bool is_unsettled = false;
  for (const Member& member : members_) {
    // Among neighbours the release says so: they may still be in the last exchange with this rank.
    if (member.has_left && member.channel->among_neighbours() == nullptr)
      fail_as_ended(*member.channel);
    is_unsettled |= !member.channel->announce();
  }
  std::erase_if(members_, [](const Member& member) {
    const bool is_over = member.has_left && !member.channel->owes_announcement();
    // Release explicitly, since a World still holds the channel if the Context is closing.
    if (is_over) std::ignore = member.channel->release();
    return is_over;
  });
  set_busy(is_unsettled);
  if (!is_unsettled) delayed_report_.reset();
}

void ContextState::await_announcements() {
  progress();
  if (!is_busy()) return;
  const std::shared_ptr<Channel> own = members_[0].channel;
  const auto failure = [&] {
    return own->has_failed() ? std::string_view(own->first_cause()) : "";
  };
  const auto describe_place = [&](WaitState& state) {
    const Channel* awaited = first_unannounced();
    state = (awaited != nullptr ? *awaited : *own)
                .wait_state(own->has_failed() ? "the end of a failed block" : "the end of a group");
    state.failure = failure();
  };
  const Watchdog::Locate locate = describe_place;
  Watchdog::Waiting waiting(own->watchdog(), locate);
  if (own->has_failed()) own->watchdog().note_failure(own->first_cause());
  for (; is_busy(); progress()) {
    if (Channel* awaited = first_unannounced()) awaited->check_announcement(waiting, failure());
    own->transport().idle();
  }
}

void ContextState::dissolve_groups() {
  for (const Member& member : std::span(members_).subspan(1)) leave(*member.channel);
  await_announcements();
}

void ContextState::depart() noexcept {
  for (const Member& member : members_) {
    // A failed channel departs with its own error message when it is released.
    if (member.channel->has_failed()) continue;
    member.channel->transport().depart(
        fmt::format("bsp: rank {} has left a Context without closing it", rank_state_->rank),
        false);
  }
}

std::unique_ptr<Transport> ContextState::close() noexcept {
  std::unique_ptr<Transport> own;
  for (const Member& member : members_) {
    std::unique_ptr<Transport> transport = member.channel->release();
    if (&member == members_.data()) own = std::move(transport);
  }
  members_.clear();
  set_busy(false);
  delayed_report_.reset();
  return own;
}

}  // namespace bsp::detail
