#include "transport/fibers/fiber_transport.hpp"

#include <tuple>

#include "core/cpu_hints.hpp"
#include "core/memory/memory_scope.hpp"

namespace bsp::detail {
namespace {

struct SplitKey {
  int colour;
  int key;
  int rank;
};

/// Creates a SharedExchange for each colour, and tells each rank its new exchange and rank through
/// its slot in `shared`. `shares` holds every rank's SplitKey.
void assign_groups(SharedExchange& shared, std::span<const Share> shares) {
  std::vector<SplitKey> split_keys;
  split_keys.reserve(shares.size());
  for (const Share& share : shares) split_keys.push_back(load<SplitKey>(share.bytes.data()));
  std::ranges::sort(split_keys, {}, [](const SplitKey& split_key) {
    return std::tuple(split_key.colour, split_key.key, split_key.rank);
  });
  for (std::span<const SplitKey> rest = split_keys; !rest.empty();) {
    const std::span group = std::ranges::equal_range(rest, rest[0].colour, {}, &SplitKey::colour);
    rest = rest.subspan(group.size());
    if (group[0].colour < 0) continue;
    const auto members = std::make_shared<std::vector<int>>();
    for (const SplitKey& split_key : group)
      members->push_back(shared.members ? (*shared.members)[split_key.rank] : split_key.rank);
    const auto next = std::make_shared<SharedExchange>(static_cast<int>(group.size()), members);
    for (int place = 0; place < std::ssize(group); ++place) {
      shared.slots[group[place].rank].next_shared = next;
      shared.slots[group[place].rank].next_rank = place;
    }
  }
}

/// Here a rank reads its messages where the senders posted them. A process would hold a copy of
/// what it sends and of what it receives. Collectives charge for their shares themselves.
void charge_for_exchange(std::size_t posted_bytes, const Inbound& inbound) {
  RankMemory* const rank = running_rank_memory();
  if (rank == nullptr) return;
  const std::size_t bytes = posted_bytes + total_bytes(inbound.messages);
  rank->runtime.add_briefly(static_cast<std::int64_t>(bytes));
}

}  // namespace

void FiberTransport::start_exchange(const Outbound& outbound) {
  const UncountedMemory uncounted;
  scheduler_.note_exchange(fiber_);
  if (payer_of_thread != nullptr) [[unlikely]]
    posted_bytes_ = total_bytes(outbound.segments) + outbound.share.size();
  slot().postings.write(++sequence_, outbound);
  if (is_routed()) {
    if (shared_->posted_count.fetch_add(1, std::memory_order_acq_rel) == size() - 1)
      shared_->route(sequence_, outbound.combiner);
    return;
  }
  slot().postings.prepare(sequence_ + 1);
  Inbound& inbound = writable_inbound();
  inbound.control = outbound.control;
  inbound.messages.clear();
  shares_.clear();
  own_share_.clear();
  own_share_.append(outbound.share);
  next_writer_ = 0;
  pause_in_spin();
}

bool FiberTransport::barrier(Wait wait) {
  {
    const UncountedMemory uncounted;
    if (!(is_routed() ? await_routing(wait) : read_postings(wait))) return false;
  }
  if (payer_of_thread != nullptr) [[unlikely]]
    charge_for_exchange(posted_bytes_, inbound());
  return true;
}

void FiberTransport::idle() {
  const UncountedMemory uncounted;
  scheduler_.wait_for_watched(fiber_);
}

void FiberTransport::yield() {
  const UncountedMemory uncounted;
  scheduler_.yield(fiber_);
}

bool FiberTransport::await_routing(Wait wait) {
  if (!await(shared_->routed, sequence_, wait)) return false;
  Inbound& inbound = writable_inbound();
  inbound.control = shared_->control;
  inbound.messages.clear();
  if (shared_->has_messages) inbound.messages.swap(slot().messages);
  inbound.shares = shared_->shares;
  return true;
}

bool FiberTransport::read_postings(Wait wait) {
  Inbound& inbound = writable_inbound();
  for (; next_writer_ < size(); ++next_writer_) {
    if (next_writer_ == rank()) {
      if (!own_share_.empty()) shares_.push_back({rank(), 1, own_share_.bytes()});
      continue;
    }
    const Postings& postings = shared_->slots[next_writer_].postings;
    if (!await(postings.signal(sequence_), sequence_, wait)) return false;
    inbound.control.merge(postings.control(sequence_));
    postings.read(sequence_, [&](int reader, Bytes bytes) {
      if (reader == rank()) inbound.messages.push_back({next_writer_, bytes});
      if (reader == Postings::everyone) shares_.push_back({next_writer_, 1, bytes});
    });
  }
  inbound.shares = shares_;
  return true;
}

bool FiberTransport::await(const Signal& signal, std::uint32_t value, Wait wait) const {
  for (;;) {
    const std::uint32_t seen = signal.load(std::memory_order_acquire);
    if (seen == value) return true;
    if (wait == Wait::poll) {
      scheduler_.watch(fiber_, {shared_, &signal}, seen);
      return false;
    }
    scheduler_.wait(fiber_, signal, seen);
  }
}

void FiberTransport::rendezvous(std::span<const Segment> segments,
                                std::span<const RecvSegment> destinations,
                                FunctionRef<void()> meanwhile) {
  Signal& taken_count = slot().taken_count;
  std::uint32_t all_taken = taken_count.load(std::memory_order_relaxed);
  for (const auto& [target, bytes] : segments) {
    if (bytes.empty()) continue;
    const UncountedMemory uncounted;
    SharedExchange::RankSlot& its_slot = shared_->slots[target];
    const std::scoped_lock lock(its_slot.offers_mutex);
    its_slot.offers_by_source.emplace(rank(), SharedExchange::Offer{bytes, &taken_count});
    its_slot.offer_count.fetch_add(1, std::memory_order_release);
    ++all_taken;
  }
  meanwhile();
  const UncountedMemory uncounted;
  for (const RecvSegment& destination : destinations) {
    if (!destination.bytes.empty()) take(destination);
  }
  await(taken_count, all_taken, Wait::block);
}

void FiberTransport::take(const RecvSegment& destination) const {
  auto& offers = slot().offers_by_source;
  for (;;) {
    std::unique_lock lock(slot().offers_mutex);
    const auto first = offers.lower_bound(destination.rank);
    if (first != offers.end() && first->first == destination.rank) {
      const SharedExchange::Offer offer = offers.extract(first).mapped();
      lock.unlock();
      copy_bytes(destination.bytes.data(), offer.bytes);
      offer.taken_count->fetch_add(1, std::memory_order_release);
      return;
    }
    const std::uint32_t seen = slot().offer_count.load(std::memory_order_relaxed);
    lock.unlock();
    scheduler_.wait(fiber_, slot().offer_count, seen);
  }
}

std::unique_ptr<Links> FiberTransport::open_links(std::vector<int> partners) {
  const UncountedMemory uncounted;
  return std::make_unique<FiberLinks>(scheduler_, fiber_, rank(), std::move(partners),
                                      shared_->links, exchange_count().count);
}

std::unique_ptr<Transport> FiberTransport::split(int colour, int key) {
  const UncountedMemory uncounted;
  const SplitKey own{colour, key, rank()};
  const std::span<const Share> split_keys = exchange({.share = bytes_of(own)}).shares;
  if (rank() == 0) assign_groups(*shared_, split_keys);
  exchange({});
  if (colour < 0) return nullptr;
  return std::make_unique<FiberTransport>(scheduler_, fiber_, std::move(slot().next_shared),
                                          slot().next_rank);
}

}  // namespace bsp::detail
