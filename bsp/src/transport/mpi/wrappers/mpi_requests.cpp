#include "transport/mpi/wrappers/mpi_requests.hpp"

#include <array>

#include "core/clock.hpp"

namespace bsp::detail {

void MpiRequests::send(Bytes bytes, int rank, Tag tag, SendMode mode) {
  const bool is_standard = mode == SendMode::standard;
  for (std::size_t at = 0; at < bytes.size(); at += message_limit_bytes_) {
    const auto count = static_cast<int>(std::min(bytes.size() - at, message_limit_bytes_));
    check_mpi((is_standard ? MPI_Isend : MPI_Issend)(&bytes[at], count, MPI_BYTE, rank,
                                                     static_cast<int>(tag), communicator_,
                                                     &pending_.emplace_back()),
              is_standard ? "MPI_Isend" : "MPI_Issend");
  }
}

void MpiRequests::send(std::span<const Segment> segments, int rank, Tag tag) {
  if (segments.size() == 1) {
    send(segments[0].bytes, rank, tag);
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
  for (const Segment& segment : segments) {
    for (Bytes rest = segment.bytes; !rest.empty();) {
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

void MpiRequests::receive(MutableBytes into, int rank, Tag tag) {
  for (std::size_t at = 0; at < into.size(); at += message_limit_bytes_) {
    const auto count = static_cast<int>(std::min(into.size() - at, message_limit_bytes_));
    check_mpi(MPI_Irecv(&into[at], count, MPI_BYTE, rank, static_cast<int>(tag), communicator_,
                        &pending_.emplace_back()),
              "MPI_Irecv");
  }
}

void MpiRequests::discard(std::size_t size_bytes, int rank, Tag tag) {
  // Static, so that it is available when allocation fails. Its pages take memory only once written.
  static std::array<std::byte, most_discarded_bytes> sink;
  for (std::size_t at = 0; at < size_bytes; at += message_limit_bytes_) {
    check_mpi(MPI_Recv(sink.data(), static_cast<int>(sink.size()), MPI_BYTE, rank,
                       static_cast<int>(tag), communicator_, MPI_STATUS_IGNORE),
              "MPI_Recv");
  }
}

bool MpiRequests::test() {
  int done = 0;
  // A single request is the usual case, and MPI_Test checks it again after driving progress, which
  // saves a call.
  check_mpi(pending_.size() == 1 ? MPI_Test(pending_.data(), &done, MPI_STATUS_IGNORE)
                                 : MPI_Testall(static_cast<int>(pending_.size()), pending_.data(),
                                               &done, MPI_STATUSES_IGNORE),
            "MPI_Test");
  return done != 0;
}

bool MpiRequests::test_for_a_while() {
  constexpr int tests_between_clock_reads = 32;
  constexpr Nanoseconds a_while = 10'000'000;
  for (Nanoseconds start = 0;;) {
    for (int count = 0; count < tests_between_clock_reads; ++count) {
      if (test()) return true;
    }
    const Nanoseconds time = now();
    if (start == 0) start = time;
    if (time - start > a_while) return false;
  }
}

bool MpiRequests::complete_pending(Wait wait) {
  // Under simulation, polling would advance the simulated clock.
  if (wait == Wait::block || (wait == Wait::bounded && is_clock_simulated())) {
    check_mpi(MPI_Waitall(static_cast<int>(pending_.size()), pending_.data(), MPI_STATUSES_IGNORE),
              "MPI_Waitall");
  } else if (!(wait == Wait::poll ? test() : test_for_a_while())) {
    return false;
  }
  pending_.clear();
  return true;
}

}  // namespace bsp::detail
