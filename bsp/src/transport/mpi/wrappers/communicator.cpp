#include "transport/mpi/wrappers/communicator.hpp"

#include <array>
#include <atomic>
#include <numeric>
#include <string>

#include <bsp/core/error.hpp>

#include "core/own_mpi_calls.hpp"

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

Communicator Communicator::adopt(MPI_Comm made) {
  check_mpi(MPI_Comm_set_name(made, internal_communicator_name), "MPI_Comm_set_name");
  return Communicator(made);
}

std::vector<int> Communicator::world_ranks() const {
  MPI_Group own = MPI_GROUP_NULL;
  MPI_Group world = MPI_GROUP_NULL;
  check_mpi(MPI_Comm_group(handle_, &own), "MPI_Comm_group");
  check_mpi(MPI_Comm_group(MPI_COMM_WORLD, &world), "MPI_Comm_group");
  std::vector<int> places(size_);
  std::iota(places.begin(), places.end(), 0);
  std::vector<int> ranks(size_);
  check_mpi(MPI_Group_translate_ranks(own, size_, places.data(), world, ranks.data()),
            "MPI_Group_translate_ranks");
  for (MPI_Group* group : {&own, &world}) check_mpi(MPI_Group_free(group), "MPI_Group_free");
  return ranks;
}

Communicator Communicator::duplicate(MPI_Comm original) {
  MPI_Comm made = MPI_COMM_NULL;
  check_mpi(MPI_Comm_dup(original, &made), "MPI_Comm_dup");
  return adopt(made);
}

std::optional<Communicator> Communicator::split(int colour, int key) const {
  MPI_Comm made = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split(handle_, colour < 0 ? MPI_UNDEFINED : colour, key, &made),
            "MPI_Comm_split");
  if (made == MPI_COMM_NULL) return std::nullopt;
  return adopt(made);
}

Communicator Communicator::split_by_node() const {
  MPI_Comm made = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(handle_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &made),
            "MPI_Comm_split_type");
  return adopt(made);
}

int Communicator::largest(int value) const {
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, handle_), "MPI_Allreduce");
  return value;
}

}  // namespace bsp::detail
