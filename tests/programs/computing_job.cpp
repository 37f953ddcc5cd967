// Uses known amounts of CPU time, however busy the machine is, for the tests of what a ledger
// counts as compute. Usage: computing-job WAY

#include <chrono>
#include <ctime>
#include <map>
#include <string>
#include <thread>

#include <bsp/bsp.hpp>

namespace {

double thread_cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
}

void compute_for_100_ms() {
  for (const double start = thread_cpu_seconds(); thread_cpu_seconds() < start + 0.1;) continue;
}

void alone(bsp::World& world) {
  const auto scope = world.region("loop");
  compute_for_100_ms();
}

void and_sleeping(bsp::World& /*world*/) {
  compute_for_100_ms();
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

void in_an_openmp_team(bsp::World& /*world*/) {
#pragma omp parallel
  compute_for_100_ms();
}

void with_a_passing_thread(bsp::World& /*world*/) {
  const std::jthread helper(compute_for_100_ms);
  compute_for_100_ms();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::map<std::string, void (*)(bsp::World&)> ways{{"alone", alone},
                                                          {"sleeping", and_sleeping},
                                                          {"openmp", in_an_openmp_team},
                                                          {"thread", with_a_passing_thread}};
  const auto way = ways.at(argv[1]);
  bsp::Environment(argc, argv).spawn([&](bsp::World& world) { way(world); });
}
