// The code blocks of the manual of 0.1.0, each made whole. What stands between "Quoted" and "End"
// is the manual's own text, and stays as it is when the interface changes.
#include <iostream>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include <bsp/bsp.hpp>
#include <bsp/cost/prediction.hpp>
#include <bsp/gpu/gpu.hpp>
#include <bsp/interop/mpi.hpp>

#include "released.hpp"

namespace {

void shift(int argc, char** argv) {
  // Quoted from README.md.
  bsp::Environment env(argc, argv);
  env.spawn([](bsp::World& world) {
    bsp::Array<double> x(world, 1024);
    x.put(world.next_rank(), 0, 1.0 + world.rank());
    world.work(2048);
    world.sync("shift");
    const double total = bsp::all_reduce(world, x[0], std::plus<>{});
    world.log_once("total ", total);
  });
  // End.
}

void groups(bsp::World& world) {
  const int columns = 2;
  const int owner = 1;
  std::vector<double> panel(3, 10.0 * world.rank());
  // Quoted from collectives.md.
  bsp::World row = world.split(world.rank() / columns);
  bsp::World column = world.split(world.rank() % columns);
  bsp::broadcast(row, panel, owner);
  // End.
  show(world, "groups", row.rank(), column.rank(), panel);
}

void halos(bsp::World& world) {
  const auto distribution = bsp::Distribution::block(12, world.size());
  const std::size_t own = distribution.first(world.rank());
  const std::vector<std::size_t> needed{11, 0, 5, 5, own};
  std::vector<double> owned(distribution.local_size(world.rank()));
  std::iota(owned.begin(), owned.end(), static_cast<double>(100 + own));
  std::vector<double> ghosts(needed.size());
  // Quoted from collectives.md.
  bsp::Halo halo(world, distribution, needed);  // global indices; one superstep
  halo.exchange(owned, ghosts);                 // ghosts[i] = element needed[i]
  halo.reverse(ghosts, owned);                  // element needed[i] += ghosts[i]
  // End.
  show(world, "halos", ghosts, owned);
}

// The second run gives `u` values, since the block as it stands only smooths zeros.
void smooth(bsp::World& world, bool has_values) {
  constexpr std::size_t n = 6;
  // Quoted from gpu.md.
  bsp::gpu::Device device(world);
  bsp::gpu::Array<double> u(device, n), v(device, n);
  // End.
  if (has_values) {
    const auto values = u.host_overwrite();
    std::iota(values.begin(), values.end(), 0.5 + world.rank());
  }
  // Quoted from gpu.md.
  device.launch({.name = "smooth", .flops = 2.0 * n, .bytes = 16.0 * n}, n - 2, bsp::gpu::read(u),
                bsp::gpu::update(v),
                [] BSP_KERNEL(std::size_t i, bsp::gpu::View<const double> a,
                              bsp::gpu::View<double> b) { b[i + 1] = 0.5 * (a[i] + a[i + 2]); });
  v.put(world.next_rank(), 0, v.slice(n - 2, 1));  // first, count
  world.sync();
  const double first = v.host_read()[0];
  // End.
  show(world, "smooth", first, v.host_read());
}

void blocks(int argc, char** argv) {
  bsp::Environment(argc, argv).spawn([](bsp::World& world) {
    groups(world);
    halos(world);
    smooth(world, false);
    smooth(world, true);
  });
}

void embedding(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm communicator = MPI_COMM_WORLD;
  const auto block = [](bsp::World& world) {
    int size = 0;
    MPI_Comm_size(bsp::mpi_communicator(world), &size);
    show(world, "block", size, bsp::all_reduce(world, world.rank(), std::plus{}));
  };
  // Quoted from embedding.md.
  bsp::Environment env = bsp::attach(communicator);  // collective; keep it
  env.spawn(block);                                  // any number of times

  bsp::Context solver = env.open();  // containers live from one run to the next
  solver.run(block);
  solver.close();
  // End.
  MPI_Finalize();
}

void prediction(int /*argc*/, char** /*argv*/) {
  // Quoted from cost-model.md.
  const bsp::Machine machine = bsp::Machine::load("machine.json");
  const bsp::Ledger ledger = bsp::Ledger::load("run.jsonl");
  const double seconds = bsp::predict(ledger, machine, {.ranks_per_node = 64}).predicted_seconds;
  // End.
  std::cout << seconds << ' ' << bsp::predict_file("run.jsonl", machine).predicted_seconds << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(int, char**)> programs{
      {"shift", shift},           {"blocks", blocks}, {"embedding", embedding},
      {"prediction", prediction}, {"tables", tables}, {"models", models}};
  programs.at(argc > 1 ? argv[1] : "shift")(argc, argv);
}
