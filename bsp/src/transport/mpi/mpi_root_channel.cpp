#include "transport/mpi/mpi_root_channel.hpp"

#include <set>
#include <tuple>

namespace bsp::detail {

MpiRootChannel::~MpiRootChannel() {
  // The buffers are leaked, since MPI may still access them and a destructor must not communicate.
  for (auto& message : under_way_) std::ignore = message.release();
}

MpiRootChannel::Transfer& MpiRootChannel::add_transfer(int sender, Buffer bytes) {
  return *under_way_.emplace_back(std::make_unique<Transfer>(
      Transfer{sender, bytes.size(), std::move(bytes), {communicator_, message_limit_bytes_}}));
}

void MpiRootChannel::send(Buffer message) {
  Transfer& sent = add_transfer(communicator_.rank(), std::move(message));
  sent.requests.send(bytes_of(sent.size_bytes), 0, Tag::root_length);
  sent.requests.send(sent.bytes.bytes(), 0, Tag::root_payload);
}

void MpiRootChannel::complete_sends(Wait wait) {
  while (!under_way_.empty() && under_way_.front()->requests.complete(wait)) under_way_.pop_front();
}

void MpiRootChannel::start_receiving() {
  constexpr int tag = static_cast<int>(Tag::root_length);
  for (;;) {
    int is_there = 0;
    MPI_Status status{};
    check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, tag, communicator_.handle(), &is_there, &status),
              "MPI_Iprobe");
    if (is_there == 0) return;
    Transfer& message = add_transfer(status.MPI_SOURCE, {});
    check_mpi(MPI_Recv(&message.size_bytes, sizeof message.size_bytes, MPI_BYTE, message.sender,
                       tag, communicator_.handle(), MPI_STATUS_IGNORE),
              "MPI_Recv");
    message.bytes.resize(message.size_bytes);
    message.requests.receive(message.bytes.bytes(), message.sender, Tag::root_payload);
  }
}

void MpiRootChannel::receive(Read read) {
  start_receiving();
  // A sender that is computing may make no progress on its message. That must delay only its own
  // later messages, and not those of other senders.
  std::set<int> late_senders;
  for (auto next = under_way_.begin(); next != under_way_.end();) {
    const auto place = next++;
    Transfer& message = **place;
    if (late_senders.contains(message.sender) || !message.requests.complete(Wait::poll)) {
      late_senders.insert(message.sender);
      continue;
    }
    read(message.sender, message.bytes.bytes());
    under_way_.erase(place);
  }
}

}  // namespace bsp::detail
