#include <array>
#include <vector>

#include <mpi.h>

#include "scenarios.hpp"

// The analyser knows neither persistent requests nor MPI_Waitsome.
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)

namespace mpi_job {
namespace {

/// Each rank sends the next 7 messages of 8 + 16 + 24 + 3 x 32 + 0 bytes, and one to itself.
void trade_messages(const Job& job) {
  std::vector<double> out(16);
  std::vector<double> in(16);
  // Ranks in the reverse order, so that they have to be translated.
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -job.rank, &reversed);
  const int to = job.p - 1 - job.next();
  const int from = job.p - 1 - job.previous();
  std::array<MPI_Request, 2> requests{};

  MPI_Irecv(in.data(), 16, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &requests[1]);
  MPI_Issend(out.data(), 1, MPI_DOUBLE, to, 7, reversed, requests.data());
  std::array<int, 2> indices{};
  for (int count = 0; count != MPI_UNDEFINED;)
    MPI_Waitsome(2, requests.data(), &count, indices.data(), MPI_STATUSES_IGNORE);

  MPI_Datatype strided = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, 5, MPI_DOUBLE, &strided);
  MPI_Type_commit(&strided);
  MPI_Sendrecv(out.data(), 1, strided, to, 1, in.data(), 16, MPI_DOUBLE, MPI_ANY_SOURCE, 1,
               reversed, MPI_STATUS_IGNORE);
  MPI_Type_free(&strided);

  MPI_Isend(out.data(), 3, MPI_DOUBLE, to, 2, reversed, requests.data());
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Mprobe(from, 2, reversed, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(in.data(), 16, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
  MPI_Wait(requests.data(), MPI_STATUS_IGNORE);

  MPI_Recv_init(in.data(), 16, MPI_DOUBLE, from, 3, reversed, requests.data());
  MPI_Send_init(out.data(), 4, MPI_DOUBLE, to, 3, reversed, &requests[1]);
  for (int round = 0; round < 3; ++round) {
    MPI_Startall(2, requests.data());
    for (int is_done = 0; is_done == 0;)
      MPI_Testall(2, requests.data(), &is_done, MPI_STATUSES_IGNORE);
  }
  for (MPI_Request& request : requests) MPI_Request_free(&request);
  MPI_Comm_free(&reversed);

  // This may get the freed handle.
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Irecv(in.data(), 1, MPI_DOUBLE, job.previous(), 9, copy, requests.data());
  MPI_Cancel(requests.data());
  MPI_Wait(requests.data(), MPI_STATUS_IGNORE);
  for (const auto& [count, target, source] : {std::array{0, job.next(), job.previous()},
                                              {5, job.rank, job.rank},
                                              {6, MPI_PROC_NULL, MPI_PROC_NULL}})
    MPI_Sendrecv(out.data(), count, MPI_DOUBLE, target, 4, in.data(), 16, MPI_DOUBLE, source, 4,
                 copy, MPI_STATUS_IGNORE);
}

/// On 4 ranks.
void call_collectives(const Job& job) {
  std::vector<double> out(8192);
  std::vector<double> in(8192);
  MPI_Comm all = MPI_COMM_WORLD;
  const std::array counts{1, 2, 3, 4};
  const std::array starts{0, 10, 20, 30};
  std::array<int, 4> own_counts{};
  own_counts.fill(counts.at(job.rank));
  MPI_Bcast(in.data(), 5, MPI_DOUBLE, 2, all);
  MPI_Reduce(out.data(), in.data(), 6, MPI_DOUBLE, MPI_SUM, 1, all);
  MPI_Allreduce(MPI_IN_PLACE, in.data(), 4096, MPI_DOUBLE, MPI_SUM, all);
  MPI_Exscan(out.data(), in.data(), 1, MPI_DOUBLE, MPI_SUM, all);
  MPI_Gatherv(job.rank == 0 ? MPI_IN_PLACE : out.data(), own_counts[0],
              job.rank == 0 ? MPI_DATATYPE_NULL : MPI_DOUBLE, in.data(), counts.data(),
              starts.data(), MPI_DOUBLE, 0, all);
  MPI_Scatter(out.data(), 7, MPI_DOUBLE, in.data(), 7, MPI_DOUBLE, 3, all);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in.data(), 8, MPI_DOUBLE, all);
  MPI_Alltoallv(out.data(), counts.data(), starts.data(), MPI_DOUBLE, in.data(), own_counts.data(),
                starts.data(), MPI_DOUBLE, all);
  MPI_Reduce_scatter_block(out.data(), in.data(), 9, MPI_DOUBLE, MPI_SUM, all);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ialltoall(out.data(), 10, MPI_DOUBLE, in.data(), 10, MPI_DOUBLE, all, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);

  const std::array extents{2, 2};
  const std::array periodic{0, 0};
  MPI_Comm grid = MPI_COMM_NULL;
  MPI_Cart_create(all, 2, extents.data(), periodic.data(), 0, &grid);
  MPI_Neighbor_alltoall(out.data(), 11, MPI_DOUBLE, in.data(), 11, MPI_DOUBLE, grid);
  MPI_Comm column = MPI_COMM_NULL;
  MPI_Cart_sub(grid, std::array{1, 0}.data(), &column);
  MPI_Allreduce(out.data(), in.data(), 12, MPI_DOUBLE, MPI_SUM, column);
}

void access_windows(const Job& job) {
  std::vector<double> values(16);
  MPI_Win window = MPI_WIN_NULL;
  void* base = nullptr;
  MPI_Win_allocate(16 * sizeof(double), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD,
                   static_cast<void*>(&base), &window);
  MPI_Win_fence(0, window);
  MPI_Put(values.data(), 3, MPI_DOUBLE, job.next(), 0, 3, MPI_DOUBLE, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);

  MPI_Group all = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &all);
  std::array<MPI_Group, 2> groups{};
  MPI_Group_incl(all, 1, std::array{job.previous()}.data(), groups.data());
  MPI_Group_incl(all, 1, std::array{job.next()}.data(), &groups[1]);
  MPI_Win_post(groups[0], 0, window);
  MPI_Win_start(groups[1], 0, window);
  MPI_Accumulate(values.data(), 5, MPI_DOUBLE, job.next(), 0, 5, MPI_DOUBLE, MPI_SUM, window);
  MPI_Win_complete(window);
  MPI_Win_wait(window);

  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_lock(MPI_LOCK_SHARED, job.next(), 0, window);
  MPI_Get(values.data(), 7, MPI_DOUBLE, job.next(), 0, 7, MPI_DOUBLE, window);
  MPI_Win_unlock(job.next(), window);
  MPI_Win_free(&window);
}

void call_what_is_not_priced(const Job& job) {
  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, job.rank, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  MPI_Comm bridge = MPI_COMM_NULL;
  MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, job.next(), 0, &bridge);
  MPI_Barrier(bridge);
  MPI_Sendrecv_replace(std::array<double, 2>{}.data(), 2, MPI_DOUBLE, 0, 0, 0, 0, bridge,
                       MPI_STATUS_IGNORE);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  if (MPI_Send(nullptr, 1, MPI_DATATYPE_NULL, job.p, 0, MPI_COMM_WORLD) == MPI_SUCCESS)
    MPI_Abort(MPI_COMM_WORLD, 3);
}

}  // namespace

Scenarios all_calls() {
  return {{"messages", trade_messages},
          {"collectives", call_collectives},
          {"windows", access_windows},
          {"unpriced", call_what_is_not_priced}};
}

}  // namespace mpi_job

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
