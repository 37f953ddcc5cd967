#include "bench/mpi_exchange.hpp"

#include <cstring>
#include <numeric>

#include "bench/timing.hpp"

namespace apps::bench {
namespace {

constexpr std::size_t record_bytes = sizeof(std::uint32_t) + sizeof(double);

}  // namespace

MpiExchange::MpiExchange(int rank_count)
    : send_bytes_(rank_count), receive_bytes_(rank_count), requests_(rank_count + 1) {}

void MpiExchange::put(int target, std::span<const std::uint32_t> indices,
                      std::span<const double> values, std::span<double> own_array) {
  if (outgoing_.size() < indices.size() * record_bytes)
    outgoing_.resize(indices.size() * record_bytes);
  std::byte* to = outgoing_.data();
  for (std::size_t i = 0; i < indices.size(); ++i, to += record_bytes) {
    std::memcpy(to, &indices[i], sizeof(std::uint32_t));
    std::memcpy(to + sizeof(std::uint32_t), &values[i], sizeof(double));
  }
  send_bytes_[target] = static_cast<int>(to - outgoing_.data());
  exchange(target);
  send_bytes_[target] = 0;

  const std::byte* const end = incoming_.data() + incoming_bytes_;
  for (const std::byte* from = incoming_.data(); from != end; from += record_bytes) {
    std::uint32_t index = 0;
    std::memcpy(&index, from, sizeof index);
    std::memcpy(&own_array[index], from + sizeof index, sizeof(double));
  }
}

void MpiExchange::exchange(int target) {
  check_mpi(MPI_Alltoall(send_bytes_.data(), 1, MPI_INT, receive_bytes_.data(), 1, MPI_INT,
                         MPI_COMM_WORLD));
  incoming_bytes_ = std::reduce(receive_bytes_.begin(), receive_bytes_.end(), std::size_t{0});
  if (incoming_.size() < incoming_bytes_) incoming_.resize(incoming_bytes_);

  int count = 0;
  std::byte* into = incoming_.data();
  for (int source = 0; source < std::ssize(receive_bytes_); ++source) {
    if (receive_bytes_[source] == 0) continue;
    check_mpi(MPI_Irecv(into, receive_bytes_[source], MPI_BYTE, source, 0, MPI_COMM_WORLD,
                        &requests_[count++]));
    into += receive_bytes_[source];
  }
  check_mpi(MPI_Isend(outgoing_.data(), send_bytes_[target], MPI_BYTE, target, 0, MPI_COMM_WORLD,
                      &requests_[count++]));
  check_mpi(MPI_Waitall(count, requests_.data(), MPI_STATUSES_IGNORE));
}

}  // namespace apps::bench
