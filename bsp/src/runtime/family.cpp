#include "runtime/family.hpp"

#include <fmt/format.h>

#include <bsp/core/error.hpp>

namespace bsp::detail {
namespace {

void fail_as_ended(Channel& channel) {
  if (channel.has_failed()) return;
  const std::string message = fmt::format(
      "bsp: rank {}{} has destroyed that World or closed its Context, so it cannot sync",
      channel.transport().rank(), channel.scope());
  channel.fail(std::make_exception_ptr(UsageError(message)), message);
}

/// Null if a rank may yet send to the transport.
std::unique_ptr<Transport> settled_transport(Channel& channel) {
  channel.set_background(nullptr);
  std::unique_ptr<Transport> transport = channel.release();
  // MPI may still write to its buffers, and to wait for that would be to communicate.
  if (channel.is_announcing()) std::ignore = transport.release();
  return channel.owes_announcement() ? nullptr : std::move(transport);
}

}  // namespace

void Family::join(std::shared_ptr<Channel> channel, const Outbox& outbox) {
  channel->set_background(this);
  members_.push_back({std::move(channel), &outbox});
}

bool Family::has_pending_requests() const {
  return std::ranges::any_of(
      members_, [](const Member& member) { return !member.has_left() && !member.outbox->empty(); });
}

void Family::leave(const Channel& channel) noexcept {
  for (Member& member : members_) {
    if (member.channel.get() != &channel) continue;
    member.outbox = nullptr;
    set_busy(true);
  }
}

void Family::fail(const std::exception_ptr& exception, const std::string& message) {
  for (const Member& member : members_) member.channel->fail(exception, message);
  set_busy(true);
}

void Family::expect_groups(Channel& channel, std::uint64_t superstep) {
  if (!recorder_) return;
  recorder_->expect_groups(channel, superstep);
  set_chores(recorder_->needs_polling());
}

void Family::progress() {
  bool is_unsettled = false;
  for (const Member& member : members_) {
    if (member.has_left()) fail_as_ended(*member.channel);
    is_unsettled |= !member.channel->announce(Wait::poll);
  }
  std::erase_if(members_, [](const Member& member) {
    const bool is_over = member.has_left() && !member.channel->owes_announcement();
    // Its World may still be there, if the context is closing.
    if (is_over) settled_transport(*member.channel);
    return is_over;
  });
  set_busy(is_unsettled);
}

void Family::settle() {
  progress();
  if (!is_busy()) return;
  const std::shared_ptr<Channel> own = members_[0].channel;
  const auto describe_place = [&](Sighting& sighting) {
    sighting =
        own->sighting(own->has_failed() ? "the end of a failed block" : "the end of a group");
  };
  const Vigil::Locate locate = describe_place;
  Vigil::Waiting waiting(own->vigil(), locate);
  if (own->has_failed()) own->vigil().note_failure(own->first_cause());
  for (; is_busy(); progress()) {
    if (own->has_failed()) {
      waiting.look_around_after(own->first_cause());
    } else {
      waiting.look_around(false);
    }
    own->transport().idle();
  }
}

void Family::dissolve_groups() {
  for (const Member& member : std::span(members_).subspan(1)) leave(*member.channel);
  settle();
}

void Family::depart() {
  if (!is_in_use()) return;
  left_channel_ = members_[0].channel;
  const std::string message = fmt::format(
      "bsp: rank {} has left a Context without closing it, so it cannot sync", surroundings_->rank);
  for (Member& member : members_) {
    member.channel->depart(message);
    member.outbox = nullptr;
  }
  set_busy(true);
}

void Family::take_leave() {
  if (!has_departed()) return;
  Vigil& vigil = left_channel_->vigil();
  {
    const auto describe_place = [&](Sighting& sighting) {
      sighting = members_[0].channel->sighting("the end of the program");
    };
    const Vigil::Locate locate = describe_place;
    Vigil::Waiting waiting(vigil, locate);
    for (progress(); is_busy(); progress()) {
      waiting.look_around(true);
      members_[0].channel->transport().idle();
    }
  }
  // Open MPI's launcher can hang if one rank aborts while another is in MPI_Finalize.
  if (left_channel_->has_lost_ranks()) vigil.end_job(left_channel_->first_cause());
}

std::unique_ptr<Transport> Family::close() noexcept {
  std::unique_ptr<Transport> own;
  for (const Member& member : members_) {
    std::unique_ptr<Transport> transport = settled_transport(*member.channel);
    if (&member == members_.data()) own = std::move(transport);
  }
  members_.clear();
  set_busy(false);
  return own;
}

}  // namespace bsp::detail
