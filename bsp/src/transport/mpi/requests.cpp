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
