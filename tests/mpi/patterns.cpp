#include <array>
#include <chrono>
#include <csignal>
#include <ctime>
#include <thread>
#include <vector>

#include <mpi.h>

#include "scenarios.hpp"

namespace mpi_job {
namespace {

double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + (1e-9 * static_cast<double>(time.tv_nsec));
}

void compute_for(double seconds) {
  for (const double end = thread_seconds() + seconds; thread_seconds() < end;) continue;
}

void shift(const Job& job, int words) {
  std::vector<double> values(words);
  MPI_Sendrecv_replace(values.data(), words, MPI_DOUBLE, job.next(), 0, job.previous(), 0,
                       MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void solve(const Job& job) {
  for (int iteration = 0; iteration < 10; ++iteration) {
    shift(job, job.size);
    double sum = 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
}

void run_pipeline(const Job& job, double stage_seconds) {
  double value = 0;
  for (int block = 0; block < job.size; ++block) {
    if (job.rank > 0)
      MPI_Recv(&value, 1, MPI_DOUBLE, job.rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    compute_for(stage_seconds);
    if (job.rank + 1 < job.p) MPI_Send(&value, 1, MPI_DOUBLE, job.rank + 1, 0, MPI_COMM_WORLD);
  }
}

/// The root of a short broadcast goes on at once, so the two ranks compute side by side.
void send_one_way(const Job& job) {
  for (int sender = 0; sender < 2; ++sender) {
    double value = 0;
    if (job.rank != sender) compute_for(0.1);
    MPI_Bcast(&value, 1, MPI_DOUBLE, sender, MPI_COMM_WORLD);
  }
}

/// One call trades with either side, so its partners change from step to step.
void trade_along_a_line(const Job& job) {
  for (int iteration = 0; iteration < 10; ++iteration) {
    compute_for(0.01);
    for (const int other : {job.rank - 1, job.rank + 1}) {
      if (other >= 0 && other < job.p)
        MPI_Sendrecv_replace(std::array<int, 1>{}.data(), 1, MPI_INT, other, 0, other, 0,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
}

void work_between_polls(const Job& /*job*/) {
  for (int piece = 0; piece < 100'000; ++piece) {
    for (const double end = MPI_Wtime() + 1e-6; MPI_Wtime() < end;) continue;
    int is_there = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &is_there, MPI_STATUS_IGNORE);
  }
}

void poll(const Job& job, bool sleeps) {
  int value = 0;
  if (job.rank == 0) {
    compute_for(0.3);
    for (int rank = 1; rank < job.p; ++rank) MPI_Send(&value, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
    return;
  }
  for (int is_there = 0; is_there == 0;) {
    MPI_Iprobe(0, 0, MPI_COMM_WORLD, &is_there, MPI_STATUS_IGNORE);
    if (sleeps) std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void overlap(const Job& job) {
  std::array<int, 2> values{};
  std::array<MPI_Request, 2> requests{};
  MPI_Irecv(values.data(), 1, MPI_INT, job.previous(), 0, MPI_COMM_WORLD, requests.data());
  MPI_Isend(&values[1], 1, MPI_INT, job.next(), 0, MPI_COMM_WORLD, &requests[1]);
  compute_for(0.02);
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
}

/// No order of rendezvous would get through this.
void rely_on_buffering(const Job& job) {
  int value = 0;
  MPI_Send(&value, 1, MPI_INT, job.next(), 0, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Recv(&value, 1, MPI_INT, job.previous(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  // Rank 0 needs the end of the barrier before it sends what rank 1 needs before it looks.
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  if (job.rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (job.rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 1, MPI_COMM_WORLD);
}

void name_regions(const Job& job) {
  MPI_Pcontrol(1, "force");
  compute_for(0.01);
  shift(job, 1);
  MPI_Pcontrol(-1, "force");
  MPI_Pcontrol(0);
  shift(job, 2);
}

void stream_through_memory(const Job& job) {
  std::vector<double> values(std::size_t{1} << 21, 1);
  for (int iteration = 0; iteration < 30; ++iteration) {
    for (double& value : values) value = (value + job.size) / 2;
    MPI_Allreduce(MPI_IN_PLACE, values.data(), 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  }
}

void compute_with_openmp(const Job& /*job*/) {
  compute_for(0.05);
#pragma omp parallel for schedule(static)
  for (int part = 0; part < 12; ++part) compute_for(0.025);
  MPI_Barrier(MPI_COMM_WORLD);
}

void call_from_threads(const Job& job) {
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (int tag = 0; tag < 3; ++tag) {
    threads.emplace_back([&job, tag] {
      for (int round = 0; round < 50; ++round)
        MPI_Sendrecv_replace(std::array<int, 2>{}.data(), 2, MPI_INT, job.next(), tag,
                             job.previous(), tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    });
  }
}

void spin_on_shared_memory(const Job& job) {
  MPI_Win window = MPI_WIN_NULL;
  void* base = nullptr;
  MPI_Win_allocate_shared(sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&base),
                          &window);
  volatile int* own = static_cast<int*>(base);
  *own = 0;
  MPI_Barrier(MPI_COMM_WORLD);
  if (job.rank > 0) *(own - 1) = 1;
  while (job.rank + 1 < job.p && *own == 0) continue;
  MPI_Win_free(&window);
}

}  // namespace

Scenarios patterns() {
  return {{"solves", solve},
          {"pipeline", [](const Job& job) { run_pipeline(job, 0.02); }},
          {"empty-pipeline", [](const Job& job) { run_pipeline(job, 0); }},
          {"sends-one-way", send_one_way},
          {"spins", [](const Job& job) { poll(job, false); }},
          {"polls-and-sleeps", [](const Job& job) { poll(job, true); }},
          {"trades-along-a-line", trade_along_a_line},
          {"works-between-polls", work_between_polls},
          {"overlaps", overlap},
          {"relies-on-buffering", rely_on_buffering},
          {"names-regions", name_regions},
          {"streams", stream_through_memory},
          {"openmp", compute_with_openmp},
          {"threads-call-at-once", call_from_threads},
          {"spins-on-shared-memory", spin_on_shared_memory},
          {"shifts",
           [](const Job& job) {
             for (int round = 0; round < job.size; ++round) shift(job, 1);
           }},
          {"dies", [](const Job& job) {
             solve(job);
             MPI_Barrier(MPI_COMM_WORLD);
             if (job.rank == 1) std::raise(SIGKILL);
             MPI_Barrier(MPI_COMM_WORLD);
           }}};
}

}  // namespace mpi_job
