#include <bsp/core/error.hpp>
#include <bsp/runtime/context.hpp>

#include "core/memory/memory_scope.hpp"
#include "core/system.hpp"
#include "runtime/channel/error_text.hpp"
#include "runtime/session/session.hpp"

namespace bsp {

class Context::State {
 public:
  State(std::shared_ptr<detail::Session> session, std::unique_ptr<detail::Engine> engine)
      : session_(std::move(session)),
        engine_(std::move(engine)),
        channel_(engine_->channel()),
        world_(engine_) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (std::uncaught_exceptions() == 0 && !session_->job().is_over() && !channel_.has_failed() &&
        engine_->requests().has_visible_effects()) {
      const std::string message =
          channel_.fault("the Context is destroyed before a sync has delivered its requests");
      session_->watchdog().end_job_unless_hosted(message);
      detail::print_error_line(message);
    }
    engine_->retire();
    session_->drop(engine_->context());
  }

  World& world() { return world_; }

  /// Makes MPI_Finalize close this Context if the host application still has it open, so that its
  /// ledger is completed.
  void close_before_finalize() {
    if (!engine_->recorder() || session_->job().is_standalone()) return;
    finalize_hook_ = session_->job().before_finalize([this] {
      if (is_running_ || channel_.has_failed()) return;
      // The others may be busy with the host's own work for any length of time.
      channel_.set_wait_policy(detail::Channel::WaitPolicy::between_blocks);
      try {
        close();
      } catch (...) {
        // No exception may pass through MPI.
        if (channel_.rank() == 0) {
          detail::warn("a Context that was open at MPI_Finalize did not close well: " +
                       detail::message_of(std::current_exception()));
        }
      }
    });
  }

  void run(Block block, std::source_location location) {
    if (is_running_) channel_.throw_usage("Context::run was called from inside its own block");
    session_->require_running();
    if (!channel_.is_open()) channel_.require_usable();
    guarded([&] {
      channel_.require_usable();
      if (engine_->recorder()) engine_->recorder()->resume();
      {
        const detail::ProgramMemory for_program;
        block(world_);
      }
      // A block may have assigned a group to its World, as in recursive halving.
      world_ = World(engine_);
      engine_->end_block(Site("end", location));
      if (engine_->recorder()) engine_->recorder()->pause();
    });
  }

  void close() {
    if (is_running_) channel_.throw_usage("Context::close was called from inside its own block");
    if (!channel_.is_open()) return;
    if (session_->job().is_over() && !engine_->context().has_pending_requests()) {
      release();
      return;
    }
    guarded([&] {
      channel_.require_usable();
      engine_->context().finish_device_work();
      engine_->context().require_none_started("Context::close");
      if (engine_->context().has_pending_requests()) {
        channel_.throw_usage(
            "Context::close would lose the requests made since the last sync of a World");
      }
      if (engine_->recorder()) {
        engine_->recorder()->close(channel_, "");
      } else {
        channel_.exchange("Context::close");
        channel_.conclude("Context::close");
      }
      engine_->context().dissolve_groups();
    });
    release();
  }

 private:
  /// Runs `action` as the running block. If it throws or the World fails, ends the Context on all
  /// its ranks and does not return.
  void guarded(FunctionRef<void()> action) {
    session_->require_running();
    const auto paused_host = session_->pause_host();
    is_running_ = true;
    detail::Engine* outer = session_->set_running(engine_.get());
    try {
      action();
    } catch (...) {
      engine_->fail(std::current_exception());
    }
    session_->set_running(outer);
    is_running_ = false;
    if (channel_.has_failed()) end_in_failure();
  }

  [[noreturn]] void end_in_failure() {
    engine_->context().await_announcements();
    const bool are_all_here = session_->gather_after_failure(engine_->context(), channel_);
    if (engine_->recorder() && are_all_here && !channel_.is_abandoned())
      engine_->recorder()->close(channel_, channel_.first_cause());
    release();
    // If the block ran on a subset of the ranks, the rest have yet to learn of the failure.
    if (channel_.size() < session_->size()) throw detail::PartFailure(channel_);
    session_->give_up(channel_);
  }

  void release() noexcept { session_->give_back(engine_->close()); }

  std::shared_ptr<detail::Session> session_;
  std::shared_ptr<detail::Engine> engine_;
  detail::Channel& channel_;
  World world_;
  bool is_running_ = false;
  std::shared_ptr<void> finalize_hook_;
};

Context::Context(std::shared_ptr<detail::Session> session, std::unique_ptr<detail::Engine> engine)
    : state_(std::make_unique<State>(std::move(session), std::move(engine))) {}

void Context::close_before_finalize() {
  state().close_before_finalize();
}

Context::Context(Context&& other) noexcept = default;
Context& Context::operator=(Context&& other) noexcept = default;
Context::~Context() = default;

World& Context::world() {
  return state().world();
}

void Context::run(Block block, std::source_location location) {
  state().run(block, location);
}

void Context::close() {
  state().close();
}

Context::State& Context::state() const {
  if (!state_) throw UsageError("bsp: use of a Context that has been moved from");
  return *state_;
}

}  // namespace bsp
