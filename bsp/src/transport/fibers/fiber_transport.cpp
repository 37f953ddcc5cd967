#include "transport/fibers/fiber_transport.hpp"

#include <tuple>

#include "core/processor.hpp"

namespace bsp::detail {
namespace {

struct Wish {
  int colour;
  int key;
  int rank;
};

void seat_by_colour(Meeting& meeting, std::span<const Share> shares) {
  std::vector<Wish> wishes;
  wishes.reserve(shares.size());
  for (const Share& share : shares) wishes.push_back(load<Wish>(share.bytes.data()));
  std::ranges::sort(wishes, {},
                    [](const Wish& wish) { return std::tuple(wish.colour, wish.key, wish.rank); });
  for (std::span<const Wish> rest = wishes; !rest.empty();) {
    const std::span group = std::ranges::equal_range(rest, rest[0].colour, {}, &Wish::colour);
    rest = rest.subspan(group.size());
    if (group[0].colour < 0) continue;
    const auto members = std::make_shared<std::vector<int>>();
    for (const Wish& wish : group)
      members->push_back(meeting.members ? (*meeting.members)[wish.rank] : wish.rank);
    const auto next = std::make_shared<Meeting>(static_cast<int>(group.size()), members);
    for (int place = 0; place < std::ssize(group); ++place) {
      meeting.seats[group[place].rank].next_meeting = next;
      meeting.seats[group[place].rank].next_rank = place;
    }
  }
}

}  // namespace

void FiberTransport::start_exchange(const Outbound& outbound) {
  crew_.note_exchange(fiber_);
  seat().postings.write(++sequence_, outbound);
  if (is_routed()) {
    if (meeting_->posted_count.fetch_add(1, std::memory_order_acq_rel) == size() - 1)
      meeting_->route(sequence_, outbound.combiner);
    return;
  }
  seat().postings.prepare(sequence_ + 1);
  Inbound& inbound = writable_inbound();
  inbound.control = outbound.control;
  inbound.messages.clear();
  shares_.clear();
  own_share_.clear();
  own_share_.append(outbound.share);
  next_writer_ = 0;
  pause_in_spin();
}

bool FiberTransport::meet(Wait wait) {
  if (!is_routed()) return read_postings(wait);
  if (!await(meeting_->routed, sequence_, wait)) return false;
  Inbound& inbound = writable_inbound();
  inbound.control = meeting_->control;
  inbound.messages.clear();
  if (meeting_->has_messages) inbound.messages.swap(seat().messages);
  inbound.shares = meeting_->shares;
  return true;
}

bool FiberTransport::read_postings(Wait wait) {
  Inbound& inbound = writable_inbound();
  for (; next_writer_ < size(); ++next_writer_) {
    if (next_writer_ == rank()) {
      if (!own_share_.empty()) shares_.push_back({rank(), 1, own_share_.bytes()});
      continue;
    }
    const Postings& postings = meeting_->seats[next_writer_].postings;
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
      crew_.watch(fiber_, {meeting_, &signal}, seen);
      return false;
    }
    crew_.wait(fiber_, signal, seen);
  }
}

void FiberTransport::move(std::span<const Piece> pieces, std::span<const Landing> landings,
                          FunctionRef<void()> meanwhile) {
  Signal& taken_count = seat().taken_count;
  std::uint32_t all_taken = taken_count.load(std::memory_order_relaxed);
  for (const auto& [target, bytes] : pieces) {
    if (bytes.empty()) continue;
    Meeting::Seat& its_seat = meeting_->seats[target];
    const std::scoped_lock lock(its_seat.offers_mutex);
    its_seat.offers_by_source.emplace(rank(), Meeting::Offer{bytes, &taken_count});
    its_seat.offer_count.fetch_add(1, std::memory_order_release);
    ++all_taken;
  }
  meanwhile();
  for (const Landing& landing : landings) {
    if (!landing.bytes.empty()) take(landing);
  }
  await(taken_count, all_taken, Wait::block);
}

void FiberTransport::take(const Landing& landing) const {
  auto& offers = seat().offers_by_source;
  for (;;) {
    std::unique_lock lock(seat().offers_mutex);
    const auto first = offers.lower_bound(landing.rank);
    if (first != offers.end() && first->first == landing.rank) {
      const Meeting::Offer offer = offers.extract(first).mapped();
      lock.unlock();
      copy_bytes(landing.bytes.data(), offer.bytes);
      offer.taken_count->fetch_add(1, std::memory_order_release);
      return;
    }
    const std::uint32_t seen = seat().offer_count.load(std::memory_order_relaxed);
    lock.unlock();
    crew_.wait(fiber_, seat().offer_count, seen);
  }
}

std::unique_ptr<Transport> FiberTransport::split(int colour, int key) {
  const Wish own{colour, key, rank()};
  const std::span<const Share> wishes = exchange({.share = bytes_of(own)}).shares;
  if (rank() == 0) seat_by_colour(*meeting_, wishes);
  exchange({});
  if (colour < 0) return nullptr;
  return std::make_unique<FiberTransport>(crew_, fiber_, std::move(seat().next_meeting),
                                          seat().next_rank);
}

}  // namespace bsp::detail
