// A standalone program that makes the mistake that its first argument names, on 4 ranks or more.
// With a second argument, it makes it in a group of the same ranks.
#include <chrono>
#include <csignal>
#include <map>
#include <optional>
#include <thread>

#include <unistd.h>

#include <bsp/bsp.hpp>

namespace {

using bsp::World;
using Array = bsp::Array<double>;

void compute_for_ever() {
  std::this_thread::sleep_for(std::chrono::hours(1));
}

/// Rank 1 does `mistake` with an array of 4.
template <class Mistake>
auto on_rank_1(Mistake mistake) {
  return [mistake](World& world) {
    Array array(world, 4);
    std::vector<double> two(2);
    if (world.rank() == 1) mistake(world, array, two);
    for (;;) world.sync();
  };
}

void to_a_destroyed_array(World& world) {
  std::optional<Array> array(std::in_place, world, 1);
  if (world.rank() == 1) array->put(2, 0, 1.0);
  if (world.rank() == 2) array.reset();
  world.sync();
}

void to_an_array_never_made(World& world) {
  std::optional<Array> array;
  if (world.rank() != 2) array.emplace(world, 1).put(2, 0, 1.0);
  world.sync();
}

void made_in_another_order(World& world) {
  std::optional<bsp::Queue<double>> queue;
  if (world.rank() == 1) queue.emplace(world);
  const Array array(world, 1);
  if (world.rank() != 1) queue.emplace(world);
  world.sync();
}

void made_with_another_type(World& world) {
  if (world.rank() == 1) {
    const bsp::Var<float> cell(world);
  } else {
    const bsp::Var<int> cell(world);
  }
  world.sync();
}

void in_different_collectives(World& world) {
  std::ignore =
      world.rank() == 1 ? bsp::all_reduce(world, 1, std::plus{}) : bsp::broadcast(world, 1);
}

void in_the_last_superstep(World& world) {
  Array array(world, 4);
  if (world.rank() == 1) array.put(2, 4, 1.0);
}

/// Only the target finds it, after the barrier, and nobody syncs this World again.
void before_the_last_sync(World& world) {
  Array array(world, 4);
  if (world.rank() == 1) array.put(2, 4, 1.0);
  world.sync();
}

void fails_while_one_computes(World& world) {
  if (world.rank() == 3) compute_for_ever();
  if (world.rank() < 2) throw std::runtime_error("no mesh");
  world.sync();
}

void groups_wait_for_each_other(World& world) {
  World row = world.split(world.rank() / 2);
  World column = world.split(world.rank() % 2);
  // A rank that has dropped a group polls while it waits.
  std::optional<World> dropped = world.split(0);
  if (world.rank() == 0) dropped.reset();
  if (world.rank() == 0 || world.rank() == 3) row.sync("row");
  column.sync("column");
}

void one_syncs_in_place_of_its_halo(World& world) {
  const std::array needed{static_cast<std::size_t>(world.next_rank())};
  bsp::Halo halo(world, bsp::Distribution::block(world.size(), world.size()), needed);
  const std::array owned{1.0};
  std::array ghosts{0.0};
  if (world.rank() != 1) halo.start(owned, ghosts, "ghosts").wait();
  world.sync("step");
}

void test_different_halos_for_ever(World& world) {
  const std::array needed{static_cast<std::size_t>(world.next_rank())};
  const auto blocks = bsp::Distribution::block(world.size(), world.size());
  std::array halos{bsp::Halo(world, blocks, needed), bsp::Halo(world, blocks, needed)};
  const std::array owned{1.0};
  std::array ghosts{0.0};
  bsp::Pending<void> pending = halos.at(world.rank() % 2).start(owned, ghosts);
  while (!pending.test()) {
  }
  pending.wait();
}

/// No mistake: rank 0 gives up its tests, and goes to the sync in which the others wait.
void tests_for_a_while(World& world) {
  World ring = world.neighbourhood({world.next_rank()});
  if (world.rank() != 0) world.sync();
  bsp::Pending<void> pending = ring.start_sync();
  const double start = bsp::clock_seconds();
  while (!pending.test() && bsp::clock_seconds() < start + 3.5) {
  }
  if (world.rank() == 0) world.sync();
  pending.wait();
}

void one_syncs_in_place_of_its_neighbourhood(World& world) {
  World ring = world.neighbourhood({world.next_rank()});
  if (world.rank() != 1) ring.sync("ghosts");
  world.sync("step");
}

void two_wait_while_one_computes(World& world) {
  std::array pairs{world.split(world.rank() > 0), world.split(world.rank() > 0)};
  if (world.rank() == 0) compute_for_ever();
  pairs.at(world.rank() - 1).sync();
}

/// No mistake: rank 2 waits for rank 1, which waits for rank 0, for long enough to be looked into.
void waits_in_a_chain(World& world) {
  World lower = world.split(world.rank() < 2);
  World upper = world.split(world.rank() > 0);
  if (world.rank() == 0) std::this_thread::sleep_for(std::chrono::seconds(4));
  lower.sync();
  upper.sync();
}

void is_late(World& world) {
  world.sync("first");
  if (world.rank() == 1) std::this_thread::sleep_for(std::chrono::seconds(68));
  world.sync("second");
}

/// The test stops and continues both processes while rank 0 waits.
void is_suspended(World& world) {
  world.log(getpid());
  for (int nap = 0; world.rank() == 1 && nap < 12; ++nap)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  world.sync();
  world.log_once("done");
}

void killed(World& world, int signal) {
  world.log(getpid());
  for (int step = 0; step < 15; ++step) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    world.sync();
  }
  if (world.rank() == 1) std::raise(signal);
  for (;;) world.sync();
}

/// Nobody closes the Context, and rank 1 leaves early as `how` says.
void leave_a_context(bsp::Environment& environment, const std::string& how) {
  bsp::Context context = environment.open();
  std::optional<World> group;
  context.run([&](World& world) { group = world.split(0); });
  if (how == "after-a-spawn") environment.spawn([](World&) {});
  std::optional<bsp::Context> newer;
  if (how == "for-an-older-one") newer = environment.open();
  if (environment.rank() == 1 && how == "by-exit") std::exit(0);
  if (environment.rank() == 1 && how != "not-at-all" && how != "not-but-by-exit") return;
  if (how == "before-a-spawn") environment.spawn([](World&) {});
  if (how == "before-an-open") newer = environment.open();
  context.run([&](World& world) {
    if (how == "while-one-fails" && world.rank() == 0) world.abort("no input");
    if (how == "before-an-inner-spawn") environment.spawn([](World&) {});
    (how == "for-a-group" ? *group : world).sync();
  });
  if (environment.rank() == 1 && how == "not-but-by-exit") std::exit(0);
}

/// No mistake: rank 1 keeps each Context a turn longer than the others do.
void drop_contexts(bsp::Environment& environment) {
  std::optional<bsp::Context> kept;
  for (int turn = 0; turn < 20; ++turn) {
    bsp::Context context = environment.open();
    context.run([](World& world) { world.sync(); });
    if (environment.rank() == 1) kept = std::move(context);
  }
}

/// All ranks catch a failure outside `run`. Then the others go on, and rank 1 does as `how` says.
void leave_a_failed_context(bsp::Environment& environment, const std::string& how) {
  bsp::Context context = environment.open();
  bsp::Context other = environment.open();
  try {
    std::ignore = bsp::broadcast(context.world(), 1, environment.rank());
  } catch (const bsp::Error&) {
    if (environment.rank() == 1 && how == "by-return") return;
  }
  (environment.rank() == 1 ? other : context).run([](World&) {});
}

void drop_a_context_and_compute(bsp::Environment& environment) {
  std::optional<bsp::Context> context = environment.open();
  context->run([](World&) {});
  if (environment.rank() == 1) {
    context.reset();
    compute_for_ever();
  } else {
    context->run([](World& world) { world.sync(); });
  }
}

void run_different_contexts(bsp::Environment& environment) {
  std::array contexts{environment.open(), environment.open()};
  contexts.at(environment.rank() % 2).run([](World&) {});
}

void get_stuck_before_a_context(bsp::Environment& environment) {
  if (environment.rank() == 1) compute_for_ever();
  environment.open().close();
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): ending the job then fails its test
const std::map<std::string, std::function<void(World&)>> mistakes{
    {"rank-out-of-range", on_rank_1([](auto&, auto& array, auto&) { array.put(-1, 0, 1.0); })},
    {"put-past-the-end", on_rank_1([](auto&, auto& array, auto& two) { array.put(2, 3, two); })},
    {"get-past-the-end", on_rank_1([](auto&, auto& array, auto& two) { array.get(2, 3, two); })},
    {"overflow", on_rank_1([](auto&, auto& array, auto& two) { array.put(2, SIZE_MAX, two); })},
    {"future-read-early",
     on_rank_1([](auto&, auto& array, auto& two) { two[0] = array.get(2, 0).value(); })},
    {"future-destroyed",
     on_rank_1([](auto&, auto& array, auto&) { std::ignore = array.get(2, 0); })},
    {"throws", on_rank_1([](auto&, auto&, auto&) { throw std::runtime_error("no mesh"); })},
    {"aborts", on_rank_1([](auto& world, auto&, auto&) { world.abort("no input"); })},
    {"exits", on_rank_1([](auto&, auto&, auto&) { std::exit(0); })},
    {"reduces-in-a-sync",
     on_rank_1([](auto& world, auto&, auto& two) { bsp::all_reduce(world, two, std::plus{}); })},
    {"is-stuck", on_rank_1([](auto&, auto&, auto&) { compute_for_ever(); })},
    {"returns",
     [](World& world) {
       if (world.rank() != 1) world.sync();
     }},
    {"roots-differ",
     [](World& world) { std::ignore = bsp::broadcast(world, 1, world.rank() / 3); }},
    {"puts-overlap",
     [](World& world) {
       bsp::Var<int> cell(world);
       cell.put(0, 1);
       world.sync();
     }},
    {"destroyed", to_a_destroyed_array},
    {"never-made", to_an_array_never_made},
    {"order", made_in_another_order},
    {"type", made_with_another_type},
    {"collectives-differ", in_different_collectives},
    {"last-superstep", in_the_last_superstep},
    {"last-sync", before_the_last_sync},
    {"fails-while-one-computes", fails_while_one_computes},
    {"groups-wait", groups_wait_for_each_other},
    {"tests-for-ever", test_different_halos_for_ever},
    {"tests-for-a-while", tests_for_a_while},
    {"skips-a-halo", one_syncs_in_place_of_its_halo},
    {"skips-a-neighbour-sync", one_syncs_in_place_of_its_neighbourhood},
    {"two-wait-while-one-computes", two_wait_while_one_computes},
    {"waits-in-a-chain", waits_in_a_chain},
    {"is-late", is_late},
    {"is-suspended", is_suspended},
    {"sigterm", [](World& world) { killed(world, SIGTERM); }},
    {"sigkill", [](World& world) { killed(world, SIGKILL); }}};

}  // namespace

int main(int argc, char** argv) {
  const std::string name = argv[1];
  bsp::Environment environment(argc, argv);
  if (name == "one-leaves-main" || name == "all-exit") {
    if (name == "all-exit") std::exit(0);
    if (environment.rank() != 1) environment.spawn([](World&) {});
    return 0;
  }
  const std::map<std::string, std::function<void()>> with_contexts{
      {"leaves-a-context", [&] { leave_a_context(environment, argv[2]); }},
      {"leaves-a-failed-context", [&] { leave_a_failed_context(environment, argv[2]); }},
      {"is-stuck-before-a-context", [&] { get_stuck_before_a_context(environment); }},
      {"drops-a-context-and-computes", [&] { drop_a_context_and_compute(environment); }},
      {"contexts-wait", [&] { run_different_contexts(environment); }},
      {"drops-contexts", [&] { drop_contexts(environment); }}};
  if (with_contexts.contains(name)) {
    with_contexts.at(name)();
    return 0;
  }
  environment.spawn([&](World& world) {
    if (argc == 2) return mistakes.at(name)(world);
    World group = world.split(0);
    mistakes.at(name)(group);
  });
}
