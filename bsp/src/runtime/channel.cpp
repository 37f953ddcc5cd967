#include "runtime/channel.hpp"

#include <fmt/format.h>

#include <bsp/core/error.hpp>

#include "core/buffer.hpp"
#include "runtime/signature.hpp"
#include "runtime/wording.hpp"

namespace bsp::detail {
namespace {

/// The highest, since the engine takes its flags from the lowest up.
constexpr std::uint32_t departure_flag = std::uint32_t{1} << 31;
constexpr Operation departure = "a departure";
/// So that chores do not slow a short wait, whose time the ledger is to show.
constexpr int polls_before_chores = 64;

struct Testimony {
  std::uint32_t signature;
  std::uint32_t call_signature;
  std::string_view call;
  std::string_view new_containers;
};

Testimony unpack(const Share& share) {
  ByteReader reader(share.bytes);
  return {reader.read<std::uint32_t>(), reader.read<std::uint32_t>(),
          as_text(reader.take(reader.read<std::size_t>())), as_text(reader.rest())};
}

}  // namespace

const Inbound& Channel::exchange(const Operation& purpose, std::uint64_t superstep,
                                 Outbound outbound) {
  outbound.control.signature = purpose.signature.value();
  const auto describe = [&](Whereabouts& own) {
    const std::uint32_t signature = outbound.control.signature;
    own = {signature, signature, std::string(purpose.name), "none"};
  };
  meet(outbound, superstep, describe, [] {});
  return collect(superstep, describe);
}

void Channel::fail(const std::exception_ptr& exception, const std::string& message) {
  if (has_failed()) return;
  failure_ = exception;
  if (!is_known_to_all_) cause_ = message;
}

void Channel::depart(const std::string& message) {
  fail(std::make_exception_ptr(UsageError(message)), message);
  departs_ = true;
}

bool Channel::meet_by_polling(Vigil::Waiting& waiting) {
  for (int eager_polls = polls_before_chores;;) {
    if (background_ != nullptr && background_->is_busy()) background_->progress();
    if (!must_poll()) return false;
    if (transport_->meet(Wait::poll)) return true;
    if (background_ != nullptr && background_->has_chores()) {
      if (eager_polls > 0) {
        --eager_polls;
        continue;
      }
      background_->do_chores();
    }
    waiting.look_around(identity_.is_patient);
    transport_->idle();
  }
}

Sighting Channel::sighting_in(std::uint64_t superstep, Describe describe) const {
  Whereabouts own;
  describe(own);
  return sighting(identity_.is_patient
                      ? own.call
                      : fmt::format("{}, superstep {}{}", own.call, superstep, scope()));
}

bool Channel::announce(Wait wait) {
  if (!owes_announcement()) return true;
  if (announcement_ == Announcement::none) {
    const Control control{.signature = departs_ ? departure.signature.value() : 0,
                          .flags = departs_ ? departure_flag : 0,
                          .failed_rank = transport_->rank()};
    transport_->post({.control = control, .share = text_bytes(cause_)});
    announcement_ = Announcement::posted;
  }
  if (announcement_ == Announcement::posted && transport_->meet(wait))
    announcement_ = Announcement::met;
  if (announcement_ != Announcement::met || !transport_->collect(wait)) return false;
  note_common_cause(reported_cause());
  return true;
}

void Channel::announce_within_grace() {
  const auto describe_place = [&](Sighting& own) { own = sighting("the end of a failed block"); };
  const Vigil::Locate locate = describe_place;
  Vigil::Waiting waiting(vigil_, locate);
  while (!announce(Wait::poll)) {
    waiting.look_around_after(cause_);
    transport_->idle();
  }
}

void Channel::note_common_cause(std::string cause) {
  cause_ = std::move(cause);
  is_known_to_all_ = true;
  const std::uint32_t flags = transport_->inbound().control.flags;
  has_lost_ranks_ = (flags & departure_flag) != 0 && (flags & Control::mismatch) != 0;
}

std::string Channel::reported_cause() const {
  const Inbound& inbound = transport_->inbound();
  const auto note =
      std::ranges::find(inbound.shares, inbound.control.failed_rank, &Share::first_rank);
  return std::string(as_text(note->bytes));
}

void Channel::throw_unsound(std::uint64_t superstep, Describe describe) {
  const bool is_remote = transport_->inbound().control.failed();
  note_common_cause(is_remote ? reported_cause() : diagnose(superstep, describe));
  fail(is_remote ? std::make_exception_ptr(RemoteError(cause_))
                 : std::make_exception_ptr(UsageError(cause_)),
       cause_);
  rethrow();
}

std::string Channel::diagnose(std::uint64_t superstep, Describe describe) {
  Whereabouts own;
  describe(own);
  Buffer packed;
  packed.push(own.signature);
  packed.push(own.call_signature);
  packed.push(own.call.size());
  packed.append(text_bytes(own.call + own.new_containers));

  const auto shares = transport_->exchange({.share = packed.bytes()}).shares;
  const Testimony first = unpack(shares.front());
  const Share& odd_share = *std::ranges::find_if(
      shares, [&](const Share& share) { return unpack(share).signature != first.signature; });
  const Testimony odd = unpack(odd_share);
  return fault_text(
      odd_share.first_rank, scope(), superstep, nullptr,
      odd.call_signature != first.call_signature
          ? fmt::format("this rank is in {}, but rank 0 is in {}", odd.call, first.call)
          : fmt::format("every rank must make the same containers in the same order, but before {} "
                        "this rank made {}, and rank 0 made {}",
                        odd.call, odd.new_containers, first.new_containers));
}

}  // namespace bsp::detail
