#include "transport/neighbour_transport.hpp"

#include <stdexcept>

#include "core/buffer.hpp"
#include "core/system.hpp"

namespace bsp::detail {
namespace {

struct NeighbourHeader {
  std::uint32_t signature;
  std::uint32_t flags;
  std::uint64_t share_bytes;
};

/// Neighbours take different numbers of further exchanges. Each superstep's first one gets a
/// multiple of this as its count, so that their counts stay comparable.
constexpr std::uint64_t counts_in_superstep = 4;

[[noreturn]] void throw_needs_all_ranks() {
  throw std::logic_error("this needs a transport among all ranks");
}

}  // namespace

NeighbourTransport::NeighbourTransport(Transport& parent, std::vector<int> neighbours)
    : Transport(parent.rank(), parent.size()),
      links_(parent.open_links(std::move(neighbours))),
      node_count_(parent.node_count()),
      worker_count_(parent.worker_count()),
      shares_cores_(parent.shares_cores()),
      pair_flags_(links_->partners().size()) {
  const auto [parent_id, count] = parent.exchange_count();
  identify((parent_id + 1) * 0x9e37'79b9'7f4a'7c15 + (count * 0xc2b2'ae3d'27d4'eb4f),
           parent.members());
  for (const int neighbour : links_->partners()) job_neighbours_.push_back(job_rank(neighbour));
  std::ranges::sort(job_neighbours_);
}

std::vector<int> NeighbourTransport::awaited_job_ranks() const {
  std::vector<int> ranks;
  for (std::size_t place = 0; place < pair_flags_.size(); ++place) {
    if (links_->awaits(place)) ranks.push_back(job_rank(links_->partners()[place]));
  }
  return ranks;
}

void NeighbourTransport::start_exchange(const Outbound& outbound) {
  follows_flags_ = outbound.follows_flags;
  if (follows_flags_ == 0)
    set_exchange_count(round_up(exchange_count().count, counts_in_superstep));
  own_control_ = outbound.control;
  own_share_ = outbound.share;
  has_unread_messages_ = true;
  const NeighbourHeader header{own_control_.signature, own_control_.flags, own_share_.size()};
  std::span<const Segment> rest = outbound.segments;
  for (std::size_t place = 0; place < pair_flags_.size(); ++place) {
    if (!takes_part(place)) continue;
    const bool has_message = !rest.empty() && rest[0].rank == links_->partners()[place];
    const auto message = has_message ? first_message(rest) : rest.first(0);
    rest = rest.subspan(message.size());
    std::byte* end =
        links_->send_buffer(place, sizeof header + own_share_.size() + total_bytes(message));
    end = store(end, header);
    if (!own_share_.empty()) end = copy_bytes(end, own_share_);
    for (const Segment& segment : message) end = copy_short_bytes(end, segment.bytes);
    links_->send(place, 0);
    links_->expect(place, 0, Links::any_size, nullptr);
  }
}

bool NeighbourTransport::barrier(Wait wait) {
  if (!links_->complete(wait)) return false;
  if (has_unread_messages_) read_messages();
  return true;
}

void NeighbourTransport::read_messages() {
  has_unread_messages_ = false;
  Inbound& inbound = writable_inbound();
  inbound.control = own_control_;
  inbound.messages.clear();
  shares_.clear();
  if (!own_share_.empty()) shares_.push_back({rank(), 1, own_share_});
  for (std::size_t place = 0; place < pair_flags_.size(); ++place) {
    if (!takes_part(place)) continue;
    const int neighbour = links_->partners()[place];
    ByteReader reader(links_->received(place));
    const auto header = reader.read<NeighbourHeader>();
    Control pair = own_control_;
    pair.merge({.signature = header.signature, .flags = header.flags});
    inbound.control.flags |= pair.flags;
    if (follows_flags_ == 0) pair_flags_[place] = pair.flags;
    if (header.share_bytes > 0) shares_.push_back({neighbour, 1, reader.take(header.share_bytes)});
    if (!reader.done()) inbound.messages.push_back({neighbour, reader.rest()});
  }
  if (shares_.size() > 1) std::ranges::sort(shares_, {}, &Share::first_rank);
  inbound.shares = shares_;
}

void NeighbourTransport::rendezvous(std::span<const Segment> /*segments*/,
                                    std::span<const RecvSegment> /*destinations*/,
                                    FunctionRef<void()> /*meanwhile*/) {
  throw_needs_all_ranks();
}

std::unique_ptr<Transport> NeighbourTransport::split(int /*colour*/, int /*key*/) {
  throw_needs_all_ranks();
}

std::unique_ptr<Links> NeighbourTransport::open_links(std::vector<int> /*partners*/) {
  throw_needs_all_ranks();
}

}  // namespace bsp::detail
