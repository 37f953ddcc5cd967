#pragma once

#include <vector>

#include "transport/mpi/communicator.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// Messages of one tag between two ranks match in order, so no tag holds a superstep number.
enum class Tag : std::uint8_t {
  round,
  round_rest,
  payload,
  long_payload,
  share,
  direct,
  place,
  receipt,
  direct_after_all,
  letter_length,
  letter,
  never_sent
};

/// Sends and receives of any length that are under way.
class Requests {
 public:
  Requests(const Communicator& communicator, std::size_t message_limit_bytes)
      : communicator_(communicator.handle()), message_limit_bytes_(message_limit_bytes) {}

  void send(Bytes bytes, int rank, Tag tag);
  /// Sends `pieces` from where they lie, to be received as if they were one.
  void send(std::span<const Piece> pieces, int rank, Tag tag);
  void receive(MutableBytes into, int rank, Tag tag);
  [[nodiscard]] bool empty() const { return pending_.empty(); }
  /// True once all are done.
  bool complete(Wait wait) { return pending_.empty() || complete_pending(wait); }

 private:
  bool complete_pending(Wait wait);

  MPI_Comm communicator_;
  std::size_t message_limit_bytes_;
  std::vector<MPI_Request> pending_;
};

}  // namespace bsp::detail
