#include "runtime/engine.hpp"

#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/core/error.hpp>

#include "core/system.hpp"
#include "runtime/array_access.hpp"
#include "runtime/wording.hpp"

namespace bsp::detail {
namespace {

constexpr std::uint32_t has_gets_flag = Control::mismatch << 1;
constexpr std::uint32_t wants_flush_flag = Control::mismatch << 2;
constexpr std::uint32_t uneven_clocks_flag = Control::mismatch << 3;
constexpr std::uint32_t goes_on_flag = Control::mismatch << 4;
constexpr std::uint32_t has_direct_writes_flag = Control::mismatch << 5;
constexpr std::uint32_t has_encoded_gets_flag = Control::mismatch << 6;
constexpr std::uint32_t second_exchange_flags = has_gets_flag | has_direct_writes_flag;

/// Memory goes back after one to two such periods without use. Having it again costs several times
/// as much as filling it, so a program's cycle of supersteps should fit.
constexpr std::uint64_t supersteps_between_trims = 32;

bool is_remote_error(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const RemoteError&) {
    return true;
  } catch (...) {
    return false;
  }
}

Signature signature_of(const Call& call) {
  Signature signature = call.operation.signature;
  if (call.type != nullptr) signature.add(call.type->signature);
  if (call.size_bytes) signature.add(*call.size_bytes);
  if (call.root) signature.add(*call.root);
  if (call.plan) signature.add(*call.plan);
  return signature;
}

std::string describe(const Call& call) {
  std::string text(call.operation.name);
  if (call.type != nullptr) {
    text += fmt::format(
        " of {}{}",
        call.size_bytes ? fmt::format("{} x ", *call.size_bytes / call.type->size_bytes) : "",
        type_name(*call.type->info));
  }
  if (call.root) text += fmt::format(" with root {}", *call.root);
  if (call.plan) text += fmt::format(", planned in superstep {}", *call.plan);
  return fmt::format("{} ({})", text, site_text(call.site));
}

}  // namespace

Engine::Engine(std::shared_ptr<Family> family, std::shared_ptr<Channel> channel)
    : rank_(channel->transport().rank()),
      size_(channel->transport().size()),
      family_(std::move(family)),
      channel_(std::move(channel)),
      recorder_(family_->recorder()),
      members_(channel_->is_group() ? std::span(*channel_->transport().members())
                                    : std::span<const int>()),
      members_owner_(channel_->transport().members()),
      loan_checker_(family_->surroundings().settings.check ? std::make_unique<LoanChecker>()
                                                           : nullptr),
      outbox_(rank_, channel_->transport().least_moved_bytes()),
      inbox_(rank_, registry_),
      flow_(rank_, size_) {
  family_->join(channel_, outbox_);
}

Engine::~Engine() {
  if (!outbox_.empty() && family_->surroundings().is_in_block && !channel_->has_failed() &&
      std::uncaught_exceptions() == 0)
    report_lost_requests();
  outbox_.clear();
  if (!members_.empty()) family_->leave(*channel_);
}

bool Engine::has_visible_requests() const {
  return std::ranges::any_of(outbox_.streams(), [&](const Stream* stream) {
    const Container& container = *registry_.find(stream->format().container_id);
    return stream->is_reading() || !container.is_retired() || container.has_left_callers_memory;
  });
}

void Engine::report_lost_requests() {
  const std::string cause =
      fmt::format("rank {}{} destroys that World before a sync has delivered its requests", rank_,
                  channel_->scope());
  if (has_visible_requests()) {
    fail(std::make_exception_ptr(UsageError("bsp: " + cause)));
  } else if (!std::exchange(family_->surroundings().has_warned_of_lost_requests, true)) {
    warn(cause);
  }
}

std::unique_ptr<Engine> Engine::make_group(std::unique_ptr<Transport> transport, const Site& site) {
  const std::span<const int> ranks = *transport->members();
  constexpr std::size_t most_named = 8;
  std::string scope =
      fmt::format(" of the group {{{}{}}} split at {}",
                  fmt::join(ranks.first(std::min(ranks.size(), most_named)), ", "),
                  ranks.size() > most_named ? ", ..." : "", source_line(site.location));
  return std::make_unique<Engine>(
      family_, std::make_shared<Channel>(std::move(transport), channel_->watchdog(),
                                         Channel::Identity{true, std::move(scope)}));
}

EncodedVars& Engine::encoded_vars() {
  if (!encoded_vars_) encoded_vars_ = std::make_unique<EncodedVars>(*this);
  return *encoded_vars_;
}

void Engine::sync(const Site& site) {
  superstep({.operation = "sync", .site = site, .is_plain = true}, {}, nullptr);
}

void Engine::collective(const Call& call, const Contribution& contribution, Finish finish) {
  superstep(call, contribution, &finish);
}

void Engine::end_block(const Site& site, Leftovers leftovers) {
  if (leftovers == Leftovers::are_mistakes) require_no_lost_gets(site);
  outbox_.drop_dangling(registry_, leftovers == Leftovers::are_mistakes);
  std::erase_if(futures_, [&](const auto& future) {
    return registry_.find(future->container_id)->is_retired();
  });
  is_ending_block_ = true;
  leftovers_ = leftovers;
  superstep({.operation = "the end of the block", .site = site, .is_plain = true}, {}, nullptr);
  is_ending_block_ = false;

  // A rank finds a bad request only after the barrier, so it takes one more to hear of it.
  if (recorder_) {
    recorder_->flush(*channel_);
  } else {
    channel_->conclude("the return from the block", step_);
  }
}

void Engine::meet(const Operation& purpose) {
  require_usable();
  try {
    channel_->exchange(purpose, step_, {});
  } catch (...) {
    fail(std::current_exception());
    throw;
  }
}

void Engine::superstep(const Call& call, const Contribution& contribution, const Finish* finish) {
  require_usable();
  try {
    run_superstep(call, contribution, finish);
  } catch (const RequestFault& cause) {
    fail(std::make_exception_ptr(UsageError(
        fault_text(cause.source_rank(), channel_->scope(), step_, &call.site, cause.what()))));
    channel_->rethrow();
  } catch (...) {
    fail(std::current_exception(), &call.site);
    throw;
  }
}

inline void Engine::prepare(const Site& site) {
  for (Offload* offload : family_->offloads()) offload->before_sync();
  if (!futures_.empty() && !is_ending_block_) require_futures_alive(site);
  if (loan_checker_) [[unlikely]]
    throw_if_any(loan_checker_->complaint_on_entering(registry_, is_ending_block_), site);
}

inline void Engine::conclude(const Site& site) {
  for (Offload* offload : family_->offloads()) offload->after_delivery(*this);
  if (loan_checker_) [[unlikely]]
    throw_if_any(loan_checker_->complaint_on_leaving(), site);
}

inline std::uint32_t Engine::request_flags() const {
  return (outbox_.reads_remotely() ? has_gets_flag : 0) |
         (outbox_.direct_writes().empty() ? 0 : has_direct_writes_flag);
}

void Engine::run_superstep(const Call& call, const Contribution& contribution,
                           const Finish* finish) {
  prepare(call.site);
  Stamps stamps{.entered = stamp()};
  const bool sends = !outbox_.empty() || !contribution.pieces.empty();
  const auto pieces = sends ? outbox_.seal(contribution.pieces) : std::span<const Piece>();
  const std::uint32_t call_signature = signature_of(call).value();
  Outbound outbound{own_control(call_signature, stamps.entered), pieces, contribution.share,
                    contribution.combiner};
  if (sends) outbound.control.flags |= request_flags();
  if (contribution.goes_on) outbound.control.flags |= goes_on_flag;
  const auto describe_own = [&](Whereabouts& whereabouts) {
    whereabouts = {outbound.control.signature, call_signature, describe(call),
                   registry_.describe_new()};
  };
  // A few words ride on the barrier, and reading the clock would take longer than posting them.
  const bool is_worth_timing =
      recorder_ && total_bytes(pieces) + contribution.share.size() > cache_line_bytes;
  stamps.posted = stamps.entered;
  channel_->meet(outbound, step_, describe_own, [&] {
    if (is_worth_timing) stamps.posted = now();
    // Now, while the others' postings are still on their way.
    if (sends && outbox_.is_all_in_pieces() && channel_->transport().has_copied_pieces()) {
      if (recorder_) outbox_.count(flow_);
      outbox_.clear();
    }
  });
  stamps.met = stamp();
  const Inbound& inbound = channel_->collect(step_, describe_own);
  const std::uint32_t flags = inbound.control.flags;
  const std::uint32_t order = inbound.control.order;

  const bool has_replies = (flags & second_exchange_flags) != 0;
  const bool has_requests = has_replies || !inbound.messages.empty() || !outbox_.empty();
  if (has_requests) {
    inbox_.open(inbound, outbox_, is_ending_block_ ? std::optional(leftovers_) : std::nullopt);
    if (has_replies && !inbound.shares.empty() && channel_->transport().worker_count() > 0) {
      deliver_and_share_again(flags, contribution);
    } else {
      deliver(flags, contribution.input);
    }
  }
  conclude(call.site);
  if (finish != nullptr) {
    Delivery delivery = has_requests ? inbox_.delivery() : Delivery{inbound.shares, {}};
    delivery.goes_on = (flags & goes_on_flag) != 0;
    (*finish)(delivery);
    if (!saved_input_.empty()) saved_input_ = Buffer(MemoryBlock::Use::temporary);
  }
  registry_.end_superstep();
  channel_->note_sync(call.operation.name, call.site);
  if (++step_ % supersteps_between_trims == 0) [[unlikely]]
    trim();

  if (!recorder_) return;
  const bool has_moved_data = is_worth_timing || !call.is_plain || has_replies ||
                              (has_requests && inbox_.has_more_than(cache_line_bytes));
  stamps.left = has_moved_data ? now() : stamps.met;
  recorder_->record(call.site, call.is_plain ? "" : call.operation.name, flow_, stamps,
                    {members_, order, (flags & uneven_clocks_flag) != 0});
  if ((flags & wants_flush_flag) != 0) recorder_->flush(*channel_);
}

Control Engine::own_control(std::uint32_t call_signature, Nanoseconds time) const {
  Control control{.signature = call_signature ^ registry_.signature().value()};
  if (encoded_vars_ && encoded_vars_->has_gets())
    control.flags = has_gets_flag | has_encoded_gets_flag;
  if (!recorder_) return control;
  control.order = recorder_->next_order();
  if (recorder_->comes_from_group()) control.flags |= uneven_clocks_flag;
  // A flush takes all ranks, which only the context's own World has together.
  if (members_.empty() && recorder_->is_due(time)) control.flags |= wants_flush_flag;
  return control;
}

void Engine::deliver(std::uint32_t flags, Bytes* input) {
  if (loan_checker_) [[unlikely]]
    inbox_.check_for_conflicts();
  if (input != nullptr && (inbox_.has_writes() || outbox_.has_reads()))
    *input = saved_input_.append(*input);
  if (recorder_) outbox_.count(flow_);

  const bool has_devices = !family_->offloads().empty();
  if (has_devices) inbox_.fetch_foreign();
  // A get must see the value from before this superstep's puts.
  if ((flags & second_exchange_flags) != 0 || inbox_.has_reads()) answer_requests(flags);
  inbox_.apply(flow());
  if (has_devices) inbox_.report_foreign();
  const bool has_encoded_gets = (flags & has_encoded_gets_flag) != 0;
  if (has_encoded_gets || !inbox_.reached_vars().empty())
    encoded_vars().deliver(inbox_.reached_vars(), has_encoded_gets);
  if (!outbox_.empty()) outbox_.clear();
}

void Engine::deliver_and_share_again(std::uint32_t flags, const Contribution& contribution) {
  Buffer own(MemoryBlock::Use::temporary);
  own.append(contribution.share);
  inbox_.replace_shares({});
  deliver(flags, contribution.input);
  const Outbound again{.share = own.bytes(), .combiner = contribution.combiner};
  inbox_.replace_shares(channel_->exchange("the rest of a collective", step_, again).shares);
}

void Engine::throw_if_any(const std::string& complaint, const Site& site) const {
  if (!complaint.empty()) throw_usage(complaint, &site);
}

void Engine::trim() {
  channel_->transport().trim();
  registry_.trim();
  outbox_.trim();
  inbox_.trim();
  scratch_.folder.trim();
  trim_all({&scratch_.values});
}

void Engine::answer_requests(std::uint32_t flags) {
  Transport& transport = channel_->transport();
  std::span<const Piece> replies = inbox_.serve(transport, flow());
  std::span<const Landing> direct_writes;
  if ((flags & has_direct_writes_flag) != 0) direct_writes = inbox_.plan_direct_writes(transport);
  const auto move = [&](std::span<const Piece> pieces, std::span<const Landing> landings) {
    if (!pieces.empty() || !landings.empty()) transport.move(pieces, landings, [] {});
  };
  if ((flags & second_exchange_flags) != 0) {
    // It also shows that no rank has found a bad request, as the moves need.
    inbox_.hold();
    try {
      replies = channel_->exchange("the replies to gets", step_, {.pieces = replies}).messages;
    } catch (const LostMessages&) {
      // The others go on to the moves, in which they would hear of no failure.
      move(inbox_.direct_replies(), outbox_.direct_reads());
      move(outbox_.direct_writes(), direct_writes);
      throw;
    }
  }
  move(inbox_.direct_replies(), outbox_.direct_reads());
  inbox_.land(replies, outbox_);
  move(outbox_.direct_writes(), direct_writes);
  for (const auto& future : futures_) future->is_ready = true;
  futures_.clear();
  kept_.clear();
}

void Engine::expect(std::shared_ptr<FutureState> state, const Container& container, int owner) {
  *state = {false, rank_, owner, step_, container.id, container.location};
  futures_.push_back(std::move(state));
}

void Engine::require_futures_alive(const Site& site) const {
  for (const auto& future : futures_) {
    if (future.use_count() > 1) continue;
    throw_usage(fmt::format("the Future of a get from rank {}, of the container made at {}, was "
                            "destroyed before the sync",
                            future->owner_rank, source_line(future->container_location)),
                &site);
  }
}

void Engine::require_no_lost_gets(const Site& site) const {
  // A Future says by itself that it has no value. A destination would keep its old one.
  std::map<std::pair<std::uint64_t, int>, std::size_t> future_counts;
  for (const auto& future : futures_) ++future_counts[{future->container_id, future->owner_rank}];
  for (Stream* stream : outbox_.streams()) {
    const Container& array = *registry_.find(stream->format().container_id);
    if (!stream->is_reading() || !array.is_retired() ||
        stream->requests_so_far() <= future_counts[{array.id, stream->rank()}])
      continue;
    throw_usage(fmt::format("a get from rank {} would be lost, since the block has destroyed {} "
                            "before its last superstep ended; sync before the block returns",
                            stream->rank(), array.name()),
                &site);
  }
}

void Engine::require_usable() {
  if (channel_->has_failed()) [[unlikely]] {
    family_->progress();
    channel_->rethrow();
  }
  if (!channel_->is_open()) [[unlikely]]
    throw_usage("this World's Context has been closed");
}

void Engine::fail(const std::exception_ptr& exception, const Site* site) {
  const std::string message = message_of(exception);
  // What all ranks of this World know, its first rank answers for.
  const bool is_first_hand = !channel_->has_failed() || (rank_ == 0 && !is_remote_error(exception));
  family_->fail(exception, is_own_message(message) ? message : fault(message, site), is_first_hand);
}

std::string Engine::fault(std::string_view cause, const Site* site) const {
  return fault_text(rank_, channel_->scope(), step_, site, cause);
}

void Engine::throw_usage(std::string_view cause, const Site* site) const {
  throw UsageError(fault(cause, site));
}

void Engine::retire() noexcept {
  outbox_.clear();
  futures_.clear();
  registry_.disown_all();
  recorder_.reset();
}

std::unique_ptr<Transport> Engine::close() noexcept {
  retire();
  return family_->close();
}

void throw_usage(const Container& container, const std::string& cause) {
  throw UsageError(container.engine != nullptr ? container.engine->fault(cause) : cause);
}

}  // namespace bsp::detail
