// A row of particles drifts through a periodic square, and each counts those within reach.
#include <array>
#include <cmath>

#include <bsp/bsp.hpp>

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  env.spawn([](bsp::World& world) {
    bsp::Particles<2> atoms(world, {.high = 10, .periodic = true, .ghost_width = 1.5});
    bsp::Property<std::array<double, 2>> velocity(atoms, "velocity");
    if (world.rank() == 0) {
      for (int id = 0; id < 10; ++id) velocity[atoms.add(id, {id + 0.5, 0.5})] = {0.25, 0.5};
    }

    long pairs = 0;
    for (int step = 0; step < 20; ++step) {
      atoms.migrate();
      atoms.build_ghosts();
      auto& x = atoms.positions();
      for (const auto& own : x.owned()) {
        for (const auto& other : x.all())
          if (&other != &own && std::hypot(own[0] - other[0], own[1] - other[1]) < 1.5) ++pairs;
      }
      for (std::size_t i = 0; i < atoms.size(); ++i)
        x[i] = {x[i][0] + velocity[i][0], x[i][1] + velocity[i][1]};
    }
    world.log_once(bsp::all_reduce(world, pairs, std::plus<>()), " neighbours in 20 steps");
  });
}
