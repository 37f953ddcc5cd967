#pragma once

#include <memory>

#include "transport/job.hpp"
#include "transport/mpi/fabric.hpp"
#include "transport/mpi/side_channel.hpp"

namespace bsp::detail {

class MpiJob final : public Job {
 public:
  /// `started` comes from `start_mpi`, or is null where MPI is the host's.
  MpiJob(Communicator communicator, const Placement& placement,
         std::shared_ptr<const void> started = nullptr);

  [[nodiscard]] std::unique_ptr<Transport> connect(bool shared_memory) override;
  [[nodiscard]] int rank_in_node() const override { return placement_.rank_in_node; }
  [[nodiscard]] SideChannel* side_channel() override;
  [[nodiscard]] std::shared_ptr<void> before_finalize(std::function<void()> action) override;
  [[nodiscard]] bool is_over() const override;
  [[nodiscard]] bool is_standalone() const override { return started_ != nullptr; }
  void finish() override;

 private:
  // First, so that MPI ends after the communicators are freed.
  std::shared_ptr<const void> started_;
  Communicator communicator_;
  Placement placement_;
  bool has_sought_memory_ = false;
  CommunicatorPool pool_;
  MpiSideChannel side_channel_{communicator_, pool_};
  std::shared_ptr<void> finalize_hook_;
};

/// The ranks of a host's communicator. Throws UsageError if it cannot be used.
[[nodiscard]] std::unique_ptr<Job> join_host_job(MPI_Comm host);

}  // namespace bsp::detail
