// A standalone program that does what its argument names, for tests of BSP_RANKS.

#include <cerrno>
#include <chrono>
#include <map>
#include <string>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

#include <bsp/bsp.hpp>
#include <bsp/interop/mpi.hpp>

namespace {

void says_whether_mpi_runs(bsp::World& world) {
  int has_started = 0;
  MPI_Initialized(&has_started);
  world.log_once(bsp::all_reduce(world, 1, std::plus{}), " ranks, MPI ", has_started);
}

[[gnu::noinline]] int needs_a_deep_stack() {
  std::array<volatile char, std::size_t{20} << 20> local;
  local[0] = 1;
  return local[0] == 1 ? 1 : 0;
}

void overflows(bsp::World& world) {
  if (world.rank() == 2) world.log(needs_a_deep_stack());
}

void syncs_inside_catch(bsp::World& world) {
  int found = -1;
  try {
    try {
      throw std::runtime_error(std::to_string(world.rank()));
    } catch (const std::exception&) {
      errno = 1000 + world.rank();
      world.sync();
      if (errno != 1000 + world.rank()) world.abort("another rank's errno");
      throw;
    }
  } catch (const std::runtime_error& error) {
    found = std::stoi(error.what());
  }
  if (found != world.rank()) world.abort("another rank's exception");
}

void deadlocks(bsp::World& world) {
  bsp::World other = world.split(0);
  (world.rank() == 0 ? world : other).sync();
}

void one_is_slow(bsp::World& world) {
  if (world.rank() == 1) std::this_thread::sleep_for(std::chrono::milliseconds(400));
  world.sync("nap");
}

void syncs_in_a_static(bsp::World& world) {
  static const int rank_count = bsp::all_reduce(world, 1, std::plus{});
  world.log_once(rank_count);
}

void joins_a_slow_thread(bsp::World& /*world*/) {
  std::thread([] { std::this_thread::sleep_for(std::chrono::seconds(3)); }).join();
}

void syncs_in_openmp(bsp::World& world) {
  int own = 0;
  int total = 0;
  const std::thread::id first_thread = std::this_thread::get_id();
#pragma omp parallel num_threads(2)
  for (int step = 0; step < 3; ++step) {
#pragma omp atomic
    ++own;
#pragma omp barrier
    if (std::this_thread::get_id() == first_thread)
      total = bsp::all_reduce(world, own, std::plus{});
#pragma omp barrier
  }
  world.log_once("total ", total);
}

void syncs_alone(bsp::World& world) {
  bsp::World alone = world.split(world.rank());
  for (int step = 0; step < 40; ++step) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    alone.sync();
  }
}

/// The child returns from main, and so destroys its copy of the Environment.
int forks_between_blocks(bsp::Environment& environment) {
  const auto trade = [](bsp::World& world) {
    bsp::Array<int> array(world, 100'000);
    std::ranges::fill(array.span(), world.rank());
    array.put(world.next_rank(), 0, array.span());
    world.sync();
    world.log_once("from ", array[99'999]);
  };
  environment.spawn(trade);
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) return 0;
  int status = -1;
  waitpid(child, &status, 0);
  environment.spawn(trade);
  return status == 0 ? 0 : 1;
}

int sets_up_and_solves(bsp::Environment& environment, std::string_view ending) {
  environment.spawn([](bsp::World& world) { world.sync("set up"); });
  environment.spawn([&](bsp::World& world) {
    for (int step = 0; step < 2000; ++step) world.sync("solve");
    if (ending == "and-fails") world.abort("diverged");
  });
  if (ending == "and-exits") std::exit(0);
  return 0;
}

void two_wait_while_others_sync(bsp::World& world) {
  std::array pairs{world.split(world.rank() / 2), world.split(world.rank() / 2)};
  if (world.rank() < 2) pairs.at(world.rank()).sync();
  for (;;) pairs[0].sync();
}

}  // namespace

int main(int argc, char** argv) {
  const std::string name = argv[1];
  if (name == "attaches") {
    MPI_Init(&argc, &argv);
    try {
      std::ignore = bsp::attach(MPI_COMM_WORLD);
    } catch (const bsp::UsageError& error) {
      std::fputs(error.what(), stderr);
    }
    return MPI_Finalize();
  }
  bsp::Environment environment(argc, argv,
                               {.ranks = name == "chooses" ? std::optional(5) : std::nullopt});
  if (name == "one-works-alone") {
    environment.spawn(1, [](bsp::World&) { std::this_thread::sleep_for(std::chrono::seconds(2)); });
    return 0;
  }
  if (name == "sets-up-and-solves") return sets_up_and_solves(environment, argc > 2 ? argv[2] : "");
  if (name == "forks") return forks_between_blocks(environment);
  if (name == "opens") std::ignore = environment.open();
  const std::map<std::string, void (*)(bsp::World&)> blocks{
      {"counts", says_whether_mpi_runs},
      {"chooses", says_whether_mpi_runs},
      {"overflows", overflows},
      {"syncs-inside-catch", syncs_inside_catch},
      {"deadlocks", deadlocks},
      {"two-wait-while-others-sync", two_wait_while_others_sync},
      {"one-is-slow", one_is_slow},
      {"syncs-in-a-static", syncs_in_a_static},
      {"joins-a-slow-thread", joins_a_slow_thread},
      {"syncs-in-openmp", syncs_in_openmp},
      {"syncs-alone", syncs_alone}};
  environment.spawn(blocks.at(name));
  if (name == "counts") environment.spawn(2, says_whether_mpi_runs);
}
