#pragma once

#include <vector>

#include "transport/mpi/fabric.hpp"
#include "transport/mpi/node_map.hpp"
#include "transport/mpi/notices.hpp"
#include "transport/mpi/requests.hpp"

namespace bsp::detail {

/// Takes messages straight to ranks on other nodes, and writes the notices that tell of them.
class Courier {
 public:
  Courier(const Communicator& communicator, const NodeMap& nodes, const Limits& limits)
      : rank_(communicator.rank()),
        nodes_(nodes),
        limits_(limits),
        requests_(communicator, limits.buffered_message_bytes()) {}

  /// Starts to send `pieces`, and appends their notices.
  void send(std::span<const Piece> pieces, Buffer& notices);
  /// Starts to receive what `notices` announce, and appends the messages in order of source.
  void receive(Bytes notices, Inbound& inbound);
  bool complete(Wait wait) { return requests_.complete(wait); }
  void trim() { trim_all({&packed_, &received_}); }

 private:
  /// MPI sends a long message only once its receive is posted, which is after the rounds. Begun
  /// before them, its first part would only delay them.
  [[nodiscard]] Tag tag_for(std::size_t size_bytes) const {
    return size_bytes > 2 * limits_.in_place_bytes ? Tag::long_payload : Tag::payload;
  }
  void send_fragments(int target, std::span<const Piece> pieces, Buffer& notices);

  int rank_;
  const NodeMap& nodes_;
  Limits limits_;
  Requests requests_;
  Buffer packed_;
  std::vector<Piece> held_back_;
  Buffer received_;
  std::vector<Notice> announced_;
};

}  // namespace bsp::detail
