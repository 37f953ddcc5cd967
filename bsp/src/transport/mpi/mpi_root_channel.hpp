#pragma once

#include <list>
#include <memory>

#include "transport/mpi/wrappers/mpi_requests.hpp"
#include "transport/root_channel.hpp"

namespace bsp::detail {

/// A RootChannel over MPI. Each message is sent as two: its length, for which rank 0 probes, and
/// then its bytes.
class MpiRootChannel final : public RootChannel {
 public:
  MpiRootChannel(const Communicator& communicator, std::size_t message_limit_bytes)
      : communicator_(communicator), message_limit_bytes_(message_limit_bytes) {}
  MpiRootChannel(const MpiRootChannel&) = delete;
  MpiRootChannel& operator=(const MpiRootChannel&) = delete;
  ~MpiRootChannel();

  void send(Buffer message) override;
  void complete_sends(Wait wait) override;
  void receive(Read read) override;

 private:
  struct Transfer {
    int sender;
    std::uint64_t size_bytes;
    Buffer bytes;
    MpiRequests requests;
  };

  Transfer& add_transfer(int sender, Buffer bytes);
  void start_receiving();

  Communicator communicator_;
  std::size_t message_limit_bytes_;
  /// The incomplete transfers, oldest first: receives on rank 0, and sends on the other ranks.
  std::list<std::unique_ptr<Transfer>> under_way_;
};

}  // namespace bsp::detail
