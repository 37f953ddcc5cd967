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
  greeting,
  departure,
  never_sent
};

/// Sends and receives of any length that are under way.
class Requests {
 public:
  /// The message limit up to which `discard` works.
  static constexpr std::size_t most_discarded_bytes = std::size_t{4} << 20;

  Requests(const Communicator& communicator, std::size_t message_limit_bytes)
      : communicator_(communicator.handle()), message_limit_bytes_(message_limit_bytes) {}

  void send(Bytes bytes, int rank, Tag tag);
  /// Sends `pieces` from where they lie, to be received as if they were one.
  void send(std::span<const Piece> pieces, int rank, Tag tag);
  void receive(MutableBytes into, int rank, Tag tag);
  /// Waits for bytes and drops them, so that a rank without the memory still releases their sender.
  void discard(std::size_t size_bytes, int rank, Tag tag);
  [[nodiscard]] bool empty() const { return pending_.empty(); }
  /// True once all are done.
  bool complete(Wait wait) { return pending_.empty() || complete_pending(wait); }

 private:
  bool complete_pending(Wait wait);
  [[nodiscard]] bool test();
  [[nodiscard]] bool test_for_a_while();

  MPI_Comm communicator_;
  std::size_t message_limit_bytes_;
  std::vector<MPI_Request> pending_;
};

}  // namespace bsp::detail
