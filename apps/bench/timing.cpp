#include "bench/timing.hpp"

#include <algorithm>

#include <mpi.h>

namespace apps::bench {
namespace {

constexpr double batch_seconds = 1e-3;
constexpr int least_rounds = 5;

double time_batch(const Repeat& contender, int count) {
  check_mpi(MPI_Barrier(MPI_COMM_WORLD));
  const double start = MPI_Wtime();
  contender(count);
  double seconds = MPI_Wtime() - start;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD));
  return seconds;
}

int batch_for(const Repeat& contender) {
  // Lets buffers grow, and their pages be touched.
  time_batch(contender, 4);
  int count = 4;
  while (std::min(time_batch(contender, count), time_batch(contender, count)) < batch_seconds)
    count *= 2;
  return count;
}

}  // namespace

std::vector<double> median_seconds(const std::vector<Repeat>& contenders,
                                   const Schedule& schedule) {
  std::vector<int> batches;
  batches.reserve(contenders.size());
  for (const Repeat& contender : contenders) {
    batches.push_back(schedule.batch > 0 ? schedule.batch : batch_for(contender));
  }
  std::vector<std::vector<double>> samples(contenders.size());
  double spent = 0;
  for (std::size_t round = 0; round < least_rounds || spent < schedule.seconds; ++round) {
    for (std::size_t turn = 0; turn < contenders.size(); ++turn) {
      const std::size_t i = (round + turn) % contenders.size();
      const double seconds = time_batch(contenders[i], batches[i]);
      samples[i].push_back(seconds / batches[i]);
      spent += seconds;
    }
  }
  std::vector<double> medians(contenders.size());
  std::ranges::transform(samples, medians.begin(), median);
  return medians;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

void check_mpi(int result) {
  if (result != MPI_SUCCESS) throw std::runtime_error("MPI error " + std::to_string(result));
}

}  // namespace apps::bench
