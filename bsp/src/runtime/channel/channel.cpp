#include "runtime/channel/channel.hpp"

#include <fmt/format.h>

#include <bsp/core/error.hpp>

#include "core/buffer.hpp"
#include "core/system.hpp"
#include "runtime/channel/control_flags.hpp"
#include "runtime/channel/error_text.hpp"
#include "runtime/channel/signature.hpp"
#include "transport/neighbour_transport.hpp"

namespace bsp::detail {
namespace {

/// ProgressHook::poll must not lengthen a short wait, whose time the ledger records.
constexpr int polls_before_hook = 64;
/// A wait that has to poll would otherwise enter the kernel before a short message can arrive.
constexpr int polls_before_idling = 32;
constexpr std::uint64_t tests_between_checks = 256;

class OperationReporter final : public CallReporter {
 public:
  explicit OperationReporter(const Operation& operation) : operation_(operation) {}

  [[nodiscard]] CallReport report() const override {
    const std::uint32_t signature = operation_.signature.value();
    return {signature, signature, std::string(operation_.name), "none"};
  }

 private:
  const Operation& operation_;
};

/// A CallReport as another rank has sent it.
struct UnpackedReport {
  std::uint32_t signature;
  std::uint32_t call_signature;
  std::string_view call;
  std::string_view new_containers;
};

UnpackedReport unpack(const Share& share) {
  ByteReader reader(share.bytes);
  return {reader.read<std::uint32_t>(), reader.read<std::uint32_t>(),
          as_text(reader.take(reader.read<std::size_t>())), as_text(reader.rest())};
}

}  // namespace

Channel::Channel(std::unique_ptr<Transport> transport, Watchdog& watchdog, Identity identity)
    : transport_(std::move(transport)),
      neighbours_(transport_->among_neighbours()),
      watchdog_(watchdog),
      rank_(transport_->rank()),
      size_(transport_->size()),
      identity_(std::move(identity)) {
  watchdog_.add(*transport_);
}

std::unique_ptr<Transport> Channel::release() noexcept {
  if (!transport_) return nullptr;
  watchdog_.remove(*transport_);
  const std::shared_ptr<const CallReporter> started = started_;
  forget_started();
  progress_hook_ = nullptr;
  std::unique_ptr<Transport> transport = std::move(transport_);
  if (std::exchange(neighbours_, nullptr) != nullptr) {
    transport->depart(is_in_exchange_
                          ? fault("an exchange with neighbours was started, and never waited for")
                          : "",
                      false);
    return nullptr;
  }
  if (!is_in_exchange_ && !is_abandoned_ && !owes_announcement()) return transport;
  transport->depart(cause_, is_in_exchange_);
  // Leaked on purpose: MPI may still use their buffers, and this call must not wait for that.
  if (is_in_exchange_) {
    std::ignore = transport.release();
    std::ignore = new (std::nothrow) std::shared_ptr(started);
  }
  return nullptr;  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks)
}

const Inbound& Channel::exchange(const Operation& purpose, Outbound outbound) {
  outbound.control.signature = purpose.signature.value();
  const OperationReporter reporter(purpose);
  post(outbound, reporter);
  await_barrier();
  return collect();
}

void Channel::begin_planned_round(const CallReporter& reporter) {
  reporter_ = &reporter;
  is_in_exchange_ = true;
  neighbours_->begin_planned_round();
}

void Channel::leave_started(std::shared_ptr<const CallReporter> started) {
  started_ = std::move(started);
  stage_ = Stage::posted;
  failed_test_count_ = 0;
  progress_hook_->unfinished().push_back(this);
}

void Channel::forget_started() noexcept {
  if (!started_) return;
  if (progress_hook_ != nullptr) std::erase(progress_hook_->unfinished(), this);
  started_.reset();
  stage_ = Stage::none;
}

bool Channel::advance() {
  if (stage_ == Stage::posted && transport_->barrier(Wait::poll)) stage_ = Stage::past_barrier;
  if (stage_ == Stage::past_barrier && transport_->collect(Wait::poll)) stage_ = Stage::collected;
  return stage_ == Stage::collected;
}

void Channel::advance_others() {
  if (progress_hook_ == nullptr) return;
  std::erase_if(progress_hook_->unfinished(), [](Channel* channel) { return channel->advance(); });
  if (progress_hook_->is_busy()) progress_hook_->progress();
}

bool Channel::test_started() {
  advance_others();
  if (stage_ == Stage::collected) return true;
  // A loop of tests must end if the exchange never can. Finding that out takes further MPI calls.
  if (++failed_test_count_ % tests_between_checks == 0) {
    if (neighbours_ != nullptr ? neighbours_->links().fault().has_value()
                               : transport_->fatal_departure().has_value())
      return true;
    Watchdog::Waiting waiting(watchdog_, locate_);
    if (const auto message =
            waiting.check_tests(*transport_, failed_test_count_ == tests_between_checks)) {
      abandon_all(std::make_exception_ptr(UsageError(*message)), *message);
      return true;
    }
    if (transport_->shares_cores()) std::this_thread::yield();
  }
  transport_->yield();
  return false;
}

void Channel::await_started() {
  const bool is_past_barrier = stage_ != Stage::posted;
  forget_started();
  if (!is_past_barrier) await_barrier();
}

void Channel::throw_already_started(std::string_view call, const Site* site) const {
  throw_usage(fmt::format("{} comes before the wait() of {}", call, started_->report().call), site);
}

void Channel::require_no_link_fault() const {
  const std::optional<LinkFault> found = neighbours_->links().fault();
  if (!found) return;
  if (found->kind == LinkFault::Kind::failed) throw RemoteError(found->cause);
  throw_usage(fmt::format(
      found->kind == LinkFault::Kind::closed
          ? fmt::runtime("this rank waits in {} for rank {}, which has "
                         "destroyed its side of that plan or neighbourhood after fewer exchanges")
          : fmt::runtime("this rank is in {}, but rank {} has given that exchange "
                         "another direction or type of element, or other fields"),
      reporter_->report().call, found->rank));
}

void Channel::conclude(const Operation& purpose) {
  const Control own{.flags = watchdog_.has_surveyed() ? flag::has_surveyed : 0};
  is_concluding_ = true;
  const std::uint32_t flags = exchange(purpose, {.control = own}).control.flags;
  is_concluding_ = false;
  if ((flags & flag::has_surveyed) != 0) watchdog_.drain_side_channel(size_);
}

std::string Channel::fault(std::string_view cause, const Site* site) const {
  return fault_text(rank_, scope(), superstep_, site, cause);
}

void Channel::throw_usage(std::string_view cause, const Site* site) const {
  throw UsageError(fault(cause, site));
}

void Channel::throw_unusable() {
  if (!has_failed())
    throw_usage(
        "this World's block has ended, or its Context has been closed; what is to outlive a block "
        "must be made in a Context from Environment::open");
  // A program that keeps catching this exception must still announce the failure.
  if (progress_hook_ != nullptr) progress_hook_->progress();
  rethrow();
}

void Channel::fail(const std::exception_ptr& exception, const std::string& message) {
  if (has_failed()) return;
  if (neighbours_ != nullptr) {
    abandon(exception, message);
    return;
  }
  if (is_in_exchange_ && !started_) {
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
  if (progress_hook_ != nullptr) std::erase(progress_hook_->unfinished(), this);
  if (transport_) transport_->depart(message, true);
}

void Channel::abandon_all(const std::exception_ptr& exception, const std::string& message) {
  abandon(exception, message);
  if (progress_hook_ != nullptr) progress_hook_->abandon(exception, message);
}

void Channel::wait_long(Watchdog::Waiting& waiting, bool (Transport::*finish)(Wait)) {
  int busy_polls = transport_->shares_cores() ? 0 : polls_before_idling;
  for (int eager_polls = polls_before_hook;;) {
    advance_others();
    const bool polls = has_hook_work() || watchdog_.watches_waits();
    if ((*transport_.*finish)(polls ? Wait::poll : Wait::block)) return;
    if (busy_polls > 0) {
      --busy_polls;
      continue;
    }
    if (neighbours_ != nullptr) require_no_link_fault();
    if (progress_hook_ != nullptr && progress_hook_->needs_polling()) {
      if (eager_polls > 0) {
        --eager_polls;
        continue;
      }
      progress_hook_->poll();
    }
    const WaitPolicy policy = is_concluding_ ? WaitPolicy::all_arriving : identity_.policy;
    if (const auto message = waiting.check(*transport_, policy)) {
      abandon_all(std::make_exception_ptr(UsageError(*message)), *message);
      rethrow();
    }
    transport_->idle();
  }
}

void Channel::collect_slowly() {
  Watchdog::Waiting waiting(watchdog_, locate_);
  wait_long(waiting, &Transport::collect);
}

WaitState Channel::wait_state(std::string place) const {
  if (neighbours_ != nullptr) {
    return {.exchange = transport_->exchange_count(),
            .members = ranges_of(neighbours_->awaited_job_ranks()),
            .place = std::move(place),
            .is_among_neighbours = true};
  }
  const Site last_site(std::string_view(last_label_.data(), last_label_bytes_), last_location_);
  std::string previous_place;
  if (!last_operation_.empty()) {
    previous_place = fmt::format("in {} ({})", last_operation_, site_text(last_site));
  } else if (identity_.policy == WaitPolicy::usual) {
    previous_place = is_group() ? "in that split" : "before the block's first sync";
  }
  return {.exchange = transport_->exchange_count(),
          .members = is_group() ? ranges_of(*transport_->members())
                                : std::vector{RankRange{0, transport_->size()}},
          .place = std::move(place),
          .previous_place = std::move(previous_place),
          .outside_block = identity_.policy == WaitPolicy::outside_block};
}

void Channel::Locator::operator()(WaitState& state) const {
  const std::string call = channel.reporter_->report().call;
  state = channel.wait_state(
      channel.identity_.policy == WaitPolicy::usual
          ? fmt::format("{}, superstep {}{}", call, channel.superstep_, channel.scope())
          : call);
}

bool Channel::announce() {
  if (!owes_announcement()) return true;
  if (started_ && !advance()) return false;
  // An exchange that was started before the failure comes first, and may have failed itself.
  const bool has_told_all = started_ && transport_->inbound().control.failed();
  forget_started();
  if (stage_ == Stage::none && !has_told_all) {
    is_in_exchange_ = true;
    transport_->post({.control = {.failed_rank = transport_->rank()}, .share = text_bytes(cause_)});
    stage_ = Stage::posted;
  }
  if (!has_told_all && !advance()) return false;
  is_in_exchange_ = false;
  note_common_cause(reported_cause());
  return true;
}

void Channel::check_announcement(Watchdog::Waiting& waiting, std::string_view failure) {
  if (const auto message = waiting.check(*transport_, WaitPolicy::usual, failure))
    abandon_all(std::make_exception_ptr(UsageError(*message)), *message);
}

void Channel::announce_and_wait() {
  const auto describe_place = [&](WaitState& own) {
    own = wait_state("the end of a failed block");
    own.failure = cause_;
  };
  const Watchdog::Locate locate = describe_place;
  Watchdog::Waiting waiting(watchdog_, locate);
  const auto message = owes_announcement() ? watchdog_.print_after_delay(cause_) : nullptr;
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

void Channel::throw_failed_exchange() {
  if (transport_->inbound().control.is_ok()) throw LostMessages();
  const bool is_remote = transport_->inbound().control.failed();
  note_common_cause(is_remote ? reported_cause() : diagnose_mismatch());
  fail(is_remote ? std::make_exception_ptr(RemoteError(cause_))
                 : std::make_exception_ptr(UsageError(cause_)),
       cause_);
  rethrow();
}

std::string Channel::diagnose_mismatch() {
  const CallReport own = reporter_->report();
  Buffer packed;
  packed.push(own.signature);
  packed.push(own.call_signature);
  packed.push(own.call.size());
  packed.append(text_bytes(own.call + own.new_containers));

  post({.share = packed.bytes(), .follows_flags = Control::mismatch}, *reporter_);
  await_barrier();
  collect_slowly();
  is_in_exchange_ = false;
  if (transport_->inbound().control.failed()) return reported_cause();
  if (transport_->inbound().is_incomplete)
    return fault("the ranks are in different calls, and there is no memory to say which");
  const auto shares = transport_->inbound().shares;
  const UnpackedReport first = unpack(shares.front());
  const Share& odd_share = *std::ranges::find_if(
      shares, [&](const Share& share) { return unpack(share).signature != first.signature; });
  const UnpackedReport odd = unpack(odd_share);
  return fault_text(
      odd_share.first_rank, scope(), superstep_, nullptr,
      odd.call_signature != first.call_signature
          ? fmt::format("this rank is in {}, but rank {} is in {}", odd.call, shares[0].first_rank,
                        first.call)
          : fmt::format("every rank must make the same containers in the same order, but before {} "
                        "this rank made {}, and rank {} made {}",
                        odd.call, odd.new_containers, shares[0].first_rank, first.new_containers));
}

}  // namespace bsp::detail
