#include <algorithm>

#include "bench/cases.hpp"
#include "bench/harness/mpi_ghosts.hpp"
#include "heat/stepper.hpp"

namespace apps::bench {
namespace {

/// The time step of bsp-heat in plain MPI, with the same kernels and overlap.
template <std::size_t D>
class MpiStepper {
 public:
  MpiStepper(const bsp::Grid<D>& grid, const heat::Wave<D>& wave)
      : grid_(grid), ghosts_(grid, {}, MpiGhosts::Packing::by_hand), now_(grid), next_(grid) {
    wave.write_to(now_.view());
  }

  void step() {
    const std::array fields{now_.values().data()};
    ghosts_.start(fields);
    heat::diffuse_interior(grid_, now_, next_, [&] { ghosts_.test(); });
    ghosts_.wait(fields);
    heat::diffuse_boundary(grid_, now_, next_);
    std::swap(now_, next_);
  }

  [[nodiscard]] std::span<const double> values() const { return now_.values(); }

 private:
  const bsp::Grid<D>& grid_;
  MpiGhosts ghosts_;
  bsp::Field<double, D> now_;
  bsp::Field<double, D> next_;
};

template <std::size_t D>
auto step_at(std::size_t n) {
  return [n](bsp::World& world, const Plan& plan) {
    const bsp::Grid<D> grid(world, n);
    const heat::Wave<D> wave(n, grid.owned());
    heat::CpuStepper<D> ours(world, grid, wave);
    MpiStepper<D> theirs(grid, wave);
    const Contenders sides(repeating([&] { ours.step(); }), repeating([&] { theirs.step(); }));
    sides.ours(3);
    sides.baseline(3);
    require_correct(std::ranges::equal(ours.field().values(), theirs.values()),
                    "steps of bsp-heat");
    return compare(plan, sides);
  };
}

}  // namespace

std::vector<Case> heat_cases() {
  return {{"bsp-heat step, --size 128", {.node = 1, .two_hosts = 1}, step_at<2>(128)},
          {"bsp-heat step, --size 1024", {.node = 1, .two_hosts = 1}, step_at<2>(1024)},
          {"bsp-heat step, --dims 3 --size 64", {.node = 1, .two_hosts = 1}, step_at<3>(64)}};
}

}  // namespace apps::bench
