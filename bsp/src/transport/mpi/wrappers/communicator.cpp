#include "transport/mpi/wrappers/communicator.hpp"

#include <array>
#include <atomic>
#include <string>

#include <bsp/core/error.hpp>

namespace bsp::detail {
namespace {

std::atomic<bool> has_left = false;

}  // namespace

void throw_mpi_error(int result, const char* call) {
  std::array<char, MPI_MAX_ERROR_STRING + 1> text{};
  int length = 0;
  const bool described = MPI_Error_string(result, text.data(), &length) == MPI_SUCCESS;
  throw Error(std::string(call) + " failed: " + (described ? text.data() : std::to_string(result)));
}

void leave_mpi() noexcept {
  has_left = true;
}

bool has_mpi_ended() noexcept {
  int has_ended = 0;
  return has_left || MPI_Finalized(&has_ended) != MPI_SUCCESS || has_ended != 0;
}

bool is_complete(MPI_Request& request) {
  int is_done = 0;
  check_mpi(MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), "MPI_Test");
  return is_done != 0;
}

Communicator Communicator::duplicate(MPI_Comm original) {
  MPI_Comm made = MPI_COMM_NULL;
  check_mpi(MPI_Comm_dup(original, &made), "MPI_Comm_dup");
  return Communicator(made);
}

std::optional<Communicator> Communicator::split(int colour, int key) const {
  MPI_Comm made = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split(handle_, colour < 0 ? MPI_UNDEFINED : colour, key, &made),
            "MPI_Comm_split");
  if (made == MPI_COMM_NULL) return std::nullopt;
  return Communicator(made);
}

Communicator Communicator::split_by_node() const {
  MPI_Comm made = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(handle_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &made),
            "MPI_Comm_split_type");
  return Communicator(made);
}

int Communicator::largest(int value) const {
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, handle_), "MPI_Allreduce");
  return value;
}

}  // namespace bsp::detail
