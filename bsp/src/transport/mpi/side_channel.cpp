#include "transport/mpi/side_channel.hpp"

#include <cstdlib>
#include <thread>

namespace bsp::detail {
namespace {

/// The highest tag that every MPI supports. A note left unreceived after a failure is then least
/// likely to match a receive on a later communicator that reuses this one's context id.
constexpr int note_tag = 32767;

}  // namespace

bool MpiSideChannel::Sent::is_read() {
  return is_complete(request);
}

MpiSideChannel::~MpiSideChannel() {
  if (unread_.empty() || has_mpi_ended()) return;
  for (Sent& sent : unread_) MPI_Request_free(&sent.request);
  // The notes are leaked, since MPI may still read them and a destructor must not communicate.
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): freeing them instead would be worse
  std::ignore = new std::list<Sent>(std::move(unread_));
}  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): see above

void MpiSideChannel::send(Note note) {
  while (!unread_.empty() && unread_.front().is_read()) unread_.pop_front();
  auto& [kept, request] = unread_.emplace_back(Sent{std::move(note)});
  check_mpi(MPI_Issend(kept.text.data(), static_cast<int>(kept.text.size()), MPI_BYTE, kept.rank,
                       note_tag, communicator_.handle(), &request),
            "MPI_Issend");
}

std::optional<SideChannel::Note> MpiSideChannel::receive() {
  int is_there = 0;
  MPI_Status status{};
  check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, note_tag, communicator_.handle(), &is_there, &status),
            "MPI_Iprobe");
  if (is_there == 0) return std::nullopt;
  int size = 0;
  check_mpi(MPI_Get_count(&status, MPI_BYTE, &size), "MPI_Get_count");
  Note note{status.MPI_SOURCE, std::string(size, '\0')};
  check_mpi(MPI_Recv(note.text.data(), size, MPI_BYTE, note.rank, note_tag, communicator_.handle(),
                     MPI_STATUS_IGNORE),
            "MPI_Recv");
  return note;
}

std::vector<bool> MpiSideChannel::ranks_with_unread_notes() {
  unread_.remove_if([](Sent& sent) { return sent.is_read(); });
  std::vector<bool> ranks(communicator_.size());
  for (const Sent& sent : unread_) ranks[sent.note.rank] = true;
  return ranks;
}

void MpiSideChannel::drain() {
  // A rank enters the barrier only after its own notes have been received, so none is in flight
  // when the barrier completes.
  const auto drop_notes_until = [&](auto is_done) {
    while (!is_done()) {
      if (!receive()) std::this_thread::yield();
    }
  };
  for (; !unread_.empty(); unread_.pop_front())
    drop_notes_until([&] { return unread_.front().is_read(); });
  MPI_Request barrier = MPI_REQUEST_NULL;
  check_mpi(MPI_Ibarrier(communicator_.handle(), &barrier), "MPI_Ibarrier");
  drop_notes_until([&] { return is_complete(barrier); });
}

void MpiSideChannel::abort(int status) {
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace bsp::detail
