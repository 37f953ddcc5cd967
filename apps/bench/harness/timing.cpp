#include "bench/harness/timing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include <mpi.h>

namespace apps::bench {
namespace {

constexpr double batch_seconds = 1e-3;

double time_batch(const Repeat& contender, int count) {
  check_mpi(MPI_Barrier(MPI_COMM_WORLD));
  const double start = MPI_Wtime();
  contender(count);
  double seconds = MPI_Wtime() - start;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD));
  return seconds;
}

int batch_for(const Repeat& contender) {
  // A warm-up, in which buffers grow and their pages are touched.
  time_batch(contender, 4);
  int count = 4;
  while (std::min(time_batch(contender, count), time_batch(contender, count)) < batch_seconds)
    count *= 2;
  return count;
}

class Samples {
 public:
  Samples(const Repeat& contender, const Plan& plan) : contender_(contender), batch_(plan.batch) {
    if (contender && batch_ == 0) batch_ = batch_for(contender);
  }

  /// Times one more batch, and returns its duration in seconds.
  double add() {
    if (!contender_) return 0;
    const double seconds = time_batch(contender_, batch_);
    seconds_.push_back(seconds / batch_);
    return seconds;
  }

  [[nodiscard]] std::optional<double> median() {
    if (seconds_.empty()) return std::nullopt;
    std::ranges::sort(seconds_);
    return (seconds_[seconds_.size() / 2] + seconds_[(seconds_.size() - 1) / 2]) / 2;
  }

 private:
  const Repeat& contender_;
  int batch_;
  std::vector<double> seconds_;
};

}  // namespace

Comparison compare(const Plan& plan, const Contenders& contenders) {
  std::vector judged{Samples(contenders.ours, plan), Samples(contenders.baseline, plan)};
  for (const Repeat& other : contenders.other_baselines) judged.emplace_back(other, plan);
  std::array extra_baselines{Samples(contenders.boost, plan), Samples(contenders.one_sided, plan)};
  double spent = 0;
  std::array<double, 2> spent_by_rival{};
  for (int round = 0; round < plan.least_rounds || spent < plan.seconds; ++round) {
    for (std::size_t i = 0; i < judged.size(); ++i)
      spent += judged[(round + i) % judged.size()].add();
    // A much slower contender is run less often, so that it does not dominate the running time.
    for (std::size_t i = 0; i < extra_baselines.size(); ++i) {
      if (spent_by_rival[i] < spent) spent_by_rival[i] += extra_baselines[i].add();
    }
  }
  double fastest = HUGE_VAL;
  for (Samples& baseline : std::span(judged).subspan(1))
    fastest = std::min(fastest, baseline.median().value_or(0));
  return {judged[0].median().value_or(0), fastest, extra_baselines[0].median(),
          extra_baselines[1].median()};
}

void require_correct(bool is_correct, const std::string& what) {
  int everywhere = is_correct ? 1 : 0;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD));
  if (everywhere == 0) throw std::runtime_error("wrong data after " + what);
}

void check_mpi(int result) {
  if (result != MPI_SUCCESS) throw std::runtime_error("MPI error " + std::to_string(result));
}

}  // namespace apps::bench
