#include "bench/setting.hpp"

#include <array>
#include <thread>

#include <mpi.h>

#include "bench/timing.hpp"

namespace apps::bench {

Setting Setting::of_this_job() {
  MPI_Comm node = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  int place = 0;
  check_mpi(MPI_Comm_rank(node, &place));
  check_mpi(MPI_Comm_free(&node));
  std::array counts{1, place == 0 ? 1 : 0};
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, counts.data(), 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD));

  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING + 1> version{};
  int length = 0;
  check_mpi(MPI_Get_library_version(version.data(), &length));
  const std::string mpi = version.data();
  return {counts[0], counts[1], static_cast<int>(std::thread::hardware_concurrency()),
          mpi.substr(0, mpi.find_first_of(",\n"))};
}

}  // namespace apps::bench
