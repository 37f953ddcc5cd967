#pragma once

#include <vector>

#include "transport/mpi/wrappers/mpi_requests.hpp"
#include "transport/shm/shared_heap.hpp"

namespace bsp::detail {

/// Implements `Transport::rendezvous` over MPI.
///
/// A message to another node is a plain MPI message. Within a node the receiver first sends the
/// location of its buffer. If that is in the receiver's SharedHeap, the sender maps it, copies the
/// data and sends an acknowledgement. This avoids the system call and the page pinning with which
/// MPI reads another process's memory. If the buffer is elsewhere or cannot be mapped, the data
/// goes by MPI.
class RendezvousTransfer {
 public:
  RendezvousTransfer(const Communicator& communicator, std::size_t message_limit_bytes,
                     SharedHeap* heap)
      : heap_(heap),
        requests_(communicator, message_limit_bytes),
        awaited_places_(communicator, message_limit_bytes),
        awaited_receipts_(communicator, message_limit_bytes) {}

  /// Messages between two ranks match in the order in which each adds them. Both must agree on
  /// `is_local`.
  void add(const Segment& segment, bool is_local);
  void add(const RecvSegment& destination, bool is_local);
  void run(FunctionRef<void()> meanwhile);

 private:
  template <class Message>
  struct Handshake {
    Message message;
    SharedHeap::Location place{};
    bool is_copied = false;
  };

  void send_within_node();

  SharedHeap* heap_;
  std::vector<Handshake<Segment>> outgoing_;
  std::vector<Handshake<RecvSegment>> incoming_;
  MpiRequests requests_;
  MpiRequests awaited_places_;
  MpiRequests awaited_receipts_;
};

}  // namespace bsp::detail
