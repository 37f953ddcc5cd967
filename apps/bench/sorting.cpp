#include <algorithm>
#include <memory>
#include <numeric>

#include <mpi.h>

#include "bench/cases.hpp"
#include "sort/keys.hpp"
#include "sort/sample_sort.hpp"

namespace apps::bench {
namespace {

using sort::Key;
using sort::Sample;

std::vector<int> offsets_of(const std::vector<int>& counts) {
  std::vector<int> offsets(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), offsets.begin() + 1);
  return offsets;
}

/// `sort::sample_sort` with its communication in MPI. Every rank must have enough keys for a full
/// sample.
void mpi_sample_sort(int rank, int p, std::vector<Key>& keys) {
  std::ranges::sort(keys);
  const std::vector<Sample> own = sort::take_samples(keys, rank, p);
  const auto sample_bytes = static_cast<int>(std::span(own).size_bytes());
  std::vector<Sample> samples(rank == 0 ? own.size() * p : 0);
  check_mpi(MPI_Gather(own.data(), sample_bytes, MPI_BYTE, samples.data(), sample_bytes, MPI_BYTE,
                       0, MPI_COMM_WORLD));
  std::vector<Sample> splitters = sort::choose_splitters(samples, p);
  check_mpi(MPI_Bcast(splitters.data(), static_cast<int>(std::span(splitters).size_bytes()),
                      MPI_BYTE, 0, MPI_COMM_WORLD));

  const std::vector<std::size_t> counts = sort::count_parts(keys, rank, splitters);
  const std::vector<int> sent(counts.begin(), counts.end());
  std::vector<int> received(p);
  check_mpi(MPI_Alltoall(sent.data(), 1, MPI_INT, received.data(), 1, MPI_INT, MPI_COMM_WORLD));
  const std::vector<int> places = offsets_of(received);
  const auto runs = std::make_unique_for_overwrite<Key[]>(places.back());
  check_mpi(MPI_Alltoallv(keys.data(), sent.data(), offsets_of(sent).data(), MPI_UINT64_T,
                          runs.get(), received.data(), places.data(), MPI_UINT64_T,
                          MPI_COMM_WORLD));
  sort::merge_runs(std::span(runs.get(), places.back()), {received.begin(), received.end()}, keys);
}

Comparison time_sorting(bsp::World& world, const Plan& plan) {
  const auto input =
      sort::make_keys("uniform", std::size_t{250'000} * world.size(), world.rank(), world.size());
  std::vector<Key> ours;
  std::vector<Key> theirs;
  const Comparison comparison =
      compare(plan.one_at_a_time(4),
              {repeating([&] { sort::sample_sort(world, ours = input); }),
               repeating([&] { mpi_sample_sort(world.rank(), world.size(), theirs = input); })});
  require_correct(ours == theirs && std::ranges::is_sorted(ours), "sorting");
  return comparison;
}

}  // namespace

std::vector<Case> sorting_cases() {
  return {{"sample sort, 250,000 keys a rank", {.node = 1.05}, time_sorting}};
}

}  // namespace apps::bench
