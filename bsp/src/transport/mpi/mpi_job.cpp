#include "transport/mpi/mpi_job.hpp"

#include <array>
#include <cstdlib>
#include <utility>

#include <bsp/core/error.hpp>
#include <bsp/core/version.hpp>

#include "core/clock.hpp"

namespace bsp::detail {
namespace {

/// Whether MPI has been started. Throws if it has ended, since it cannot start twice.
bool mpi_is_running() {
  if (has_mpi_ended()) {
    throw UsageError(
        "bsp: MPI has already ended in this process; keep one Environment for all spawns");
  }
  int flag = 0;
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
  if (!is_over()) check_mpi(MPI_Finalize(), "MPI_Finalize");
}

Hotline* MpiJob::hotline() {
  return is_clock_simulated() ? nullptr : static_cast<Hotline*>(this);
}

bool MpiJob::is_over() const {
  return has_mpi_ended();
}

void MpiJob::send(Note note) {
  const std::string& text = sent_notes_.emplace_back(std::move(note.text));
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(MPI_Isend(text.data(), static_cast<int>(text.size()), MPI_BYTE, note.rank, 0,
                      communicator_.handle(), &request),
            "MPI_Isend");
  check_mpi(MPI_Request_free(&request), "MPI_Request_free");
}

std::optional<Hotline::Note> MpiJob::receive() {
  int is_there = 0;
  MPI_Status status{};
  check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, 0, communicator_.handle(), &is_there, &status),
            "MPI_Iprobe");
  if (is_there == 0) return std::nullopt;
  int size = 0;
  check_mpi(MPI_Get_count(&status, MPI_BYTE, &size), "MPI_Get_count");
  Note note{status.MPI_SOURCE, std::string(size, '\0')};
  check_mpi(MPI_Recv(note.text.data(), size, MPI_BYTE, note.rank, 0, communicator_.handle(),
                     MPI_STATUS_IGNORE),
            "MPI_Recv");
  return note;
}

void MpiJob::abort(int status) {
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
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

std::string bsp::mpi_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING + 1> text{};
  int length = 0;
  detail::check_mpi(MPI_Get_library_version(text.data(), &length), "MPI_Get_library_version");
  std::string name = text.data();
  name.resize(std::min(name.size(), name.find_first_of(",\n")));
  std::ranges::replace(name, '\t', ' ');
  return name;
}
