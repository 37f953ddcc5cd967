#include "bench/harness/setting.hpp"

#include <array>
#include <thread>

#include <mpi.h>

#include <bsp/core/version.hpp>

#include "bench/harness/timing.hpp"

namespace apps::bench {

Setting Setting::of_this_job() {
  MPI_Comm node = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  int place = 0;
  check_mpi(MPI_Comm_rank(node, &place));
  check_mpi(MPI_Comm_free(&node));
  std::array counts{1, place == 0 ? 1 : 0};
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, counts.data(), 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD));

  return {counts[0], counts[1], static_cast<int>(std::thread::hardware_concurrency()),
          bsp::mpi_library()};
}

}  // namespace apps::bench
