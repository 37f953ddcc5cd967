#pragma once

#include <memory>

#include "transport/job.hpp"
#include "transport/mpi/mpi_transport.hpp"
#include "transport/mpi/side_channel.hpp"

namespace bsp::detail {

/// A job whose ranks are the processes of an MPI communicator.
class MpiJob final : public Job {
 public:
  /// `started` is the result of `start_mpi`, or null if the host application initialised MPI.
  MpiJob(Communicator communicator, const Placement& placement,
         std::shared_ptr<const void> started = nullptr);

  [[nodiscard]] std::unique_ptr<Transport> connect(bool shared_memory) override;
  [[nodiscard]] int rank_in_node() const override { return placement_.rank_in_node; }
  [[nodiscard]] int gpu_turn() const override { return placement_.gpu_turn; }
  [[nodiscard]] SideChannel* side_channel() override;
  [[nodiscard]] std::shared_ptr<void> before_finalize(std::function<void()> action) override;
  [[nodiscard]] bool is_over() const override;
  [[nodiscard]] bool is_standalone() const override { return started_ != nullptr; }
  void finish() override;

 private:
  // Declared first, so that MPI is finalised after the communicators are freed.
  std::shared_ptr<const void> started_;
  Communicator communicator_;
  Placement placement_;
  bool has_sought_memory_ = false;
  CommunicatorPool pool_;
  MpiSideChannel side_channel_{communicator_, pool_};
  std::shared_ptr<void> finalize_hook_;
};

/// Collective: a job of the ranks of a host application's communicator. Throws UsageError if MPI is
/// not running, or if `host` is null or an intercommunicator.
[[nodiscard]] std::unique_ptr<Job> join_host_job(MPI_Comm host);

}  // namespace bsp::detail
