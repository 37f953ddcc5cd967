#include <bsp/bsp.hpp>
#include <bsp/checkpoint/checkpoint.hpp>
#include <bsp/checkpoint/stop_signal.hpp>

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  env.spawn([](bsp::World& world) {
    bsp::StopSignal stop(world);
    const bsp::Grid<3> grid(world, {48, 48, 48}, {.ghosts = 1, .periodic = true});
    bsp::Field<double, 3> u(grid), next(grid);
    int step = 0;

    bsp::Checkpoint checkpoint(world, "heat.h5");
    checkpoint.add("step", step);
    checkpoint.add("u", u);
    if (!checkpoint.restore() && grid.owned().contains({0, 0, 0})) u(0, 0, 0) = 1;

    const auto diffuse = [&](bsp::Index i, bsp::Index j, bsp::Index k) {
      const double around = u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) +
                            u(i, j, k - 1) + u(i, j, k + 1);
      next(i, j, k) = (0.25 * u(i, j, k)) + (0.125 * around);
    };
    while (step < 100 && !stop.has_arrived()) {
      bsp::Pending<void> ghosts = grid.start_fill_ghosts(u);
      grid.interior().for_each(diffuse);
      ghosts.wait();
      for (const bsp::Box<3>& box : grid.boundary()) box.for_each(diffuse);
      std::swap(u, next);
      if (++step % 40 == 0) checkpoint.save();
    }
    checkpoint.save();

    double heat = 0;
    grid.owned().for_each([&](auto... point) { heat += u(point...); });
    world.log_once("step ", step, ": total heat ", bsp::all_reduce(world, heat, std::plus<>()));
  });
  return bsp::StopSignal::exit_status();
}
