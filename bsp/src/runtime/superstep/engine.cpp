#include "runtime/superstep/engine.hpp"

#include <fmt/format.h>

#include <bsp/core/error.hpp>

#include "core/memory/memory_scope.hpp"
#include "core/system.hpp"
#include "runtime/channel/error_text.hpp"
#include "runtime/delivery/array_access.hpp"
#include "runtime/superstep/started_call.hpp"

namespace bsp::detail {
namespace {

/// A buffer is freed after one to two such periods without use. Faulting its pages in again costs
/// several times as much as filling them, so a program's cycle of supersteps should fit in a
/// period.
constexpr std::uint64_t supersteps_between_trims = 32;

/// What all ranks must agree on in a sync: the call, and the containers made so far.
class Agreement final : public CallReporter {
 public:
  Agreement(const Call& call, const Registry& registry) : call_(call), registry_(registry) {}

  [[nodiscard]] std::uint32_t signature() const {
    return call_.signature() ^ registry_.signature().value();
  }
  [[nodiscard]] CallReport report() const override {
    return {signature(), call_.signature(), call_.description(), registry_.describe_new()};
  }

 private:
  const Call& call_;
  const Registry& registry_;
};

}  // namespace

/// A sync between its start and its wait.
struct Engine::SplitSync final : StartedCall {
  SplitSync(Channel& channel, bool checks) : requests(channel, checks) {}

  RequestBatch requests;
  std::unique_ptr<StartedCollective> collective;
};

template <class Part>
[[gnu::always_inline]] inline void Engine::guarded(const Call& call, Part part) {
  channel_->require_usable();
  const RuntimeMemory for_runtime;
  try {
    part();
  } catch (const RequestFault& cause) {
    fail(std::make_exception_ptr(UsageError(fault_text(
        cause.source_rank(), channel_->scope(), channel_->superstep(), &call.site, cause.what()))));
    channel_->rethrow();
  } catch (...) {
    fail(std::current_exception(), &call.site);
    throw;
  }
}

/// Nothing here waits for another rank.
[[gnu::always_inline]] inline void Engine::send(const Call& call, const Contribution& contribution,
                                                std::uint32_t signature,
                                                const CallReporter& reporter, SyncMode mode) {
  context_->finish_device_work();
  requests_.check_before_sync(call.site);
  Control own{.signature = signature,
              .flags = contribution.has_more_chunks ? flag::has_more_chunks : 0};
  if (context_->rank_state().has_gpu) own.flags |= flag::has_gpu;
  // The clock is read before the Outbound is filled: the other order is measurably slower.
  meter_.on_enter(own, mode == SyncMode::split);
  Outbound outbound{.control = own, .share = contribution.share, .combiner = contribution.combiner};
  requests_.seal_into(outbound, contribution.segments, mode);
  channel_->post(outbound, reporter);
  meter_.on_posted(outbound);
  delivery_.release_sent_requests();
}

/// After the barrier: first the gets, then the puts and messages, then the collective. Returns the
/// Control of all ranks.
[[gnu::always_inline]] inline Control Engine::deliver(const Call& call,
                                                      const Contribution& contribution,
                                                      const Team::Finish* finish) {
  meter_.on_barrier();
  const Inbound& inbound = channel_->collect();
  // A copy, since delivery may take further exchanges, which overwrite `inbound`.
  const Control merged = inbound.control;
  if ((merged.flags & flag::has_gpu) != 0) context_->require_no_emulation(*channel_, call.site);
  const ReceivedContributions received =
      delivery_.deliver(inbound, contribution, context_->has_devices());
  context_->notify_devices(requests_);
  requests_.check_after_sync(call.site);
  if (finish != nullptr) {
    // A collective allocates its result here.
    const ProgramMemory for_program;
    (*finish)(received);
    delivery_.release_saved_input();
  }
  requests_.end_superstep();
  return merged;
}

[[gnu::always_inline]] inline void Engine::account(const Call& call, const Control& merged) {
  channel_->end_superstep(call.operation.name, call.site);
  if (channel_->superstep() % supersteps_between_trims == 0) [[unlikely]] {
    channel_->transport().trim();
    requests_.trim();
    if (split_sync_) split_sync_->requests.outbox.trim();
    delivery_.trim();
    team_.scratch().folder.trim();
    trim_all({&team_.scratch().values});
  }
  meter_.on_leave(call.site, call.is_recorded_as_sync ? "" : call.operation.name, merged,
                  delivery_.has_moved_much());
}

void Engine::superstep(const Call& call, const Contribution& contribution,
                       const Team::Finish* finish) {
  guarded(call, [&] {
    channel_->require_none_started(call.operation.name, &call.site);
    const Agreement agreement(call, requests_.registry());
    send(call, contribution, agreement.signature(), agreement, SyncMode::blocking);
    channel_->await_barrier();
    account(call, deliver(call, contribution, finish));
  });
}

PendingHandle Engine::start_superstep(const Call& call,
                                      std::unique_ptr<StartedCollective> collective) {
  guarded(call, [&] {
    channel_->require_none_started("a second start", &call.site);
    if (!split_sync_)
      split_sync_ = std::make_shared<SplitSync>(*channel_, context_->rank_state().settings.check);
    const Registry& registry = requests_.registry();
    const std::uint32_t signature = Agreement(call, registry).signature();
    split_sync_->assign(call, signature, registry.has_news() ? registry.describe_new() : "none");
    split_sync_->collective = std::move(collective);
    const StartedCollective* carried = split_sync_->collective.get();
    send(call, carried != nullptr ? carried->contribution() : Contribution{}, signature,
         *split_sync_, SyncMode::split);
    requests_.set_aside(split_sync_->requests);
    channel_->leave_started(split_sync_);
    context_->start_forwarding();
    meter_.on_started();
  });
  return PendingHandle({shared_from_this(), static_cast<StartedOperation*>(this)});
}

bool Engine::test() {
  if (channel_->has_failed() || !channel_->is_open()) return true;
  context_->post_ready_device_messages();
  bool is_ready = false;
  guarded(split_sync_->call(), [&] { is_ready = meter_.test_started(); });
  return is_ready;
}

void Engine::wait() {
  SplitSync& sync = *split_sync_;
  const Call& call = sync.call();
  guarded(call, [&] {
    context_->finish_device_work();
    // The requests made since the start must come back even if this throws: their containers point
    // into them.
    Control merged;
    requests_.swap_batch(sync.requests);
    try {
      requests_.check_before_sync(call.site);
      meter_.on_wait();
      channel_->await_started();
      const auto finish_collective = [&](const ReceivedContributions& received) {
        sync.collective->finish(received);
      };
      const Team::Finish finish = finish_collective;
      merged = sync.collective ? deliver(call, sync.collective->contribution(), &finish)
                               : deliver(call, {}, nullptr);
    } catch (...) {
      requests_.swap_batch(sync.requests);
      throw;
    }
    requests_.swap_batch(sync.requests);
    sync.collective.reset();
    account(call, merged);
  });
}

void Engine::drop(bool is_unwinding) noexcept {
  if (!channel_->is_open() || channel_->has_failed()) return;
  if (is_unwinding)
    split_sync_->set_unwound();
  else
    fail(split_sync_->error_of_dropping(*channel_));
}

void Engine::end_block(const Site& site, DanglingRequests dangling) {
  channel_->require_none_started("the end of the block", &site);
  requests_.prepare_block_end(site, dangling);
  superstep({.operation = "the end of the block", .site = site, .is_recorded_as_sync = true});

  // A rank finds a bad request only after the barrier, so the others need one more exchange to
  // learn of it. Writing the ledger includes one.
  if (recorder()) {
    recorder()->flush(*channel_);
  } else {
    channel_->conclude("the return from the block");
  }
}

Engine::Engine(std::shared_ptr<ContextState> context, std::shared_ptr<Channel> channel)
    : context_(std::move(context)),
      channel_(std::move(channel)),
      meter_(context_->recorder(), *channel_),
      requests_(*channel_, context_->rank_state().settings.check),
      delivery_(requests_, meter_.counter()),
      team_(*this, *channel_, meter_.counter()) {
  context_->join(channel_, &requests_.outbox());
}

Engine::~Engine() {
  if (!requests_.outbox().empty() && context_->rank_state().is_in_block &&
      !channel_->has_failed() && std::uncaught_exceptions() == 0)
    report_lost_requests();
  if (channel_->is_group()) context_->leave(*channel_);
}

void Engine::report_lost_requests() {
  const std::string cause =
      fmt::format("rank {}{} destroys that World before a sync has delivered its requests",
                  channel_->rank(), channel_->scope());
  if (requests_.has_visible_effects()) {
    fail(std::make_exception_ptr(UsageError("bsp: " + cause)));
  } else if (!std::exchange(context_->rank_state().has_warned_of_lost_requests, true)) {
    warn(cause);
  }
}

void Engine::retire() noexcept {
  requests_.discard();
  meter_.detach();
}

std::unique_ptr<Transport> Engine::close() noexcept {
  retire();
  return context_->close();
}

void Team::collective(const Call& call, const Contribution& contribution, Finish finish) {
  require_all_ranks(call);
  engine_.superstep(call, contribution, &finish);
}

PendingHandle Team::start_collective(const Call& call,
                                     std::unique_ptr<StartedCollective> collective) {
  require_all_ranks(call);
  return engine_.start_superstep(call, std::move(collective));
}

void Team::throw_not_all_ranks(const Call& call) const {
  throw_usage(fmt::format("{} needs all ranks, but a neighbourhood reaches only neighbours; call "
                          "it on the World that this one was made from",
                          call.operation.name),
              &call.site);
}

bool Team::has_host() const {
  return engine_.context().rank_state().has_host;
}

void Team::require_agreement(std::uint32_t signature, std::string description) {
  engine_.requests().registry().note(signature, std::move(description));
}

}  // namespace bsp::detail
