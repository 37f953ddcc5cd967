#pragma once

#include <optional>
#include <vector>

#include "transport/mpi/wrappers/communicator.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// The MPI requests of one round on Links. Unlike in MpiRequests, each message is one MPI message
/// whatever its length, so that a probe tells the length, and an empty one is sent too.
class LinkRequests {
 public:
  /// A message above `message_limit_bytes` is sent as one element of a derived type.
  LinkRequests(MPI_Comm communicator, std::size_t message_limit_bytes)
      : communicator_(communicator), message_limit_bytes_(message_limit_bytes) {}

  void send(Bytes bytes, int rank, int tag);
  /// With `is_lent`, `room` is the caller's memory, which `cancel` must give back.
  void receive(MutableBytes room, int rank, int tag, bool is_lent);
  /// The length of the message with that tag, if one has come. With `blocks`, waits for it.
  [[nodiscard]] std::optional<std::size_t> probe(int rank, int tag, bool blocks) const;

  [[nodiscard]] bool empty() const { return requests_.empty(); }
  /// True once all are complete. With `blocks`, waits for that.
  bool complete(bool blocks);
  [[nodiscard]] bool awaits(int rank) const;
  /// The rank whose message was shorter than its room, if any.
  [[nodiscard]] std::optional<int> short_sender() const { return short_sender_; }

  /// Cancels the receives. One into lent memory that has begun is waited for.
  void cancel() noexcept;
  /// Lets go of the requests, whose buffers must then never be freed.
  void abandon() noexcept;

 private:
  struct Purpose {
    int rank;
    /// Empty for a send.
    std::optional<std::size_t> expected_bytes;
    bool is_lent;
  };

  MPI_Comm communicator_;
  std::size_t message_limit_bytes_;
  std::vector<MPI_Request> requests_;
  std::vector<Purpose> purposes_;
  std::vector<MPI_Status> statuses_;
  std::optional<int> short_sender_;
};

}  // namespace bsp::detail
