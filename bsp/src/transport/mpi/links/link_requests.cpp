#include "transport/mpi/links/link_requests.hpp"

#include <array>

#include "core/clock.hpp"

namespace bsp::detail {
namespace {

/// Calls `start(count, type)` with a description of so many bytes that fits MPI's int.
template <class Start>
void with_byte_type(std::size_t size_bytes, std::size_t limit_bytes, Start start) {
  if (size_bytes <= limit_bytes) return start(static_cast<int>(size_bytes), MPI_BYTE);
  std::array<MPI_Datatype, 2> types{MPI_DATATYPE_NULL, MPI_BYTE};
  check_mpi(MPI_Type_contiguous(static_cast<int>(limit_bytes), MPI_BYTE, types.data()),
            "MPI_Type_contiguous");
  std::array lengths{static_cast<int>(size_bytes / limit_bytes),
                     static_cast<int>(size_bytes % limit_bytes)};
  std::array<MPI_Aint, 2> offsets{0, static_cast<MPI_Aint>(size_bytes - lengths[1])};
  MPI_Datatype whole = MPI_DATATYPE_NULL;
  check_mpi(MPI_Type_create_struct(2, lengths.data(), offsets.data(), types.data(), &whole),
            "MPI_Type_create_struct");
  check_mpi(MPI_Type_commit(&whole), "MPI_Type_commit");
  start(1, whole);
  check_mpi(MPI_Type_free(&whole), "MPI_Type_free");
  check_mpi(MPI_Type_free(types.data()), "MPI_Type_free");
}

std::size_t length_of(MPI_Status& status) {
  int count = 0;
  check_mpi(MPI_Get_count(&status, MPI_BYTE, &count), "MPI_Get_count");
  if (count != MPI_UNDEFINED) return count;
  MPI_Count long_count = 0;
  check_mpi(MPI_Get_elements_x(&status, MPI_BYTE, &long_count), "MPI_Get_elements_x");
  return long_count;
}

}  // namespace

void LinkRequests::send(Bytes bytes, int rank, int tag) {
  purposes_.push_back({rank, std::nullopt, false});
  MPI_Request& request = requests_.emplace_back(MPI_REQUEST_NULL);
  with_byte_type(bytes.size(), message_limit_bytes_, [&](int count, MPI_Datatype type) {
    check_mpi(MPI_Isend(bytes.data(), count, type, rank, tag, communicator_, &request),
              "MPI_Isend");
  });
}

void LinkRequests::receive(MutableBytes room, int rank, int tag, bool is_lent) {
  purposes_.push_back({rank, room.size(), is_lent});
  MPI_Request& request = requests_.emplace_back(MPI_REQUEST_NULL);
  with_byte_type(room.size(), message_limit_bytes_, [&](int count, MPI_Datatype type) {
    check_mpi(MPI_Irecv(room.data(), count, type, rank, tag, communicator_, &request), "MPI_Irecv");
  });
}

std::optional<std::size_t> LinkRequests::probe(int rank, int tag, bool blocks) const {
  int found = 1;
  MPI_Status status{};
  check_mpi(blocks ? MPI_Probe(rank, tag, communicator_, &status)
                   : MPI_Iprobe(rank, tag, communicator_, &found, &status),
            "MPI_Probe");
  return found != 0 ? std::optional(length_of(status)) : std::nullopt;
}

bool LinkRequests::complete(bool blocks) {
  const auto count = static_cast<int>(requests_.size());
  statuses_.resize(count);
  int done = 1;
  check_mpi(blocks ? MPI_Waitall(count, requests_.data(), statuses_.data())
                   : MPI_Testall(count, requests_.data(), &done, statuses_.data()),
            "MPI_Testall");
  if (done == 0) return false;
  // SimGrid gives no status for a request that an earlier MPI_Testall has found complete.
  for (int i = 0; i < count && !is_clock_simulated(); ++i) {
    const auto& [rank, expected_bytes, is_lent] = purposes_[i];
    if (expected_bytes && length_of(statuses_[i]) != expected_bytes) short_sender_ = rank;
  }
  requests_.clear();
  purposes_.clear();
  return true;
}

bool LinkRequests::awaits(int rank) const {
  for (std::size_t i = 0; i < requests_.size(); ++i) {
    int done = 1;
    if (purposes_[i].rank == rank)
      check_mpi(MPI_Request_get_status(requests_[i], &done, MPI_STATUS_IGNORE),
                "MPI_Request_get_status");
    if (done == 0) return true;
  }
  return false;
}

void LinkRequests::cancel() noexcept {
  for (std::size_t i = 0; i < requests_.size(); ++i) {
    Purpose& purpose = purposes_[i];
    if (!std::exchange(purpose.expected_bytes, std::nullopt) || requests_[i] == MPI_REQUEST_NULL)
      continue;
    MPI_Cancel(&requests_[i]);
    if (purpose.is_lent) MPI_Wait(&requests_[i], MPI_STATUS_IGNORE);
  }
}

void LinkRequests::abandon() noexcept {
  cancel();
  for (MPI_Request& request : requests_) {
    if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
  }
  requests_.clear();
  purposes_.clear();
}

}  // namespace bsp::detail
