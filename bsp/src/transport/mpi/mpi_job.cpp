#include "transport/mpi/mpi_job.hpp"

#include <utility>

#include <bsp/core/error.hpp>

namespace bsp::detail {
namespace {

/// Whether MPI has been started. Throws if it has ended, since it cannot start twice.
bool mpi_is_running() {
  int flag = 0;
  check_mpi(MPI_Finalized(&flag), "MPI_Finalized");
  if (flag != 0) {
    throw UsageError(
        "bsp: MPI has already ended in this process; keep one Environment for all spawns");
  }
  check_mpi(MPI_Initialized(&flag), "MPI_Initialized");
  return flag != 0;
}

std::unique_ptr<Job> join(MPI_Comm original, std::shared_ptr<const void> started) {
  const Communicator communicator = Communicator::duplicate(original);
  return std::make_unique<MpiJob>(communicator, locate(communicator), std::move(started));
}

}  // namespace

MpiJob::MpiJob(Communicator communicator, const Placement& placement,
               std::shared_ptr<const void> started)
    : started_(std::move(started)), communicator_(std::move(communicator)), placement_(placement) {}

std::unique_ptr<Transport> MpiJob::connect(bool shared_memory) {
  const bool is_wanted = communicator_.all_agree(shared_memory);
  if (is_wanted && !has_sought_memory_) {
    has_sought_memory_ = true;
    const auto node = communicator_.split(placement_.node, communicator_.rank());
    if (node && node->size() > 1) placement_.memory = NodeMemory::create(*node);
  }
  Placement placement = placement_;
  if (!is_wanted) placement.memory = nullptr;
  if (!placement.memory) placement.node = communicator_.rank();
  return make_transport(Communicator::duplicate(communicator_.handle()), placement);
}

void MpiJob::finish() {
  if (is_standalone()) check_mpi(MPI_Finalize(), "MPI_Finalize");
}

std::unique_ptr<Job> join_launched_job(int* argc, char*** argv) {
  return join(MPI_COMM_WORLD, mpi_is_running() ? nullptr : start_mpi(argc, argv));
}

std::unique_ptr<Job> join_host_job(MPI_Comm host) {
  if (!mpi_is_running()) throw UsageError("bsp: attach was called before MPI_Init");
  if (host == MPI_COMM_NULL) throw UsageError("bsp: attach was given MPI_COMM_NULL");
  int is_inter = 0;
  check_mpi(MPI_Comm_test_inter(host, &is_inter), "MPI_Comm_test_inter");
  if (is_inter != 0) throw UsageError("bsp: attach was given an intercommunicator; merge it first");
  return join(host, nullptr);
}

}  // namespace bsp::detail
