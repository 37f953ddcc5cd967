#include <algorithm>
#include <numeric>
#include <random>

#include <mpi.h>

#include <bsp/bsp.hpp>

#include "bench/cases.hpp"
#include "bench/mpi_exchange.hpp"
#include "bench/timing.hpp"

namespace apps::bench {
namespace {

Comparison empty(bsp::World& world, double seconds) {
  return compare(seconds, [&] { world.sync(); }, [] { check_mpi(MPI_Barrier(MPI_COMM_WORLD)); });
}

Comparison sum_of_doubles(bsp::World& world, double seconds) {
  // The terms change with every call, so a stale one shows.
  const double p = world.size();
  const auto checked = [&](auto sum) {
    return [&, sum, turn = 0.0]() mutable {
      ++turn;
      if (sum(turn + world.rank()) != (p * turn) + (p * (p - 1) / 2))
        require_correct(false, "all_reduce");
    };
  };
  return compare(seconds,
                 checked([&](double term) { return bsp::all_reduce(world, term, std::plus{}); }),
                 checked([](double term) {
                   double sum = 0;
                   check_mpi(MPI_Allreduce(&term, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
                   return sum;
                 }));
}

/// A rank's writes: one to each element of the next rank's array, in random order.
struct Scatter {
  Scatter(int rank, std::size_t count) : indices(count), values(count) {
    std::iota(indices.begin(), indices.end(), 0);
    std::ranges::shuffle(indices, std::mt19937(rank));
    std::iota(values.begin(), values.end(), 0.5 + (1e6 * rank));
  }

  [[nodiscard]] bool has_landed_in(std::span<const double> array) const {
    return std::ranges::equal(indices, values, {},
                              [&](std::uint32_t index) { return array[index]; });
  }

  std::vector<std::uint32_t> indices;
  std::vector<double> values;
};

using Put = void (*)(bsp::Array<double>&, int, std::span<const std::uint32_t>,
                     std::span<const double>);

void put_each(bsp::Array<double>& array, int target, std::span<const std::uint32_t> indices,
              std::span<const double> values) {
  for (std::size_t i = 0; i < indices.size(); ++i) array.put(target, indices[i], values[i]);
}

void put_indexed(bsp::Array<double>& array, int target, std::span<const std::uint32_t> indices,
                 std::span<const double> values) {
  array.put_indexed(target, indices, values);
}

auto scattered(std::size_t count, Put put) {
  return [count, put](bsp::World& world, double seconds) {
    const Scatter own(world.rank(), count);
    const int target = world.next_rank();
    bsp::Array<double> array(world, count);
    std::vector<double> mpi_array(count);
    MpiExchange exchange(world.size());
    const auto ours = [&] {
      put(array, target, own.indices, own.values);
      world.sync();
    };
    const auto mpi = [&] { exchange.put(target, own.indices, own.values, mpi_array); };
    const Comparison comparison = compare(seconds, ours, mpi);

    const Scatter expected(world.prev_rank(), count);
    std::ranges::fill(array, 0);
    std::ranges::fill(mpi_array, 0);
    ours();
    mpi();
    require_correct(expected.has_landed_in(array.span()), "puts");
    require_correct(expected.has_landed_in(mpi_array), "the MPI exchange");
    return comparison;
  };
}

}  // namespace

std::vector<Case> superstep_cases() {
  return {{"empty", 0.6, empty},
          {"all_reduce of a double", 0.5, sum_of_doubles},
          {"1 word", 0.3, scattered(1, put_each)},
          {"256 scattered puts", 0.6, scattered(256, put_each)},
          {"65,536 scattered puts", 1.15, scattered(65536, put_each)},
          {"65,536 in one put_indexed", 0.8, scattered(65536, put_indexed)}};
}

}  // namespace apps::bench
