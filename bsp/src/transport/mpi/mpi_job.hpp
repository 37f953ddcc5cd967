#pragma once

#include <deque>
#include <memory>

#include "transport/job.hpp"
#include "transport/mpi/fabric.hpp"

namespace bsp::detail {

class MpiJob final : public Job, private Hotline {
 public:
  /// `started` comes from `start_mpi`, or is null where MPI is the host's.
  MpiJob(Communicator communicator, const Placement& placement,
         std::shared_ptr<const void> started = nullptr);

  [[nodiscard]] std::unique_ptr<Transport> connect(bool shared_memory) override;
  [[nodiscard]] int rank_in_node() const override { return placement_.rank_in_node; }
  [[nodiscard]] Hotline* hotline() override;
  [[nodiscard]] bool is_over() const override;
  [[nodiscard]] bool is_standalone() const override { return started_ != nullptr; }
  void finish() override;

 private:
  void send(Note note) override;
  [[nodiscard]] std::optional<Note> receive() override;
  [[noreturn]] void abort(int status) override;

  // First, so that MPI ends after the communicator is freed.
  std::shared_ptr<const void> started_;
  Communicator communicator_;
  Placement placement_;
  bool has_sought_memory_ = false;
  /// Nobody waits for these sends, so their bytes stay.
  std::deque<std::string> sent_notes_;
};

/// The ranks of a host's communicator. Throws UsageError if it cannot be used.
[[nodiscard]] std::unique_ptr<Job> join_host_job(MPI_Comm host);

}  // namespace bsp::detail
