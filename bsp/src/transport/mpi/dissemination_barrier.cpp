#include "transport/mpi/dissemination_barrier.hpp"

#include <bit>

namespace bsp::detail {
namespace {

/// A shorter message fits in one packet, which other traffic hardly delays.
constexpr std::size_t least_confirmed_bytes = 1024;

struct RoundHeader {
  std::uint64_t envelope_bytes;
  std::uint64_t share_bytes;
  Control control;
};

}  // namespace

DisseminationBarrier::DisseminationBarrier(const Communicator& communicator, const NodeMap& nodes,
                                           const Limits& limits)
    : nodes_(nodes),
      rank_count_(communicator.size()),
      first_bytes_(std::clamp(limits.round_bytes, sizeof(RoundHeader), limits.message_bytes)),
      sends_(communicator, limits.message_bytes),
      receives_(communicator, limits.message_bytes),
      sent_(std::bit_width(static_cast<unsigned>(nodes.node_count() - 1))) {}

void DisseminationBarrier::reset(const Control& control, Combiner combiner) {
  control_ = control;
  combiner_ = combiner;
  envelopes_.clear();
  shares_.clear();
  round_ = 0;
}

void DisseminationBarrier::add(Bytes envelopes, Bytes packed_shares) {
  envelopes_.append(envelopes);
  shares_.append(packed_shares);
}

void DisseminationBarrier::start() {
  tidy_shares();
  if (round_ < sent_.size()) begin_round();
}

bool DisseminationBarrier::advance(Wait wait) {
  while (round_ < sent_.size()) {
    if (!end_round(wait)) return false;
    ++round_;
    start();
  }
  return sends_.complete(wait);
}

void DisseminationBarrier::trim() {
  trim_all({&envelopes_, &shares_, &received_, &spare_});
  for (Buffer& message : sent_) trim_all({&message});
  folder_.trim();
}

int DisseminationBarrier::leader_at(int offset) const {
  return nodes_.leader_of((nodes_.own_node() + offset + nodes_.node_count()) % nodes_.node_count());
}

void DisseminationBarrier::begin_round() {
  const int stride = 1 << round_;
  Buffer& message = sent_[round_];
  message.clear();
  message.resize(sizeof(RoundHeader));
  spare_.clear();
  for_each_envelope(envelopes_.bytes(), [&](const Envelope& envelope) {
    int distance = nodes_.node_of(envelope.header.target) - nodes_.own_node();
    if (distance < 0) distance += nodes_.node_count();
    ((distance & stride) != 0 ? message : spare_).append(envelope.whole);
  });
  envelopes_.swap(spare_);
  store(message.data(),
        RoundHeader{message.size() - sizeof(RoundHeader), shares_.size(), control_});
  message.append(shares_.bytes());

  const std::size_t first = std::min(message.size(), first_bytes_);
  // A node that left before this message was taken would make it share the link with the next
  // superstep's data, and so would each node that passes it on. The later rounds hide the receipt.
  const bool needs_receipt = first >= least_confirmed_bytes && round_ + 1 < sent_.size();
  sends_.send(message.bytes().first(first), leader_at(stride), Tag::round,
              needs_receipt ? MpiRequests::SendMode::synchronous : MpiRequests::SendMode::standard);
  sends_.send(message.bytes().subspan(first), leader_at(stride), Tag::round_rest);
  received_.clear();
  received_.resize(first_bytes_);
  receives_.receive(received_.bytes(), leader_at(-stride), Tag::round);
  awaits_rest_ = false;
}

bool DisseminationBarrier::end_round(Wait wait) {
  if (!receives_.complete(wait)) return false;
  const auto header = load<RoundHeader>(received_.data());
  const std::size_t size_bytes = sizeof header + header.envelope_bytes + header.share_bytes;
  if (size_bytes > first_bytes_ && !awaits_rest_) {
    awaits_rest_ = true;
    received_.resize(size_bytes);
    receives_.receive(received_.bytes().subspan(first_bytes_), leader_at(-(1 << round_)),
                      Tag::round_rest);
    if (!receives_.complete(wait)) return false;
  }
  control_.merge(header.control);
  const Bytes body = received_.bytes().subspan(sizeof header);
  add(body.first(header.envelope_bytes), body.subspan(header.envelope_bytes, header.share_bytes));
  return true;
}

void DisseminationBarrier::tidy_shares() {
  share_views_.clear();
  unpack_shares(shares_.bytes(), share_views_);
  if (share_views_.size() < 2) return;
  keep_largest_subtrees(share_views_);

  const auto tidy = folder_.try_to_fold(share_views_, rank_count_, control_, combiner_);
  spare_.clear();
  for (const Share& share : tidy) push_share(spare_, share);
  shares_.swap(spare_);
}

}  // namespace bsp::detail
