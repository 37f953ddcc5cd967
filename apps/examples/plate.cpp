// Jacobi's method for the temperature of a square plate, one of whose edges is held at 1.
#include <bsp/bsp.hpp>

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  env.spawn([](bsp::World& world) {
    using bsp::Index;
    const bsp::Grid<2> grid(world, {15, 15});
    bsp::Field<double, 2> u(grid), next(grid);
    grid.ghosted().for_each([&](Index i, Index j) {
      if (i == -1) u(i, j) = next(i, j) = 1;
    });

    for (int step = 0; step < 1000; ++step) {
      grid.fill_ghosts(u, "halo");
      grid.owned().for_each([&](Index i, Index j) {
        next(i, j) = (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)) / 4;
      });
      std::swap(u, next);
    }
    if (grid.owned().contains({7, 7})) world.log("the centre is at ", u(7, 7));
  });
}
