#include "transport/mpi/requests.hpp"

namespace bsp::detail {

void Requests::send(Bytes bytes, int rank, Tag tag) {
  for (std::size_t at = 0; at < bytes.size(); at += message_limit_bytes_) {
    const auto count = static_cast<int>(std::min(bytes.size() - at, message_limit_bytes_));
    check_mpi(MPI_Isend(&bytes[at], count, MPI_BYTE, rank, static_cast<int>(tag), communicator_,
                        &pending_.emplace_back()),
              "MPI_Isend");
  }
}

void Requests::send(std::span<const Piece> pieces, int rank, Tag tag) {
  if (pieces.size() == 1) {
    send(pieces[0].bytes, rank, tag);
    return;
  }
  std::vector<int> lengths;
  std::vector<MPI_Aint> addresses;
  std::size_t room_bytes = message_limit_bytes_;
  const auto send_blocks = [&] {
    MPI_Datatype blocks = MPI_DATATYPE_NULL;
    check_mpi(MPI_Type_create_hindexed(static_cast<int>(lengths.size()), lengths.data(),
                                       addresses.data(), MPI_BYTE, &blocks),
              "MPI_Type_create_hindexed");
    check_mpi(MPI_Type_commit(&blocks), "MPI_Type_commit");
    check_mpi(MPI_Isend(MPI_BOTTOM, 1, blocks, rank, static_cast<int>(tag), communicator_,
                        &pending_.emplace_back()),
              "MPI_Isend");
    check_mpi(MPI_Type_free(&blocks), "MPI_Type_free");
    lengths.clear();
    addresses.clear();
    room_bytes = message_limit_bytes_;
  };
  for (const Piece& piece : pieces) {
    for (Bytes rest = piece.bytes; !rest.empty();) {
      const std::size_t length = std::min(rest.size(), room_bytes);
      lengths.push_back(static_cast<int>(length));
      check_mpi(MPI_Get_address(rest.data(), &addresses.emplace_back()), "MPI_Get_address");
      rest = rest.subspan(length);
      room_bytes -= length;
      if (room_bytes == 0) send_blocks();
    }
  }
  if (!lengths.empty()) send_blocks();
}

void Requests::receive(MutableBytes into, int rank, Tag tag) {
  for (std::size_t at = 0; at < into.size(); at += message_limit_bytes_) {
    const auto count = static_cast<int>(std::min(into.size() - at, message_limit_bytes_));
    check_mpi(MPI_Irecv(&into[at], count, MPI_BYTE, rank, static_cast<int>(tag), communicator_,
                        &pending_.emplace_back()),
              "MPI_Irecv");
  }
}

bool Requests::complete_pending(Wait wait) {
  const auto count = static_cast<int>(pending_.size());
  int done = 1;
  if (wait == Wait::block) {
    check_mpi(MPI_Waitall(count, pending_.data(), MPI_STATUSES_IGNORE), "MPI_Waitall");
  } else {
    check_mpi(MPI_Testall(count, pending_.data(), &done, MPI_STATUSES_IGNORE), "MPI_Testall");
  }
  if (done != 0) pending_.clear();
  return done != 0;
}

}  // namespace bsp::detail
