#include "transport/mpi/mpi_job.hpp"

#include <array>
#include <bit>
#include <cstdlib>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <pthread.h>

#include <bsp/core/error.hpp>
#include <bsp/core/version.hpp>

#include "core/clock.hpp"
#include "core/launcher.hpp"
#include "core/own_mpi_calls.hpp"
#include "core/process_exit.hpp"
#include "core/system.hpp"
#include "transport/mpi/wrappers/finalize_hook.hpp"

namespace bsp::detail {
namespace {

/// Whether MPI has been initialised. Throws if it has been finalised, since it cannot restart.
bool mpi_is_running() {
  if (has_mpi_ended()) {
    throw UsageError(
        "bsp: MPI has already ended in this process; keep one Environment for all spawns");
  }
  int flag = 0;
  check_mpi(MPI_Initialized(&flag), "MPI_Initialized");
  return flag != 0;
}

/// Ends the process if the launcher started several tasks but MPI_COMM_WORLD has only one rank.
/// That happens when MPI cannot talk to the launcher, and every task would then do the whole work
/// and write the same files.
void end_if_singleton(const LaunchedJob& launch) {
  int size = 0;
  check_mpi(MPI_Comm_size(MPI_COMM_WORLD, &size), "MPI_Comm_size");
  if (size > 1 || launch.task_count <= 1) return;
  print_fatal_message(fmt::format(
      "bsp: the launcher has started {} tasks, but {} has made this one a singleton, a job of 1 "
      "rank; use this MPI's own mpirun, or give srun the --mpi that it was built for, such as "
      "--mpi=pmix. For tasks that are meant to be independent, unset {}",
      launch.task_count, mpi_library(), launch.variable));
  MPI_Finalize();
  exit_unwatched(EXIT_FAILURE);
}

/// A barrier that prints a note if it takes long. It precedes MPI's blocking collectives, in which
/// a rank could hang silently. It cannot tell which ranks are missing, so rank 0 prints after one
/// minute, and the number of ranks that may print doubles with each further minute.
void wait_for_all(MPI_Comm communicator, const char* call) {
  if (is_clock_simulated()) return;
  int rank = 0;
  check_mpi(MPI_Comm_rank(communicator, &rank), "MPI_Comm_rank");
  MPI_Request barrier = MPI_REQUEST_NULL;
  check_mpi(MPI_Ibarrier(communicator, &barrier), "MPI_Ibarrier");
  const double patience_seconds = 60.0 * (1 + std::bit_width(static_cast<unsigned>(rank)));
  bool has_spoken = false;
  for (RunningTime waited; !is_complete(barrier); std::this_thread::yield()) {
    if (waited.advance() < patience_seconds || std::exchange(has_spoken, true)) continue;
    print_error_line(
        fmt::format("bsp: note: rank {} has waited for {:g} s for all ranks to {}; the run goes on",
                    rank, patience_seconds, call));
  }
}

/// Stops bsp from calling MPI in a forked child, which would act as its parent, and after bsp's own
/// hooks in MPI_Finalize. Those have shut down all transports, but a host's hooks may run later.
void leave_mpi_on_fork_and_finalize() {
  if (is_clock_simulated()) return;
  // Never destroyed, since a static Environment may finalise MPI after this object's destruction.
  [[maybe_unused]] static const auto* const oldest_hook = new FinalizeHook(leave_mpi);
  [[maybe_unused]] static const int result = pthread_atfork(nullptr, nullptr, leave_mpi);
}

std::unique_ptr<Job> join(MPI_Comm original, std::shared_ptr<const void> started) {
  const InRuntime in_runtime;
  leave_mpi_on_fork_and_finalize();
  wait_for_all(original, "make the Environment");
  return print_if_it_throws([&] {
    const Communicator communicator = Communicator::duplicate(original);
    return std::make_unique<MpiJob>(communicator, locate(communicator), std::move(started));
  });
}

}  // namespace

MpiJob::MpiJob(Communicator communicator, const Placement& placement,
               std::shared_ptr<const void> started)
    : started_(std::move(started)), communicator_(std::move(communicator)), placement_(placement) {
  // A failed job leaves notes unreceived, and MPI_Finalize requires every message to be received.
  if (is_standalone()) finalize_hook_ = before_finalize([this] { side_channel_.drain(); });
}

std::unique_ptr<Transport> MpiJob::connect(bool shared_memory) {
  wait_for_all(communicator_.handle(), "spawn, or to open a Context");
  const std::uint32_t serial = pool_.collect(communicator_);
  const bool is_wanted = communicator_.all_agree(shared_memory);
  if (is_wanted && !has_sought_memory_) {
    has_sought_memory_ = true;
    const auto node = communicator_.split(placement_.node, communicator_.rank());
    if (node && node->size() > 1) placement_.memory = NodeMemory::create(*node);
  }
  Placement placement = placement_;
  if (!is_wanted) placement.memory = nullptr;
  if (!placement.memory) placement.node = communicator_.rank();
  return make_transport(Communicator::duplicate(communicator_.handle()), placement, pool_, serial,
                        nullptr);
}

void MpiJob::finish() {
  if (!is_over()) check_mpi(MPI_Finalize(), "MPI_Finalize");
}

SideChannel* MpiJob::side_channel() {
  return is_clock_simulated() ? nullptr : &side_channel_;
}

std::shared_ptr<void> MpiJob::before_finalize(std::function<void()> action) {
  return is_clock_simulated() ? nullptr : std::make_shared<FinalizeHook>(std::move(action));
}

bool MpiJob::is_over() const {
  return has_mpi_ended();
}

std::unique_ptr<Job> join_launched_job(int* argc, char*** argv) {
  if (mpi_is_running()) return join(MPI_COMM_WORLD, nullptr);
  const std::optional<LaunchedJob> launch = find_launch();
  auto started = start_mpi(argc, argv);
  if (launch) end_if_singleton(*launch);
  return join(MPI_COMM_WORLD, std::move(started));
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

std::string bsp::mpi_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING + 1> text{};
  int length = 0;
  detail::check_mpi(MPI_Get_library_version(text.data(), &length), "MPI_Get_library_version");
  std::string name = text.data();
  name.resize(std::min(name.size(), name.find_first_of(",\n")));
  std::ranges::replace(name, '\t', ' ');
  return name;
}
