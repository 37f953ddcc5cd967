#include <cmath>

#include "bench/cases.hpp"
#include "bench/harness/halo_race.hpp"

// A halo beside as much compute as it takes alone. The compute is a fixed amount of work, so it
// gets longer by whatever processor time the transfer takes from it.

namespace apps::bench {
namespace {

constexpr std::size_t overlapped_count = (std::size_t{2} << 20) / sizeof(double);
constexpr int slice_count = 64;

/// Work in slices, with a call of `between` after each.
class SlicedWork {
 public:
  /// Collective.
  explicit SlicedWork(double seconds) {
    const double start = MPI_Wtime();
    run([] {});
    double rounds = static_cast<double>(rounds_) * seconds / (MPI_Wtime() - start);
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, &rounds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD));
    // Under simulation compute takes no time.
    rounds_ = static_cast<long>(std::min(rounds, seconds * 1e8));
  }

  template <class Between>
  void run(Between between) {
    for (int slice = 0; slice < slice_count; ++slice) {
      double value = result_;
      for (long round = 0; round < rounds_; ++round) value = (0.5 * value) + 1;
      result_ = value;
      between();
    }
  }

 private:
  long rounds_ = 20'000;
  volatile double result_ = 0;
};

enum class Beside : std::uint8_t { mpi, longer_part };

auto overlapped(Beside beside, bool uses_sync) {
  return [=](bsp::World& world, const Plan& whole_plan) {
    const Plan plan = whole_plan.one_at_a_time(2);
    HaloRace race(world, overlapped_count,
                  of_ring_neighbours(world, overlapped_count, first_indices(overlapped_count)));
    const Repeat transfer =
        repeating([&] { race.theirs.exchange(MpiHalo::Way::sends_first, race.owned); });
    const double transfer_seconds =
        compare(whole_plan.one_at_a_time(0), {transfer, transfer}).baseline_seconds;
    SlicedWork work(transfer_seconds);
    const Repeat compute = repeating([&] { work.run([] {}); });
    const double compute_seconds =
        compare(whole_plan.one_at_a_time(0), {compute, compute}).baseline_seconds;

    bsp::Array<double> ghosts(world, std::span(race.ghosts));
    const auto start = [&] {
      if (!uses_sync) return race.ours.start(race.owned, race.ghosts);
      for (const auto& [target, first] : ring_targets(world, overlapped_count))
        ghosts.put(target, first, race.owned);
      return world.start_sync();
    };
    const auto in_bsp = [&] {
      bsp::Pending<void> ready = start();
      work.run([&] { ready.test(); });
      ready.wait();
    };
    Comparison times = race.run(plan, in_bsp, [&](MpiHalo::Way way) {
      race.theirs.start(way, race.owned);
      work.run([&] { race.theirs.test(); });
      race.theirs.wait();
    });
    if (beside == Beside::longer_part)
      times.baseline_seconds = std::max(transfer_seconds, compute_seconds);
    return times;
  };
}

}  // namespace

std::vector<Case> overlap_cases() {
  return {
      {"2 MiB halo, beside MPI with MPI_Test", {.two_hosts = 1}, overlapped(Beside::mpi, false)},
      {"2 MiB halo, beside its longer part",
       {.two_hosts = 1.2},
       overlapped(Beside::longer_part, false)},
      {"2 MiB put and start_sync, likewise", {}, overlapped(Beside::longer_part, true)}};
}

}  // namespace apps::bench
