#pragma once

#include <list>

#include "transport/job.hpp"
#include "transport/mpi/wrappers/communicator_pool.hpp"

namespace bsp::detail {

/// A SideChannel over MPI. It uses synchronous sends (MPI_Issend), so that the sender knows which
/// notes have been received.
class MpiSideChannel final : public SideChannel {
 public:
  MpiSideChannel(Communicator communicator, const CommunicatorPool& pool)
      : communicator_(std::move(communicator)), pool_(pool) {}
  MpiSideChannel(const MpiSideChannel&) = delete;
  MpiSideChannel& operator=(const MpiSideChannel&) = delete;
  ~MpiSideChannel();

  void send(Note note) override;
  [[nodiscard]] std::optional<Note> receive() override;
  [[nodiscard]] std::vector<bool> ranks_with_unread_notes() override;
  void drain() override;
  [[nodiscard]] std::vector<ExchangeCount> exchange_counts() const override {
    return pool_.exchange_counts();
  }
  [[noreturn]] void abort(int status) override;

 private:
  struct Sent {
    Note note;
    MPI_Request request = MPI_REQUEST_NULL;

    [[nodiscard]] bool is_read();
  };

  Communicator communicator_;
  const CommunicatorPool& pool_;
  std::list<Sent> unread_;
};

}  // namespace bsp::detail
