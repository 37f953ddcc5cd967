#include "transport/mpi/mpi_letterbox.hpp"

#include <set>
#include <tuple>

namespace bsp::detail {

MpiLetterbox::~MpiLetterbox() {
  // MPI may still use their bytes, and to wait for that would be to communicate.
  for (auto& letter : under_way_) std::ignore = letter.release();
}

MpiLetterbox::Letter& MpiLetterbox::add_letter(int sender, Buffer bytes) {
  return *under_way_.emplace_back(std::make_unique<Letter>(
      Letter{sender, bytes.size(), std::move(bytes), {communicator_, message_limit_bytes_}}));
}

void MpiLetterbox::send(Buffer letter) {
  Letter& sent = add_letter(communicator_.rank(), std::move(letter));
  sent.requests.send(bytes_of(sent.size_bytes), 0, Tag::letter_length);
  sent.requests.send(sent.bytes.bytes(), 0, Tag::letter);
}

void MpiLetterbox::see_off(Wait wait) {
  while (!under_way_.empty() && under_way_.front()->requests.complete(wait)) under_way_.pop_front();
}

void MpiLetterbox::start_receiving() {
  constexpr int tag = static_cast<int>(Tag::letter_length);
  for (;;) {
    int is_there = 0;
    MPI_Status status{};
    check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, tag, communicator_.handle(), &is_there, &status),
              "MPI_Iprobe");
    if (is_there == 0) return;
    Letter& letter = add_letter(status.MPI_SOURCE, {});
    check_mpi(MPI_Recv(&letter.size_bytes, sizeof letter.size_bytes, MPI_BYTE, letter.sender, tag,
                       communicator_.handle(), MPI_STATUS_IGNORE),
              "MPI_Recv");
    letter.bytes.resize(letter.size_bytes);
    letter.requests.receive(letter.bytes.bytes(), letter.sender, Tag::letter);
  }
}

void MpiLetterbox::receive(Read read) {
  start_receiving();
  // A sender that is computing may not move its letter, which must hold up no other sender's.
  std::set<int> late_senders;
  for (auto next = under_way_.begin(); next != under_way_.end();) {
    const auto place = next++;
    Letter& letter = **place;
    if (late_senders.contains(letter.sender) || !letter.requests.complete(Wait::poll)) {
      late_senders.insert(letter.sender);
      continue;
    }
    read(letter.sender, letter.bytes.bytes());
    under_way_.erase(place);
  }
}

}  // namespace bsp::detail
