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
///
/// Sends begin with the next rank, so that the ranks do not all send to the same one first. If
/// there are many long ones, they follow the receives, and go a few at a time.
class PayloadExchange {
 public:
  PayloadExchange(const Communicator& communicator, const NodeMap& nodes, const Limits& limits)
      : rank_(communicator.rank()),
        nodes_(nodes),
        limits_(limits),
        requests_(communicator, limits.buffered_message_bytes()),
        long_sends_(communicator, limits.buffered_message_bytes()) {}

  /// Starts to send `segments`, and appends their envelopes to `envelopes`.
  void send(std::span<const Segment> segments, Buffer& envelopes);
  /// Called after the barrier. Starts the sends that were held back and the receives that
  /// `envelopes` announce, and appends the messages to `inbound` in order of source.
  void receive(Bytes envelopes, Inbound& inbound);
  bool complete(Wait wait);
  void trim() { trim_all({&packed_, &received_}); }

 private:
  /// Fragments tagged `long_payload` are held back until after the barrier. MPI's rendezvous
  /// protocol transfers them only once the receive is posted, so an earlier send would only delay
  /// the barrier with its eager part.
  [[nodiscard]] Tag tag_for(std::size_t size_bytes) const {
    return size_bytes > 2 * limits_.in_place_bytes ? Tag::long_payload : Tag::payload;
  }
  void send_fragments(int target, std::span<const Segment> segments, Buffer& envelopes);
  /// Starts up to so many of the sends that were held back.
  void release(std::size_t count);

  int rank_;
  const NodeMap& nodes_;
  Limits limits_;
  MpiRequests requests_;
  MpiRequests long_sends_;
  Buffer packed_;
  std::vector<Segment> held_back_;
  std::size_t released_count_ = 0;
  Buffer received_;
  std::vector<Envelope> announced_;
};

}  // namespace bsp::detail
