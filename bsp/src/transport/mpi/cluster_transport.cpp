#include "transport/mpi/cluster_transport.hpp"

#include <utility>

#include "transport/mpi/links/link_ends.hpp"

namespace bsp::detail {
namespace {

bool finish(Transport& transport, Wait wait) {
  if (!transport.barrier(wait) || !transport.collect(wait)) return false;
  // In these exchanges the shares carry the envelopes, so the outer exchange cannot complete if a
  // share was dropped for lack of memory.
  const Inbound& inbound = transport.inbound();
  if (inbound.is_incomplete &&
      std::ranges::any_of(inbound.shares, [](const Share& share) { return share.bytes.empty(); }))
    throw std::bad_alloc();
  return true;
}

}  // namespace

ClusterTransport::ClusterTransport(const Communicator& communicator, const Placement& placement,
                                   NodeMap nodes, NodeTransports local)
    : MpiTransport(communicator, placement),
      nodes_(std::move(nodes)),
      local_(std::move(local)),
      payloads_(communicator, nodes_, placement.limits),
      barrier_(communicator, nodes_, placement.limits) {}

void ClusterTransport::start_exchange(const Outbound& outbound) {
  local_segments_.clear();
  remote_segments_.clear();
  for (const Segment& segment : outbound.segments) {
    if (shares_memory_with(segment.rank)) {
      local_segments_.push_back({nodes_.local_index_of(segment.rank), segment.bytes});
    } else {
      remote_segments_.push_back(segment);
    }
  }

  report_.clear();
  report_.resize(sizeof(std::uint64_t));
  payloads_.send(remote_segments_, report_);
  store<std::uint64_t>(report_.data(), report_.size() - sizeof(std::uint64_t));
  if (!outbound.share.empty()) push_share(report_, {rank(), 1, outbound.share});

  combiner_ = outbound.combiner;
  if (local_.up) {
    // The leader then need not read the ranks that have nothing for other nodes.
    const bool is_empty = report_.size() == sizeof(std::uint64_t);
    local_.up->post({.control = outbound.control,
                     .segments = local_segments_,
                     .share = is_empty ? Bytes() : report_.bytes(),
                     .is_share_for_rank_0 = true});
    stage_ = Stage::up;
  } else {
    barrier_.reset(outbound.control, combiner_);
    add_to_barrier(report_.bytes());
    barrier_.start();
    stage_ = Stage::across;
  }
}

bool ClusterTransport::barrier(Wait wait) {
  if (stage_ == Stage::up && finish(*local_.up, wait)) after_up();
  if (stage_ == Stage::across && barrier_.advance(wait)) after_across();
  if (stage_ == Stage::down && finish(*local_.down, wait)) after_down();
  return stage_ == Stage::past_barrier;
}

void ClusterTransport::trim() {
  // A single rank makes no other MPI calls, so the host's messages would make no progress.
  if (size() == 1) progress_mpi();
  free_closed_links();
  payloads_.trim();
  barrier_.trim();
  trim_all({&report_, &leader_envelopes_});
  if (local_.up) local_.up->trim();
  if (local_.down) local_.down->trim();
}

void ClusterTransport::add_to_barrier(Bytes report) {
  ByteReader reader(report);
  const Bytes envelopes = reader.take(reader.read<std::uint64_t>());
  barrier_.add(envelopes, reader.rest());
}

void ClusterTransport::after_up() {
  const Inbound& from_node = local_.up->inbound();
  if (is_leader()) {
    barrier_.reset(from_node.control, combiner_);
    for (const Share& report : from_node.shares) add_to_barrier(report.bytes);
    barrier_.start();
    stage_ = Stage::across;
  } else {
    local_.down->post({.control = from_node.control});
    stage_ = Stage::down;
  }
}

void ClusterTransport::after_across() {
  if (!local_.down) {
    receive(barrier_.control(), barrier_.envelopes(), barrier_.packed_shares());
    return;
  }
  local_segments_.clear();
  leader_envelopes_.clear();
  for_each_envelope(barrier_.envelopes(), [&](const Envelope& envelope) {
    if (envelope.header.target == rank()) {
      leader_envelopes_.append(envelope.whole);
    } else {
      local_segments_.push_back({nodes_.local_index_of(envelope.header.target), envelope.whole});
    }
  });
  std::ranges::sort(local_segments_, {}, [](const Segment& segment) {
    return std::pair(segment.rank, segment.bytes.data());
  });
  local_.down->post({.control = barrier_.control(),
                     .segments = local_segments_,
                     .share = barrier_.packed_shares()});
  stage_ = Stage::down;
}

void ClusterTransport::after_down() {
  const Inbound& from_leader = local_.down->inbound();
  if (from_leader.is_incomplete) throw std::bad_alloc();
  const Bytes passed_down = from_leader.messages.empty() ? Bytes{} : from_leader.messages[0].bytes;
  receive(from_leader.control, is_leader() ? leader_envelopes_.bytes() : passed_down,
          from_leader.shares.empty() ? Bytes{} : from_leader.shares[0].bytes);

  writable_inbound().is_incomplete |= local_.up->inbound().is_incomplete;
  std::vector<Segment>& messages = writable_inbound().messages;
  for (const Segment& message : local_.up->inbound().messages) {
    messages.push_back({nodes_.rank_at(message.rank), message.bytes});
  }
  std::ranges::sort(messages, {}, &Segment::rank);
}

void ClusterTransport::receive(const Control& control, Bytes envelopes, Bytes packed_shares) {
  Inbound& inbound = writable_inbound();
  inbound.control = control;
  inbound.messages.clear();
  shares_.clear();
  payloads_.receive(envelopes, inbound);
  unpack_shares(packed_shares, shares_);
  inbound.shares = shares_;
  stage_ = Stage::past_barrier;
}

}  // namespace bsp::detail
