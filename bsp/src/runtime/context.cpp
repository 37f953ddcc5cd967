#include <bsp/core/error.hpp>
#include <bsp/runtime/context.hpp>

#include "core/system.hpp"
#include "runtime/session.hpp"
#include "runtime/wording.hpp"

namespace bsp {

class Context::State {
 public:
  State(std::shared_ptr<detail::Session> session, std::unique_ptr<detail::Engine> engine)
      : session_(std::move(session)), engine_(std::move(engine)), world_(engine_) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (std::uncaught_exceptions() == 0 && !session_->job().is_over() &&
        !engine_->channel().has_failed() && engine_->has_visible_requests()) {
      const std::string message =
          engine_->fault("the Context is destroyed before a sync has delivered its requests");
      session_->watchdog().end_job_unless_hosted(message);
      detail::print_error_line(message);
    }
    engine_->retire();
    session_->drop(engine_->family());
  }

  World& world() { return world_; }

  /// For one that its host keeps between calls, and may still have when it ends MPI.
  void close_before_finalize() {
    if (!engine_->recorder() || session_->job().is_standalone()) return;
    finalize_hook_ = session_->job().before_finalize([this] {
      if (is_running_ || engine_->channel().has_failed()) return;
      // The others may be busy with the host's own work for any length of time.
      engine_->channel().set_patience(detail::Channel::Patience::between_blocks);
      try {
        close();
      } catch (...) {
        // No exception may pass through MPI.
        if (engine_->rank() == 0) {
          detail::warn("a Context that was open at MPI_Finalize did not close well: " +
                       detail::message_of(std::current_exception()));
        }
      }
    });
  }

  void run(Block block, std::source_location location) {
    if (is_running_) engine_->throw_usage("Context::run was called from inside its own block");
    session_->require_running();
    if (!engine_->channel().is_open()) engine_->require_usable();
    guarded([&] {
      engine_->require_usable();
      if (engine_->recorder()) engine_->recorder()->resume();
      block(world_);
      // A block may have assigned a group to its World, as in recursive halving.
      world_ = World(engine_);
      engine_->end_block(Site("end", location));
      if (engine_->recorder()) engine_->recorder()->pause();
    });
  }

  void close() {
    if (is_running_) engine_->throw_usage("Context::close was called from inside its own block");
    if (!engine_->channel().is_open()) return;
    if (session_->job().is_over() && !engine_->family().has_pending_requests()) {
      release();
      return;
    }
    guarded([&] {
      engine_->require_usable();
      for (detail::Offload* offload : engine_->family().offloads()) offload->before_sync();
      if (engine_->family().has_pending_requests()) {
        engine_->throw_usage(
            "Context::close would lose the requests made since the last sync of a World");
      }
      if (engine_->recorder()) {
        engine_->recorder()->close(engine_->channel(), "");
      } else {
        engine_->channel().exchange("Context::close", engine_->step(), {});
        engine_->channel().conclude("Context::close", engine_->step());
      }
      engine_->family().dissolve_groups();
    });
    release();
  }

 private:
  void guarded(FunctionRef<void()> action) {
    session_->require_running();
    is_running_ = true;
    detail::Engine* outer = session_->set_running(engine_.get());
    try {
      action();
    } catch (...) {
      engine_->fail(std::current_exception());
    }
    session_->set_running(outer);
    is_running_ = false;
    if (engine_->channel().has_failed()) end_in_failure();
  }

  [[noreturn]] void end_in_failure() {
    detail::Channel& channel = engine_->channel();
    engine_->family().settle();
    const bool are_all_here = session_->gather_after_failure(engine_->family(), channel);
    if (engine_->recorder() && are_all_here && !channel.is_abandoned())
      engine_->recorder()->close(channel, channel.first_cause());
    release();
    // A block on some of the ranks has yet to tell the rest.
    if (engine_->size() < session_->size()) throw detail::PartFailure(channel);
    session_->give_up(channel);
  }

  void release() noexcept { session_->give_back(engine_->close()); }

  std::shared_ptr<detail::Session> session_;
  std::shared_ptr<detail::Engine> engine_;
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
