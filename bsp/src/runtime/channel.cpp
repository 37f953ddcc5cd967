#include "runtime/channel.hpp"

#include <fmt/format.h>

#include <bsp/core/error.hpp>

#include "core/buffer.hpp"
#include "core/system.hpp"
#include "runtime/signature.hpp"
#include "runtime/wording.hpp"

namespace bsp::detail {
namespace {

constexpr std::uint32_t has_asked_flag = Control::mismatch << 1;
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

Channel::Channel(std::unique_ptr<Transport> transport, Watchdog& watchdog, Identity identity)
    : transport_(std::move(transport)), watchdog_(watchdog), identity_(std::move(identity)) {
  watchdog_.add(*transport_);
}

std::unique_ptr<Transport> Channel::release() noexcept {
  if (!transport_) return nullptr;
  watchdog_.remove(*transport_);
  background_ = nullptr;
  std::unique_ptr<Transport> transport = std::move(transport_);
  if (!is_in_exchange_ && !is_abandoned_ && !owes_announcement()) return transport;
  transport->depart(cause_, is_in_exchange_);
  // MPI may still write to its buffers, and to wait for that would be to communicate.
  if (is_in_exchange_) std::ignore = transport.release();
  return nullptr;
}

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

void Channel::conclude(const Operation& purpose, std::uint64_t superstep) {
  const Control own{.flags = watchdog_.has_asked() ? has_asked_flag : 0};
  is_concluding_ = true;
  const std::uint32_t flags = exchange(purpose, superstep, {.control = own}).control.flags;
  is_concluding_ = false;
  if ((flags & has_asked_flag) != 0) watchdog_.clear_notes(transport_->size());
}

void Channel::fail(const std::exception_ptr& exception, const std::string& message) {
  if (has_failed()) return;
  if (is_in_exchange_) {
    watchdog_.end_job_unless_hosted(message);
    print_error_line(message);
    abandon_all(exception, message);
    return;
  }
  failure_ = exception;
  if (!is_known_to_all_) cause_ = message;
}

void Channel::abandon(const std::exception_ptr& exception, const std::string& message) {
  if (!has_failed()) {
    failure_ = exception;
    cause_ = message;
  }
  is_abandoned_ = is_known_to_all_ = true;
  if (transport_) transport_->depart(message, true);
}

void Channel::abandon_all(const std::exception_ptr& exception, const std::string& message) {
  abandon(exception, message);
  if (background_ != nullptr) background_->abandon(exception, message);
}

void Channel::wait_long(Watchdog::Waiting& waiting, bool (Transport::*finish)(Wait)) {
  for (int eager_polls = polls_before_chores;;) {
    if (background_ != nullptr && background_->is_busy()) background_->progress();
    const bool polls = has_background_work() || watchdog_.watches_waits();
    if ((*transport_.*finish)(polls ? Wait::poll : Wait::block)) return;
    if (background_ != nullptr && background_->has_chores()) {
      if (eager_polls > 0) {
        --eager_polls;
        continue;
      }
      background_->do_chores();
    }
    const Patience patience = is_concluding_ ? Patience::certain : identity_.patience;
    if (const auto message = waiting.check(*transport_, patience)) {
      abandon_all(std::make_exception_ptr(UsageError(*message)), *message);
      rethrow();
    }
    transport_->idle();
  }
}

void Channel::collect_slowly(std::uint64_t superstep, Describe describe) {
  const auto describe_place = [&](WaitState& own) { own = wait_state_in(superstep, describe); };
  const Watchdog::Locate locate = describe_place;
  Watchdog::Waiting waiting(watchdog_, locate);
  wait_long(waiting, &Transport::collect);
}

WaitState Channel::wait_state(std::string place) const {
  const Site last_site(std::string_view(last_label_.data(), last_label_bytes_), last_location_);
  std::string previous_place;
  if (!last_operation_.empty()) {
    previous_place = fmt::format("in {} ({})", last_operation_, site_text(last_site));
  } else if (identity_.patience == Patience::usual) {
    previous_place = is_group() ? "in that split" : "before the block's first sync";
  }
  return {.exchange = transport_->exchange_count(),
          .members = is_group() ? ranges_of(*transport_->members())
                                : std::vector{RankRange{0, transport_->size()}},
          .place = std::move(place),
          .previous_place = std::move(previous_place),
          .sits_out = identity_.patience == Patience::sits_out};
}

WaitState Channel::wait_state_in(std::uint64_t superstep, Describe describe) const {
  Whereabouts own;
  describe(own);
  return wait_state(identity_.patience == Patience::usual
                        ? fmt::format("{}, superstep {}{}", own.call, superstep, scope())
                        : own.call);
}

bool Channel::announce() {
  if (!owes_announcement()) return true;
  if (announcement_ == Announcement::none) {
    is_in_exchange_ = true;
    transport_->post({.control = {.failed_rank = transport_->rank()}, .share = text_bytes(cause_)});
    announcement_ = Announcement::posted;
  }
  if (announcement_ == Announcement::posted && transport_->meet(Wait::poll))
    announcement_ = Announcement::met;
  if (announcement_ != Announcement::met || !transport_->collect(Wait::poll)) return false;
  is_in_exchange_ = false;
  note_common_cause(reported_cause());
  return true;
}

void Channel::check_announcement(Watchdog::Waiting& waiting, std::string_view failure) {
  if (const auto message = waiting.check(*transport_, Patience::usual, failure))
    abandon_all(std::make_exception_ptr(UsageError(*message)), *message);
}

void Channel::announce_and_wait() {
  const auto describe_place = [&](WaitState& own) {
    own = wait_state("the end of a failed block");
    own.failure = cause_;
  };
  const Watchdog::Locate locate = describe_place;
  Watchdog::Waiting waiting(watchdog_, locate);
  const auto message = owes_announcement() ? watchdog_.say_soon(cause_) : nullptr;
  while (!announce()) {
    check_announcement(waiting, cause_);
    transport_->idle();
  }
}

void Channel::note_common_cause(std::string cause) {
  cause_ = std::move(cause);
  is_known_to_all_ = true;
}

std::string Channel::reported_cause() const {
  const Inbound& inbound = transport_->inbound();
  const int rank = inbound.control.failed_rank;
  const auto note = std::ranges::find(inbound.shares, rank, &Share::first_rank);
  if (note != inbound.shares.end() && !note->bytes.empty())
    return std::string(as_text(note->bytes));
  return fmt::format("bsp: rank {}{} has failed, and there is no memory for its message", rank,
                     scope());
}

void Channel::throw_unsound(std::uint64_t superstep, Describe describe) {
  if (transport_->inbound().control.sound()) throw LostMessages();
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

  // The odd rank may have given up on the exchange that it left its posting in.
  meet({.share = packed.bytes()}, superstep, describe, [] {});
  collect_slowly(superstep, describe);
  is_in_exchange_ = false;
  const auto shares = transport_->inbound().shares;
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
