#include "runtime/requests/pending_requests.hpp"

#include <map>

#include <fmt/format.h>

#include <bsp/core/error.hpp>

#include "runtime/channel/error_text.hpp"

namespace bsp::detail {

RequestBatch::RequestBatch(Channel& channel, bool checks)
    : unbuffered_checker(checks ? std::make_unique<UnbufferedChecker>() : nullptr),
      outbox(channel.rank(), channel.transport().rendezvous_threshold_bytes()) {}

PendingRequests::PendingRequests(Channel& channel, bool checks)
    : channel_(channel), batch_(channel, checks) {}

void PendingRequests::set_aside(RequestBatch& aside) {
  batch_.outbox.detach_streams();
  aside.superstep = superstep() + 1;
  swap_batch(aside);
  registry_.start_sync();
}

void PendingRequests::add_future(std::shared_ptr<FutureState> state, const Container& container,
                                 int owner) {
  *state = {false, channel_.rank(), owner, superstep(), container.id, container.location};
  batch_.futures.push_back(std::move(state));
}

std::weak_ptr<const PendingRequests> PendingRequests::weak_reference() {
  if (!self_) self_.reset(this, [](const PendingRequests*) {});
  return self_;
}

void PendingRequests::prepare_block_end(const Site& site, DanglingRequests dangling) {
  if (dangling == DanglingRequests::are_mistakes) require_no_lost_gets(site);
  batch_.outbox.drop_dangling(registry_, dangling == DanglingRequests::are_mistakes);
  std::erase_if(batch_.futures, [&](const auto& future) {
    return registry_.find(future->container_id)->is_retired();
  });
  block_end_ = dangling;
}

void PendingRequests::complete_gets() {
  for (const auto& future : batch_.futures) future->is_ready = true;
  batch_.futures.clear();
  batch_.kept.clear();
}

void PendingRequests::trim() {
  registry_.trim();
  batch_.outbox.trim();
}

bool PendingRequests::has_visible_effects() const {
  return std::ranges::any_of(batch_.outbox.streams(), [&](const Stream* stream) {
    const Container& container = *registry_.find(stream->format().container_id);
    return stream->is_reading() || !container.is_retired() || container.has_left_callers_memory;
  });
}

void PendingRequests::discard() noexcept {
  batch_.outbox.clear();
  batch_.futures.clear();
  registry_.disown_all();
}

void PendingRequests::require_futures_alive(const Site& site) const {
  for (const auto& future : batch_.futures) {
    if (future.use_count() > 1) continue;
    channel_.throw_usage(
        fmt::format("the Future of a get from rank {}, of the container made at {}, was "
                    "destroyed before the sync",
                    future->owner_rank, source_line(future->container_location)),
        &site);
  }
}

void PendingRequests::require_no_lost_gets(const Site& site) const {
  // Dropping a get into a Future is harmless, since the Future throws when it is read. A get into
  // the program's own variable would silently leave the old value there.
  std::map<std::pair<std::uint64_t, int>, std::size_t> future_counts;
  for (const auto& future : batch_.futures)
    ++future_counts[{future->container_id, future->owner_rank}];
  for (Stream* stream : batch_.outbox.streams()) {
    const Container& array = *registry_.find(stream->format().container_id);
    if (!stream->is_reading() || !array.is_retired() ||
        stream->requests_so_far() <= future_counts[{array.id, stream->rank()}])
      continue;
    channel_.throw_usage(
        fmt::format("a get from rank {} would be lost, since the block has destroyed {} "
                    "before its last superstep ended; sync before the block returns",
                    stream->rank(), array.name()),
        &site);
  }
}

void PendingRequests::throw_if_any(const std::string& complaint, const Site& site) const {
  if (!complaint.empty()) channel_.throw_usage(complaint, &site);
}

void throw_usage(const Container& container, const std::string& cause) {
  if (container.requests == nullptr) throw UsageError(cause);
  container.requests->channel().throw_usage(cause);
}

}  // namespace bsp::detail
