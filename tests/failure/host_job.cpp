// An MPI application with bsp inside, which does what its argument names and prints what it saw.
#include <chrono>
#include <csignal>
#include <fstream>
#include <iostream>
#include <map>
#include <optional>
#include <thread>

#include <sys/resource.h>
#include <unistd.h>

#include <bsp/bsp.hpp>
#include <bsp/interop/mpi.hpp>

namespace {

int own_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

void count_ranks(bsp::World& world) {
  world.log_once(bsp::all_reduce(world, 1, std::plus{}), " ranks");
}

void leaves_handlers_alone() {
  const auto handlers = [] {
    std::vector<void*> all;
    for (int number = 1; number < SIGRTMIN; ++number) {
      struct sigaction action{};
      sigaction(number, nullptr, &action);
      all.push_back(reinterpret_cast<void*>(action.sa_handler));
    }
    std::vector<MPI_Errhandler> of_errors(2);
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &of_errors[0]);
    MPI_Comm_get_errhandler(MPI_COMM_SELF, &of_errors[1]);
    return std::pair(all, of_errors);
  };
  const auto before = handlers();
  bsp::attach(MPI_COMM_WORLD).spawn(count_ranks);
  bsp::Environment().spawn(count_ranks);
  int has_ended = 1;
  MPI_Finalized(&has_ended);
  std::cout << (handlers() == before && has_ended == 0 ? "untouched\n" : "changed\n");
}

void outlives_mpi() {
  static bsp::Environment environment = bsp::attach(MPI_COMM_WORLD);
  static bsp::Context context = environment.open();
  static bsp::World group = context.world().split(0);
  static bsp::Array<double> array(group, 100'000);
  context.run(count_ranks);
  array.put(0, 0, 1.0);
  MPI_Finalize();
  try {
    context.run(count_ranks);
  } catch (const bsp::UsageError& error) {
    std::cout << error.what() << '\n';
  }
}

void computes_with_openmp() {
  bsp::attach(MPI_COMM_WORLD).spawn([](bsp::World& world) {
    bsp::Array<int> array(world, 1000);
    for (int step = 0; step < 20; ++step) {
#pragma omp parallel for num_threads(3)
      for (int i = 0; i < 1000; ++i) array[i] += i;
      array.put(world.next_rank(), 0, array.span());
      world.sync();
    }
    world.log_once("last ", array[999]);
  });
}

void halves_record_in_turn() {
  const int half = own_rank() % 2;
  MPI_Comm communicator = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, half, 0, &communicator);
  for (int turn = 0; turn < 2; ++turn) {
    if (turn == half)
      bsp::attach(communicator).spawn([&](bsp::World& world) { world.sync(std::to_string(half)); });
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

void survives_a_slow_failure() {
  try {
    bsp::attach(MPI_COMM_WORLD).spawn([](bsp::World& world) {
      if (world.rank() == 0) throw std::runtime_error("no input");
      std::this_thread::sleep_for(std::chrono::seconds(3));
    });
  } catch (const std::exception& error) {
    MPI_Barrier(MPI_COMM_WORLD);
    std::cout << "caught\n";
  }
}

void one_is_stuck() {
  bsp::attach(MPI_COMM_WORLD).spawn([](bsp::World& world) {
    if (world.rank() == 1) std::this_thread::sleep_for(std::chrono::hours(1));
    world.sync("meet");
  });
}

template <class Step>
void print_what_is_caught(Step step) {
  try {
    step();
  } catch (const std::exception& error) {
    std::cout << std::string("caught ") + error.what() + "\n" << std::flush;
  }
}

void groups_wait() {
  bsp::Environment environment = bsp::attach(MPI_COMM_WORLD);
  print_what_is_caught([&] {
    environment.spawn([](bsp::World& world) {
      std::array groups{world.split(0), world.split(0)};
      groups.at(world.rank() % 2).sync();
    });
  });
  MPI_Barrier(MPI_COMM_WORLD);
  environment.spawn(count_ranks);
}

void some_wait_while_one_sits_out() {
  bsp::Environment environment = bsp::attach(MPI_COMM_WORLD);
  print_what_is_caught([&] {
    environment.spawn(2, [](bsp::World& world) {
      std::array groups{world.split(0), world.split(0)};
      groups.at(world.rank()).sync();
    });
  });
  environment.spawn(count_ranks);
}

void closes_contexts_that_waited() {
  bsp::Environment environment = bsp::attach(MPI_COMM_WORLD);
  std::array contexts{environment.open(), environment.open()};
  print_what_is_caught([&] { contexts.at(own_rank()).run(count_ranks); });
  for (bsp::Context& context : contexts) print_what_is_caught([&] { context.close(); });
  environment.spawn(count_ranks);
}

void one_opens_while_one_syncs() {
  bsp::Environment environment = bsp::attach(MPI_COMM_WORLD);
  bsp::Context context = environment.open();
  print_what_is_caught(
      [&] { own_rank() == 0 ? environment.open().close() : context.run(count_ranks); });
  print_what_is_caught([&] { environment.spawn(count_ranks); });
}

void closes_in_its_own_hook() {
  static std::optional<bsp::Context> context;
  const auto close = [](MPI_Comm, int, void*, void*) {
    print_what_is_caught([] { context->close(); });
    context.reset();
    std::cout << "closed\n";
    return MPI_SUCCESS;
  };
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  context = bsp::attach(MPI_COMM_WORLD).open();
  context->run(count_ranks);
}

void one_finalizes_late() {
  bsp::Context context = bsp::attach(MPI_COMM_WORLD).open();
  context.run(count_ranks);
  if (own_rank() == 1) std::this_thread::sleep_for(std::chrono::seconds(3));
  MPI_Finalize();
}

void drops_a_put_with_its_context() {
  std::vector<int> values(1);
  bsp::Context context = bsp::attach(MPI_COMM_WORLD).open();
  bsp::Array<int> array(context.world(), std::span(values));
  if (own_rank() == 1) array.put(0, 0, 5);
}

void one_drops_its_context() {
  bsp::Environment environment = bsp::attach(MPI_COMM_WORLD);
  std::optional<bsp::Context> context = environment.open();
  context->run(count_ranks);
  if (own_rank() == 1) context.reset();
  if (context) print_what_is_caught([&] { context->run(count_ranks); });
  MPI_Barrier(MPI_COMM_WORLD);
  environment.spawn(count_ranks);
}

void one_drops_its_environment() {
  std::optional<bsp::Environment> environment = bsp::attach(MPI_COMM_WORLD);
  if (own_rank() == 1) environment.reset();
  if (environment) print_what_is_caught([&] { environment->spawn(count_ranks); });
  MPI_Barrier(MPI_COMM_WORLD);
}

void one_finalizes() {
  bsp::Context context = bsp::attach(MPI_COMM_WORLD).open();
  if (own_rank() != 1) print_what_is_caught([&] { context.run(count_ranks); });
  MPI_Finalize();
}

void leaves_a_context_open() {
  bsp::Context context = bsp::attach(MPI_COMM_WORLD).open();
  context.run(count_ranks);
  MPI_Finalize();
}

/// As a user would, once the job has stood still for a while.
void cancel_soon() {
  std::this_thread::sleep_for(std::chrono::seconds(7));
  std::_Exit(7);
}

void blocks_after_a_failure_in_a_block() {
  bsp::attach(MPI_COMM_WORLD).spawn([](bsp::World& world) {
    if (world.rank() == 1) throw std::runtime_error("no mesh");
    cancel_soon();
  });
}

void blocks_after_a_failure_outside_a_block() {
  bsp::Context context = bsp::attach(MPI_COMM_WORLD).open();
  bsp::Array<int> array(context.world(), 1);
  array.put(1, 1, 0);
  print_what_is_caught([&] { context.world().sync(); });
  if (own_rank() == 0) cancel_soon();
  MPI_Barrier(MPI_COMM_WORLD);
}

void one_cannot_attach() {
  const bsp::Options options{.ranks = own_rank() == 1 ? std::optional(2) : std::nullopt};
  print_what_is_caught([&] { std::ignore = bsp::attach(MPI_COMM_WORLD, options); });
}

void runs_out_of_memory() {
  bsp::Environment environment = bsp::attach(MPI_COMM_WORLD);
  rlimit before{};
  getrlimit(RLIMIT_AS, &before);
  print_what_is_caught([&] {
    environment.spawn([&](bsp::World& world) {
      bsp::Array<char> array(world, 100 << 20);
      world.sync();
      if (world.rank() == 1) {
        rlim_t pages = 0;
        std::ifstream("/proc/self/statm") >> pages;
        const rlimit tight{(pages * getpagesize()) + (16 << 20), before.rlim_max};
        setrlimit(RLIMIT_AS, &tight);
      } else {
        array.put(1, 0, array.span());
      }
      world.sync();
    });
  });
  setrlimit(RLIMIT_AS, &before);
  environment.spawn(count_ranks);
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const std::map<std::string, void (*)()> cases{
      {"leaves-handlers-alone", leaves_handlers_alone},
      {"outlives-mpi", outlives_mpi},
      {"computes-with-openmp", computes_with_openmp},
      {"halves-record-in-turn", halves_record_in_turn},
      {"survives-a-slow-failure", survives_a_slow_failure},
      {"groups-wait", groups_wait},
      {"some-wait-while-one-sits-out", some_wait_while_one_sits_out},
      {"closes-contexts-that-waited", closes_contexts_that_waited},
      {"one-opens-while-one-syncs", one_opens_while_one_syncs},
      {"closes-in-its-own-hook", closes_in_its_own_hook},
      {"one-finalizes-late", one_finalizes_late},
      {"drops-a-put-with-its-context", drops_a_put_with_its_context},
      {"one-drops-its-context", one_drops_its_context},
      {"one-drops-its-environment", one_drops_its_environment},
      {"one-finalizes", one_finalizes},
      {"leaves-a-context-open", leaves_a_context_open},
      {"blocks-after-a-failure-in-a-block", blocks_after_a_failure_in_a_block},
      {"blocks-after-a-failure-outside-a-block", blocks_after_a_failure_outside_a_block},
      {"one-cannot-attach", one_cannot_attach},
      {"runs-out-of-memory", runs_out_of_memory},
      {"one-is-stuck", one_is_stuck}};
  cases.at(argv[1])();
  int has_ended = 0;
  MPI_Finalized(&has_ended);
  return has_ended != 0 ? 0 : MPI_Finalize();
}
