#pragma once

#include <vector>

#include "transport/mpi/envelopes.hpp"
#include "transport/mpi/mpi_transport.hpp"
#include "transport/mpi/wrappers/mpi_requests.hpp"
#include "transport/mpi/wrappers/node_map.hpp"

namespace bsp::detail {

/// Sends and receives the messages between ranks on different nodes, and writes the envelopes that
/// announce them. A short message is enclosed in its envelope. A longer one goes directly to its
/// target in one or more fragments, and the target posts the receives once the barrier has
/// delivered the envelopes.
class PayloadExchange {
 public:
  PayloadExchange(const Communicator& communicator, const NodeMap& nodes, const Limits& limits)
      : rank_(communicator.rank()),
        nodes_(nodes),
        limits_(limits),
        requests_(communicator, limits.buffered_message_bytes()) {}

  /// Starts to send `segments`, and appends their envelopes to `envelopes`.
  void send(std::span<const Segment> segments, Buffer& envelopes);
  /// Called after the barrier. Starts the sends that were held back and the receives that
  /// `envelopes` announce, and appends the messages to `inbound` in order of source.
  void receive(Bytes envelopes, Inbound& inbound);
  bool complete(Wait wait) { return requests_.complete(wait); }
  void trim() { trim_all({&packed_, &received_}); }

 private:
  /// Fragments tagged `long_payload` are held back until after the barrier. MPI's rendezvous
  /// protocol transfers them only once the receive is posted, so an earlier send would only delay
  /// the barrier with its eager part.
  [[nodiscard]] Tag tag_for(std::size_t size_bytes) const {
    return size_bytes > 2 * limits_.in_place_bytes ? Tag::long_payload : Tag::payload;
  }
  void send_fragments(int target, std::span<const Segment> segments, Buffer& envelopes);

  int rank_;
  const NodeMap& nodes_;
  Limits limits_;
  MpiRequests requests_;
  Buffer packed_;
  std::vector<Segment> held_back_;
  Buffer received_;
  std::vector<Envelope> announced_;
};

}  // namespace bsp::detail
