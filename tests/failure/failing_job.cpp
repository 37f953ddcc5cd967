// A standalone program that makes the mistake that its argument names.

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <thread>

#include <bsp/bsp.hpp>

namespace {

void put_past_the_end(bsp::World& world) {
  bsp::Array<double> array(world, 64);
  if (world.rank() == 1) array.put(2, 60, std::vector<double>(8));
  world.sync("halo");
  world.sync();
}

void one_throws(bsp::World& world) {
  world.sync();
  if (world.rank() == 2) throw std::runtime_error("the mesh is tangled");
  for (;;) world.sync();
}

void all_abort(bsp::World& world) {
  world.abort("no input");
}

void one_returns(bsp::World& world) {
  if (world.rank() != 1) world.sync();
}

void throws_in_a_grid(bsp::World& world) {
  bsp::World row = world.split(world.rank() / 2);
  bsp::World column = world.split(world.rank() % 2);
  if (world.rank() == 3) throw std::runtime_error("the tile is singular");
  for (;;) {
    row.sync();
    column.sync();
  }
}

void killed_after_a_while(bsp::World& world) {
  for (int step = 0; step < 15; ++step) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    world.sync();
  }
  std::raise(SIGKILL);
}

/// The last rank dies after a while alone. Rank 1 is computing then, and the others wait.
void killed_in_a_group(bsp::World& world) {
  bsp::World alone = world.split(world.rank());
  if (world.rank() == 1) std::this_thread::sleep_for(std::chrono::seconds(30));
  if (world.rank() != world.size() - 1) return;
  for (int step = 0; step < 20; ++step) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    alone.sync("alone");
  }
  std::raise(SIGKILL);
}

void no_mistake(bsp::World& world) {
  world.log("hello from ", world.rank());
  world.log_once("of ", world.size());
}

/// Without those of files, which a library may touch for the first time at any moment.
long resident_pages() {
  long total = 0;
  long resident = 0;
  long of_files = 0;
  std::ifstream("/proc/self/statm") >> total >> resident >> of_files;
  return resident - of_files;
}

/// Prints how many pages, mappings and descriptors the splits after the first 500 have cost.
void five_thousand_splits(bsp::World& world) {
  const auto usage = [] {
    std::ifstream maps("/proc/self/maps");
    return std::array{resident_pages(), std::count(std::istreambuf_iterator<char>(maps), {}, '\n'),
                      std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {})};
  };
  std::array<long, 3> early{};
  for (int turn = 0; turn < 5000; ++turn) {
    if (turn == 500) early = usage();
    bsp::World group = world.split((world.rank() + turn) % 3 / 2);
    if (bsp::all_reduce(group, 1, std::plus{}) != group.size()) world.abort("wrong sum");
  }
  std::array gained = usage();
  std::ranges::transform(gained, early, gained.begin(), std::minus{});
  bsp::all_reduce(world, gained, std::ranges::max);
  world.log_once(gained[0], ' ', gained[1], ' ', gained[2]);
}

void millions_of_supersteps(bsp::World& world) {
  bsp::Var<int> cell(world);
  long early_pages = 0;
  for (int step = 0; step < 4'000'000; ++step) {
    if (step == 100'000) early_pages = resident_pages();
    cell.put(world.next_rank(), step);
    world.sync(step < 50'000 || step % 20 == 0 ? std::to_string(step) : "same");
  }
  world.log_once(bsp::all_reduce(world, resident_pages() - early_pages, std::ranges::max));
}

void millions_in_a_group(bsp::World& world) {
  bsp::World group = world.split(0);
  millions_of_supersteps(group);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(bsp::World&)> blocks{
      {"put-past-the-end", put_past_the_end},
      {"one-throws", one_throws},
      {"all-abort", all_abort},
      {"one-returns", one_returns},
      {"throws-in-a-grid", throws_in_a_grid},
      {"five-thousand-splits", five_thousand_splits},
      {"killed", killed_after_a_while},
      {"killed-in-a-group", killed_in_a_group},
      {"millions-in-a-group", millions_in_a_group},
      {"no-mistake", no_mistake},
      {"millions-of-supersteps", millions_of_supersteps}};
  bsp::Environment environment(argc, argv);
  environment.spawn(argc > 2 ? std::stoi(argv[2]) : environment.available_ranks(),
                    blocks.at(argv[1]));
}
