#include "runtime/superstep/planned_exchange.hpp"

#include "core/memory/memory_scope.hpp"
#include "runtime/superstep/neighbourhood.hpp"
#include "transport/neighbour_transport.hpp"

namespace bsp::detail {

PlannedExchange::PlannedExchange(World& world, std::vector<int> partners, std::uint32_t number,
                                 const char* kind)
    : context_(engine_of(world).context().shared_from_this()),
      parent_(engine_of(world).shared_channel()),
      kind_(kind),
      channel_([&] {
        auto [channel, largest] =
            connect_neighbours(engine_of(world), std::move(partners), parent_->scope(), number);
        largest_number_ = largest;
        return channel;
      }()),
      meter_(context_->recorder(), *channel_) {
  context_->join(channel_, nullptr);
}

template <class Part>
void PlannedExchange::guarded(const Site& site, Part part) {
  channel_->set_superstep(parent_->superstep());
  channel_->require_usable();
  const RuntimeMemory for_runtime;
  try {
    part();
  } catch (...) {
    context_->fail_from(*channel_, std::current_exception(), &site);
    throw;
  }
}

void PlannedExchange::offer_device_memory() {
  channel_->among_neighbours()->links().offer_device_memory(
      context_->rank_state().settings.cuda_aware_mpi);
}

bool PlannedExchange::takes_device_memory(std::size_t place) const {
  return channel_->is_open() && !channel_->has_failed() &&
         channel_->among_neighbours()->links().takes_device_memory(place);
}

void PlannedExchange::require_idle(const Call& call) {
  if (is_reserved_) context_->post_device_messages();
  if (channel_->started() == nullptr) return;
  guarded(call.site, [&] {
    channel_->require_none_started(std::string("a second exchange on the same ") + kind_,
                                   &call.site);
  });
}

void PlannedExchange::begin(const Call& call, Post post) {
  channel_->begin_planned_round(call_);
  post(channel_->among_neighbours()->links());
  // This comes last, since the partners are waiting.
  call_.assign(call, 0, "");
}

void PlannedExchange::start(const Call& call, Post post) {
  is_reserved_ = false;
  require_idle(call);
  guarded(call.site, [&] {
    Control unused;
    meter_.on_enter(unused, true);
    begin(call, post);
    call_.set_split(true);
    // The links own the bytes, and a channel that has been left is not asked for its call.
    channel_->leave_started({std::shared_ptr<void>(), &call_});
    context_->start_forwarding();
    meter_.on_started();
  });
}

bool PlannedExchange::test() {
  if (channel_->has_failed() || !channel_->is_open()) return true;
  context_->post_ready_device_messages();
  bool is_ready = false;
  guarded(call_.call().site, [&] { is_ready = meter_.test_started(); });
  return is_ready;
}

void PlannedExchange::wait(Finish finish) {
  context_->post_device_messages();
  guarded(call_.call().site, [&] {
    meter_.on_wait();
    channel_->await_started();
    meter_.on_barrier();
    channel_->collect();
    finish(channel_->among_neighbours()->links(), meter_.counter());
    meter_.on_leave(call_.call().site, call_.call().operation.name, {}, true);
  });
}

void PlannedExchange::drop(bool is_unwinding) noexcept {
  if (channel_->has_failed() || !channel_->is_open()) return;
  channel_->set_superstep(parent_->superstep());
  if (is_unwinding) {
    call_.set_unwound();
    // The memory that the messages were to land in may be freed next.
    channel_->among_neighbours()->links().cancel();
  } else {
    context_->fail_from(*channel_, call_.error_of_dropping(*channel_), nullptr);
  }
}

void PlannedExchange::send(const Call& call, Post post) {
  require_idle(call);
  guarded(call.site, [&] { begin(call, post); });
  call_.set_split(false);
}

const Links& PlannedExchange::receive(Post expect) {
  guarded(call_.call().site, [&] {
    expect(channel_->among_neighbours()->links());
    channel_->await_barrier();
    channel_->collect();
  });
  return channel_->among_neighbours()->links();
}

}  // namespace bsp::detail
