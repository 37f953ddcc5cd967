#include "transport/fibers/fiber_links.hpp"

#include "core/memory/memory_scope.hpp"

namespace bsp::detail {

std::shared_ptr<FiberLink> FiberLinkTable::meet(std::uint64_t serial, int rank, int partner) {
  const std::tuple key(serial, std::min(rank, partner), std::max(rank, partner));
  const std::scoped_lock lock(mutex_);
  if (auto entry = half_open_.extract(key)) return std::move(entry.mapped());
  return half_open_[key] = std::make_shared<FiberLink>();
}

FiberLinks::FiberLinks(FiberScheduler& scheduler, int fiber, int rank, std::vector<int> partners,
                       FiberLinkTable& table, std::uint64_t serial)
    : Links(std::move(partners)), scheduler_(scheduler), fiber_(fiber) {
  for (const int partner : Links::partners()) {
    const std::shared_ptr<FiberLink> link = table.meet(serial, rank, partner);
    peers_.push_back({link, &(*link)[rank < partner ? 0 : 1], &(*link)[rank < partner ? 1 : 0]});
  }
  next_place_ = peers_.size();
}

bool FiberLinks::Peer::matches() const {
  const std::uint32_t turn = expected_count % 2;
  return theirs->signatures[turn] == signature &&
         (size_bytes == any_size || theirs->messages[turn].size() == size_bytes);
}

void FiberLinks::expect(std::size_t place, std::uint32_t signature, std::size_t size_bytes,
                        std::byte* /*room*/) {
  Peer& peer = peers_[place];
  ++peer.expected_count;
  peer.signature = signature;
  peer.size_bytes = size_bytes;
  next_place_ = std::min(next_place_, place);
}

std::byte* FiberLinks::send_buffer(std::size_t place, std::size_t size_bytes) {
  // The limit is small because one process may hold thousands of ranks.
  constexpr std::size_t kept_bytes = std::size_t{16} << 10;
  constexpr std::uint32_t messages_between_trims = 32;
  const UncountedMemory uncounted;
  Peer& peer = peers_[place];
  const std::uint32_t turn = (peer.sent_count + 1) % 2;
  Buffer& buffer = peer.own->buffers[turn];
  buffer.clear();
  if (peer.sent_count % messages_between_trims < 2) buffer.trim(kept_bytes);
  buffer.resize(size_bytes);
  peer.own->messages[turn] = buffer.bytes();
  buffered_bytes_ += size_bytes;
  return buffer.data();
}

void FiberLinks::send(std::size_t place, std::uint32_t signature) {
  scheduler_.note_exchange(fiber_);
  Peer& peer = peers_[place];
  peer.own->signatures[++peer.sent_count % 2] = signature;
  peer.own->state.store(2 * peer.sent_count, std::memory_order_release);
}

bool FiberLinks::complete(Wait wait) {
  while (next_place_ < peers_.size()) {
    const UncountedMemory uncounted;
    const Peer& peer = peers_[next_place_];
    const Signal& signal = peer.theirs->state;
    const std::uint32_t state = signal.load(std::memory_order_acquire);
    if (peer.has_sent(state)) {
      if (!peer.matches()) return false;
      buffered_bytes_ += received(next_place_++).size();
    } else if (state % 2 != 0) {
      return false;
    } else if (wait == Wait::poll) {
      scheduler_.watch(fiber_, {peer.link, &signal}, state);
      return false;
    } else {
      scheduler_.wait(fiber_, signal, state);
    }
  }
  const auto bytes = static_cast<std::int64_t>(std::exchange(buffered_bytes_, 0));
  if (RankMemory* rank = payer_of_thread != nullptr ? running_rank_memory() : nullptr)
    rank->runtime.add_briefly(bytes);
  return true;
}

bool FiberLinks::awaits(std::size_t place) {
  return !peers_[place].has_sent(peers_[place].theirs->state.load(std::memory_order_acquire));
}

std::optional<LinkFault> FiberLinks::fault() {
  using enum LinkFault::Kind;
  for (std::size_t place = next_place_; place < peers_.size(); ++place) {
    const Peer& peer = peers_[place];
    const std::uint32_t state = peer.theirs->state.load(std::memory_order_acquire);
    if (peer.has_sent(state)) {
      if (!peer.matches()) return LinkFault{mismatch, partners()[place]};
    } else if (state % 2 != 0) {
      const std::string& cause = peer.theirs->failure;
      return LinkFault{cause.empty() ? closed : failed, partners()[place], cause};
    }
  }
  return std::nullopt;
}

void FiberLinks::close(std::string_view failure) noexcept {
  if (std::exchange(is_closed_, true)) return;
  const UncountedMemory uncounted;
  for (const Peer& peer : peers_) {
    peer.own->failure = failure;
    peer.own->state.store((2 * peer.sent_count) + 1, std::memory_order_release);
  }
}

void FiberLinks::idle() {
  const UncountedMemory uncounted;
  scheduler_.wait_for_watched(fiber_);
}

void FiberLinks::yield() {
  const UncountedMemory uncounted;
  scheduler_.yield(fiber_);
}

}  // namespace bsp::detail
