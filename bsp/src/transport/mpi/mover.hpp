#pragma once

#include <vector>

#include "transport/mpi/requests.hpp"
#include "transport/shared_heap.hpp"

namespace bsp::detail {

/// Carries out `Transport::move`.
///
/// To a rank on another node a message goes by MPI. A neighbour first says where it is to land. If
/// that is in the neighbour's heap, the sender copies it there and acknowledges, which spares the
/// system call and the pinning of pages with which MPI reads another process's memory.
class Mover {
 public:
  Mover(const Communicator& communicator, std::size_t message_limit_bytes, SharedHeap* heap)
      : heap_(heap),
        requests_(communicator, message_limit_bytes),
        awaited_places_(communicator, message_limit_bytes),
        awaited_receipts_(communicator, message_limit_bytes) {}

  /// Messages between two ranks match in the order in which each adds them. Both must agree on
  /// `is_neighbour`.
  void add(const Piece& piece, bool is_neighbour);
  void add(const Landing& landing, bool is_neighbour);
  void run(FunctionRef<void()> meanwhile);

 private:
  template <class Message>
  struct Handshake {
    Message message;
    SharedHeap::Whereto place{};
    bool is_copied = false;
  };

  void send_to_neighbours();

  SharedHeap* heap_;
  std::vector<Handshake<Piece>> outgoing_;
  std::vector<Handshake<Landing>> incoming_;
  Requests requests_;
  Requests awaited_places_;
  Requests awaited_receipts_;
};

}  // namespace bsp::detail
