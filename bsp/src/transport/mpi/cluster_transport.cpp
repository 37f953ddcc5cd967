#include "transport/mpi/cluster_transport.hpp"

#include <utility>

namespace bsp::detail {
namespace {

bool finish(Transport& transport, Wait wait) {
  if (!transport.meet(wait) || !transport.collect(wait)) return false;
  // Here the shares carry the notices, without which the exchange cannot go on.
  const Inbound& inbound = transport.inbound();
  if (inbound.is_incomplete &&
      std::ranges::any_of(inbound.shares, [](const Share& share) { return share.bytes.empty(); }))
    throw std::bad_alloc();
  return true;
}

}  // namespace

ClusterTransport::ClusterTransport(const Communicator& communicator, const Placement& placement,
                                   NodeMap nodes, Neighbours neighbours)
    : MpiTransport(communicator, placement),
      nodes_(std::move(nodes)),
      neighbours_(std::move(neighbours)),
      courier_(communicator, nodes_, placement.limits),
      rounds_(communicator, nodes_, placement.limits) {}

void ClusterTransport::start_exchange(const Outbound& outbound) {
  near_.clear();
  far_.clear();
  for (const Piece& piece : outbound.pieces) {
    if (shares_memory_with(piece.rank)) {
      near_.push_back({nodes_.place_of(piece.rank), piece.bytes});
    } else {
      far_.push_back(piece);
    }
  }

  report_.clear();
  report_.resize(sizeof(std::uint64_t));
  courier_.send(far_, report_);
  store<std::uint64_t>(report_.data(), report_.size() - sizeof(std::uint64_t));
  if (!outbound.share.empty()) push_share(report_, {rank(), 1, outbound.share});

  combiner_ = outbound.combiner;
  if (neighbours_.up) {
    neighbours_.up->post({.control = outbound.control, .pieces = near_, .share = report_.bytes()});
    stage_ = Stage::up;
  } else {
    rounds_.reset(outbound.control, combiner_);
    add_to_rounds(report_.bytes());
    rounds_.start();
    stage_ = Stage::across;
  }
}

bool ClusterTransport::meet(Wait wait) {
  if (stage_ == Stage::up && finish(*neighbours_.up, wait)) after_up();
  if (stage_ == Stage::across && rounds_.advance(wait)) after_across();
  if (stage_ == Stage::down && finish(*neighbours_.down, wait)) after_down();
  return stage_ == Stage::met;
}

void ClusterTransport::trim() {
  // A rank that is alone has no other reason to call MPI.
  if (size() == 1) keep_mpi_moving();
  courier_.trim();
  rounds_.trim();
  trim_all({&report_, &leader_notices_});
  if (neighbours_.up) neighbours_.up->trim();
  if (neighbours_.down) neighbours_.down->trim();
}

void ClusterTransport::add_to_rounds(Bytes report) {
  ByteReader reader(report);
  const Bytes notices = reader.take(reader.read<std::uint64_t>());
  rounds_.add(notices, reader.rest());
}

void ClusterTransport::after_up() {
  const Inbound& from_node = neighbours_.up->inbound();
  if (is_leader()) {
    rounds_.reset(from_node.control, combiner_);
    for (const Share& report : from_node.shares) add_to_rounds(report.bytes);
    rounds_.start();
    stage_ = Stage::across;
  } else {
    neighbours_.down->post({.control = from_node.control});
    stage_ = Stage::down;
  }
}

void ClusterTransport::after_across() {
  if (!neighbours_.down) {
    receive(rounds_.control(), rounds_.notices(), rounds_.packed_shares());
    return;
  }
  near_.clear();
  leader_notices_.clear();
  for_each_notice(rounds_.notices(), [&](const Notice& notice) {
    if (notice.header.target == rank()) {
      leader_notices_.append(notice.whole);
    } else {
      near_.push_back({nodes_.place_of(notice.header.target), notice.whole});
    }
  });
  std::ranges::sort(near_, {},
                    [](const Piece& piece) { return std::pair(piece.rank, piece.bytes.data()); });
  neighbours_.down->post(
      {.control = rounds_.control(), .pieces = near_, .share = rounds_.packed_shares()});
  stage_ = Stage::down;
}

void ClusterTransport::after_down() {
  const Inbound& from_leader = neighbours_.down->inbound();
  if (from_leader.is_incomplete) throw std::bad_alloc();
  const Bytes passed_down = from_leader.messages.empty() ? Bytes{} : from_leader.messages[0].bytes;
  receive(from_leader.control, is_leader() ? leader_notices_.bytes() : passed_down,
          from_leader.shares.empty() ? Bytes{} : from_leader.shares[0].bytes);

  writable_inbound().is_incomplete |= neighbours_.up->inbound().is_incomplete;
  std::vector<Piece>& messages = writable_inbound().messages;
  for (const Piece& message : neighbours_.up->inbound().messages) {
    messages.push_back({nodes_.neighbour(message.rank), message.bytes});
  }
  std::ranges::sort(messages, {}, &Piece::rank);
}

void ClusterTransport::receive(const Control& control, Bytes notices, Bytes packed_shares) {
  Inbound& inbound = writable_inbound();
  inbound.control = control;
  inbound.messages.clear();
  shares_.clear();
  courier_.receive(notices, inbound);
  unpack_shares(packed_shares, shares_);
  inbound.shares = shares_;
  stage_ = Stage::met;
}

}  // namespace bsp::detail
