#pragma once

#include <vector>

#include "transport/mpi/wrappers/communicator.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// The MPI tags of the transports. Messages between two ranks with the same tag match in order, so
/// a tag need not include a superstep number.
enum class Tag : std::uint8_t {
  round,
  round_rest,
  payload,
  long_payload,
  share,
  direct,
  location,
  ack,
  direct_fallback,
  root_length,
  root_payload,
  greeting,
  departure,
  never_sent
};

/// A set of pending non-blocking sends and receives. Data longer than the message limit is split
/// into several MPI messages, so both sides must use the same limit.
class MpiRequests {
 public:
  /// `discard` requires a message limit no higher than this.
  static constexpr std::size_t most_discarded_bytes = std::size_t{4} << 20;

  MpiRequests(const Communicator& communicator, std::size_t message_limit_bytes)
      : communicator_(communicator.handle()), message_limit_bytes_(message_limit_bytes) {}

  /// A synchronous send completes only once the receiver has begun to take it.
  enum class SendMode : std::uint8_t { standard, synchronous };

  void send(Bytes bytes, int rank, Tag tag, SendMode mode = SendMode::standard);
  /// Sends `segments` without packing them. They are received as one contiguous message.
  void send(std::span<const Segment> segments, int rank, Tag tag);
  void receive(MutableBytes into, int rank, Tag tag);
  /// Receives a message, blocking, and discards it. This lets a rank that is out of memory complete
  /// the sender's request.
  void discard(std::size_t size_bytes, int rank, Tag tag);
  [[nodiscard]] bool empty() const { return pending_.empty(); }
  /// Returns true once all requests are complete.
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
