// A standalone program that makes the traffic that its argument names, checks what arrives, and
// prints the most MiB that a rank's buffers held during it, and some supersteps later.

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <numeric>
#include <string>

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bsp/bsp.hpp>

namespace {

constexpr std::size_t burst_words = std::size_t{2} << 20;

/// This process's private pages, and those of its files in /dev/shm.
double held_mib() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "RssAnon:";) continue;
  double kib = 0;
  status >> kib;
  for (const auto& descriptor : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code ignored;
    struct stat file{};
    if (read_symlink(descriptor, ignored).string().starts_with("/dev/shm/") &&
        stat(descriptor.path().c_str(), &file) == 0) {
      kib += static_cast<double>(file.st_blocks) / 2;
    }
  }
  return kib / 1024;
}

struct Traffic {
  explicit Traffic(bsp::World& on) : world(on) {}

  /// Another rank in each turn.
  [[nodiscard]] int partner(int turn) const {
    return (world.rank() + 1 + (turn % (world.size() - 1))) % world.size();
  }

  bsp::World& world;
  std::vector<double> values = std::vector<double>(burst_words, 1);
  bsp::Array<double> array{world, burst_words};
  bsp::Queue<double> queue{world};
};

/// Each makes one superstep of 16 MiB, and returns the last value that arrived.
using Pattern = double (*)(Traffic&, int turn);

double puts(Traffic& traffic, int turn) {
  // With streams to all ranks, the long one has another place among them in each turn.
  for (int rank = 0; rank < traffic.world.size(); ++rank) traffic.array.put(rank, 0, 0.0);
  traffic.array.put(traffic.partner(turn), 0, traffic.values);
  traffic.world.sync();
  return traffic.array[burst_words - 1];
}

double unbuffered(Traffic& traffic, int turn) {
  traffic.array.put_unbuffered(traffic.partner(turn), 0, traffic.values);
  traffic.world.sync();
  return traffic.array[burst_words - 1];
}

double fetches(Traffic& traffic, int turn) {
  traffic.array[burst_words - 1] = traffic.values.back();
  traffic.values.back() = 0;
  traffic.array.get(traffic.partner(turn), 0, traffic.values);
  traffic.world.sync();
  return traffic.values.back();
}

double messages(Traffic& traffic, int turn) {
  traffic.queue.send(traffic.partner(turn), traffic.values);
  traffic.world.sync();
  return traffic.queue.receive().back();
}

double halo(Traffic& traffic, int turn) {
  const int p = traffic.world.size();
  std::vector<std::size_t> needed(burst_words);
  std::iota(needed.begin(), needed.end(), traffic.partner(turn) * burst_words);
  bsp::Halo plan(traffic.world, bsp::Distribution::block(p * burst_words, p), needed);
  plan.start(traffic.values, traffic.array.span()).wait();
  return traffic.array[burst_words - 1];
}

double killed(Traffic& traffic, int turn) {
  const double last = unbuffered(traffic, turn);
  for (int split = 0; split < 100; ++split) {
    if (split == 50 && traffic.world.rank() == 0) std::raise(SIGKILL);
    traffic.world.split(0).sync();
  }
  return last;
}

long mapped_bytes() {
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * getpagesize();
}

/// In MiB: when it is new, and some time after a burst.
void print_what_a_world_maps(bsp::World& world) {
  bsp::World first = world.split(0);
  first.sync();
  const long before = mapped_bytes();
  bsp::World group = world.split(0);
  const long when_new = mapped_bytes() - before;
  for (int burst = 0; burst < 2; ++burst) {
    bsp::Queue<char> queue(group);
    for (int rank = 0; rank < group.size(); ++rank) queue.send(rank, std::vector<char>(100'000));
    group.sync();
  }
  for (int step = 0; step < 100; ++step) group.sync();
  world.log_once(when_new >> 20, ' ', (mapped_bytes() - before) >> 20);
}

/// Leaves too little of `resource` for another World's shared memory.
void limit(int resource) {
  const int lowest_free_descriptor = dup(0);
  close(lowest_free_descriptor);
  const rlim_t most = resource == RLIMIT_AS ? mapped_bytes() + (6 << 20) : lowest_free_descriptor;
  const rlimit tight{most, most};
  setrlimit(resource, &tight);
}

}  // namespace

int main(int argc, char** argv) {
  if (argv[1] == std::string_view("maps")) {
    bsp::Environment(argc, argv).spawn(print_what_a_world_maps);
    return 0;
  }
  if (argv[1] == std::string_view("few-files") || argv[1] == std::string_view("little-space")) {
    bsp::Environment(argc, argv).spawn([&](bsp::World& world) {
      limit(argv[1] == std::string_view("few-files") ? RLIMIT_NOFILE : RLIMIT_AS);
      world.split(0).sync();
    });
    return 0;
  }
  const std::map<std::string, Pattern> patterns{{"puts", puts},    {"unbuffered", unbuffered},
                                                {"gets", fetches}, {"messages", messages},
                                                {"halo", halo},    {"killed", killed}};
  bsp::Environment(argc, argv).spawn([&](bsp::World& world) {
    Traffic traffic(world);
    const double before = held_mib();
    std::array<double, 2> held{};
    for (int turn = 0; turn < 2 * world.size(); ++turn) {
      traffic.values.back() = turn + 1;
      if (patterns.at(argv[1])(traffic, turn) != turn + 1) world.abort("wrong data");
      held[0] = std::max(held[0], held_mib() - before);
    }
    traffic.queue.receive();
    for (int step = 0; step < 64; ++step) world.sync();
    held[1] = held_mib() - before;
    bsp::all_reduce(world, held, std::ranges::max);
    world.log_once(held[0], ' ', held[1]);
  });
}
