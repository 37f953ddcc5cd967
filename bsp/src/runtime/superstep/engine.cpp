#include "runtime/superstep/engine.hpp"

#include <fmt/format.h>

#include <bsp/core/error.hpp>

#include "core/memory/memory_scope.hpp"
#include "core/system.hpp"
#include "runtime/channel/error_text.hpp"
#include "runtime/delivery/array_access.hpp"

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

inline void Engine::end_superstep(const Call& call) {
  requests_.end_superstep();
  channel_->end_superstep(call.operation.name, call.site);
  if (channel_->superstep() % supersteps_between_trims != 0) [[likely]]
    return;
  channel_->transport().trim();
  requests_.trim();
  delivery_.trim();
  team_.scratch().folder.trim();
  trim_all({&team_.scratch().values});
}

void Engine::run_superstep(const Call& call, const Contribution& contribution,
                           const Team::Finish* finish) {
  // Prepare.
  context_->finish_device_work();
  requests_.check_before_sync(call.site);
  Control own{.flags = contribution.has_more_chunks ? flag::has_more_chunks : 0};
  // The clock is read before the Outbound is filled: the other order is measurably slower.
  meter_.on_enter(own);
  const Agreement agreement(call, requests_.registry());
  own.signature = agreement.signature();
  Outbound outbound{.control = own, .share = contribution.share, .combiner = contribution.combiner};

  // Send. Up to the end of this phase nothing waits for another rank.
  requests_.seal_into(outbound, contribution.segments);
  channel_->post(outbound, agreement);
  meter_.on_posted(outbound);
  delivery_.release_sent_requests();

  // Wait.
  channel_->await_barrier();
  meter_.on_barrier();
  const Inbound& inbound = channel_->collect();
  // A copy, since delivery may take further exchanges, which overwrite `inbound`.
  const Control merged = inbound.control;

  // Deliver: first the gets, then the puts and messages, then the collective.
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

  // Account.
  end_superstep(call);
  meter_.on_leave(call.site, call.is_recorded_as_sync ? "" : call.operation.name, merged,
                  delivery_.has_moved_much());
}

void Engine::superstep(const Call& call, const Contribution& contribution,
                       const Team::Finish* finish) {
  channel_->require_usable();
  const RuntimeMemory for_runtime;
  try {
    run_superstep(call, contribution, finish);
  } catch (const RequestFault& cause) {
    fail(std::make_exception_ptr(UsageError(fault_text(
        cause.source_rank(), channel_->scope(), channel_->superstep(), &call.site, cause.what()))));
    channel_->rethrow();
  } catch (...) {
    fail(std::current_exception(), &call.site);
    throw;
  }
}

void Engine::end_block(const Site& site, DanglingRequests dangling) {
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
  context_->join(channel_, requests_.outbox());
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

void Engine::fail(const std::exception_ptr& exception, const Site* site) {
  const std::string message = message_of(exception);
  // A failure that an exchange found on all ranks at once is rank 0's to report.
  const bool must_report =
      !channel_->has_failed() || (channel_->rank() == 0 && !is_remote_error(exception));
  context_->fail(exception, is_own_message(message) ? message : channel_->fault(message, site),
                 must_report);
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
  engine_.superstep(call, contribution, &finish);
}

void Team::require_agreement(std::uint32_t signature, std::string description) {
  engine_.requests().registry().note(signature, std::move(description));
}

}  // namespace bsp::detail
