#include "runtime/engine.hpp"

#include <fmt/format.h>

#include <bsp/core/error.hpp>

#include "runtime/array_access.hpp"
#include "runtime/wording.hpp"

namespace bsp::detail {
namespace {

constexpr std::uint32_t has_gets_flag = Control::mismatch << 1;
constexpr std::uint32_t wants_flush_flag = Control::mismatch << 2;

Signature signature_of(const Call& call) {
  Signature signature = call.operation.signature;
  if (call.type != nullptr) signature.add(call.type->signature);
  if (call.size_bytes) signature.add(*call.size_bytes);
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
  return fmt::format("{} ({})", text, site_text(call.site));
}

}  // namespace

Engine::Engine(std::unique_ptr<Transport> transport, std::shared_ptr<Recorder> recorder)
    : rank_(transport->rank()),
      size_(transport->size()),
      channel_(std::move(transport)),
      outbox_(rank_),
      inbox_(rank_, registry_),
      recorder_(std::move(recorder)),
      flow_(rank_, size_) {}

void Engine::sync(const Site& site) {
  superstep({"sync", site}, {}, nullptr);
}

void Engine::collective(const Call& call, const Contribution& contribution, Finish finish) {
  superstep(call, contribution, &finish);
}

void Engine::end_block(const Site& site) {
  outbox_.drop_dangling(registry_);
  std::erase_if(futures_, [&](const auto& future) {
    return registry_.find(future->container_id)->is_retired();
  });
  is_ending_block_ = true;
  superstep({"the end of the block", site}, {}, nullptr);
  is_ending_block_ = false;

  // A rank finds a bad request only after the barrier, so it takes one more to hear of it.
  if (recorder_) {
    recorder_->flush(channel_);
  } else {
    channel_.exchange("the return from the block", step_, {});
  }
}

void Engine::superstep(const Call& call, const Contribution& contribution, const Finish* finish) {
  require_usable();
  try {
    run_superstep(call, contribution, finish);
  } catch (const RequestFault& cause) {
    fail(std::make_exception_ptr(
        UsageError(fault_text(cause.source_rank(), step_, &call.site, cause.what()))));
    channel_.rethrow();
  } catch (...) {
    fail(std::current_exception(), &call.site);
    throw;
  }
}

void Engine::run_superstep(const Call& call, const Contribution& contribution,
                           const Finish* finish) {
  Stamps stamps{.entered = stamp()};
  if (!futures_.empty() && !is_ending_block_) require_futures_alive(call.site);

  const bool sends = !outbox_.empty() || !contribution.pieces.empty();
  const auto pieces = sends ? outbox_.seal(contribution.pieces) : std::span<const Piece>();
  const std::uint32_t call_signature = signature_of(call).value();
  const Control own{
      .signature = call_signature ^ registry_.signature().value(),
      .flags = (sends && outbox_.reads_remotely() ? has_gets_flag : 0) |
               (recorder_ && recorder_->is_due(stamps.entered) ? wants_flush_flag : 0)};
  Transport& transport = channel_.transport();
  transport.post({own, pieces, contribution.share, contribution.combiner});
  stamps.posted = pieces.empty() && contribution.share.empty() ? stamps.entered : stamp();

  transport.meet(Wait::block);
  stamps.met = stamp();
  const Inbound& inbound = channel_.collect(step_, [&](Whereabouts& whereabouts) {
    whereabouts = {own.signature, call_signature, describe(call), registry_.describe_new()};
  });
  const std::uint32_t flags = inbound.control.flags;

  const bool has_replies = (flags & has_gets_flag) != 0;
  const bool has_requests = has_replies || !inbound.messages.empty() || !outbox_.empty();
  if (has_requests) {
    inbox_.open(inbound, outbox_, is_ending_block_);
    deliver(has_replies);
  }
  if (finish != nullptr) (*finish)(has_requests ? inbox_.delivery() : Delivery{inbound.shares, {}});
  registry_.end_superstep();
  ++step_;

  if (!recorder_) return;
  stamps.left = has_requests || finish != nullptr ? now() : stamps.met;
  recorder_->record(call.site, finish == nullptr ? "" : call.operation.name, flow_, stamps);
  if ((flags & wants_flush_flag) != 0) recorder_->flush(channel_);
}

void Engine::deliver(bool has_replies) {
  if (recorder_) outbox_.count(flow_);

  // A get must see the value from before this superstep's puts.
  if (has_replies || inbox_.has_reads()) settle_gets(has_replies);
  inbox_.apply(flow());
  outbox_.clear();
}

void Engine::settle_gets(bool has_replies) {
  std::span<const Piece> replies = inbox_.serve(flow());
  if (has_replies) {
    inbox_.hold();
    replies = channel_.exchange("the replies to gets", step_, {.pieces = replies}).messages;
  }
  inbox_.land(replies, outbox_);
  for (const auto& future : futures_) future->is_ready = true;
  futures_.clear();
}

void Engine::expect(std::shared_ptr<FutureState> state) {
  state->rank = rank_;
  state->superstep = step_;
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

void Engine::require_usable() {
  if (channel_.has_failed()) [[unlikely]] {
    if (channel_.is_open()) channel_.announce();
    channel_.rethrow();
  }
  if (!channel_.is_open()) [[unlikely]]
    throw_usage("this World's Context has been closed");
}

void Engine::fail(const std::exception_ptr& exception, const Site* site) {
  const std::string message = message_of(exception);
  channel_.fail(exception, is_own_message(message) ? message : fault(message, site));
}

std::string Engine::fault(std::string_view cause, const Site* site) const {
  return fault_text(rank_, step_, site, cause);
}

void Engine::throw_usage(std::string_view cause, const Site* site) const {
  throw UsageError(fault(cause, site));
}

std::unique_ptr<Transport> Engine::close() noexcept {
  outbox_.clear();
  futures_.clear();
  registry_.disown_all();
  recorder_.reset();
  auto transport = channel_.release();
  return channel_.owes_announcement() ? nullptr : std::move(transport);
}

}  // namespace bsp::detail
