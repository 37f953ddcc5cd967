#include "bench/harness/messenger.hpp"

#include "bench/harness/timing.hpp"

namespace apps::bench {

void MpiMessenger::barrier() {
  check_mpi(MPI_Barrier(MPI_COMM_WORLD));
}

double MpiMessenger::sum(double term) {
  double total = 0;
  check_mpi(MPI_Allreduce(&term, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
  return total;
}

void MpiMessenger::transfer(std::span<const SendBuffer> parcels, std::span<const Room> rooms) {
  int count = 0;
  in_best_order(
      parcels, rooms,
      [&](const SendBuffer& parcel) {
        check_mpi(MPI_Isend(parcel.bytes.data(), static_cast<int>(parcel.bytes.size()), MPI_BYTE,
                            parcel.rank, 0, MPI_COMM_WORLD, &requests_[count++]));
      },
      [&](const Room& room) {
        check_mpi(MPI_Irecv(room.bytes.data(), static_cast<int>(room.bytes.size()), MPI_BYTE,
                            room.rank, 0, MPI_COMM_WORLD, &requests_[count++]));
      });
  check_mpi(MPI_Waitall(count, requests_.data(), MPI_STATUSES_IGNORE));
}

void MpiMessenger::exchange_counts(const int* sent, int* received) {
  check_mpi(MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, MPI_COMM_WORLD));
}

}  // namespace apps::bench
