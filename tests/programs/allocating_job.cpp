// Allocates known amounts in different ways, for the tests of a rehearsal's count of memory.
// Usage: allocating-job WAY MEBIBYTES

#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include <malloc.h>

#include <bsp/bsp.hpp>

namespace {

/// Keeps the compiler from removing an allocation.
void* used(void* block) {
  asm volatile("" : : "r"(block) : "memory");
  return block;
}

void allocate_and_free(std::size_t size_bytes) {
  std::free(used(std::malloc(size_bytes)));
}

void on_last_rank(bsp::World& world, std::size_t size_bytes) {
  std::vector<char> data(world.next_rank() == 0 ? size_bytes : size_bytes / 8);
  used(data.data());
  world.sync();
}

void by_each_function(bsp::World& world, std::size_t size_bytes) {
  const std::size_t part_bytes = size_bytes / 4;
  for (int round = 0; round < 3; ++round) {
    void* aligned = nullptr;
    if (posix_memalign(&aligned, 256, part_bytes) != 0) world.abort("no memory");
    const std::vector blocks{aligned, std::calloc(part_bytes / 8, 8),
                             std::realloc(used(std::malloc(100)), part_bytes),
                             std::aligned_alloc(64, part_bytes)};
    for (void* block : blocks) std::memset(block, 1, malloc_usable_size(block));
    world.sync();
    for (void* block : blocks) std::free(used(block));
  }
}

void in_a_thread(bsp::World& /*world*/, std::size_t size_bytes) {
  std::thread(allocate_and_free, size_bytes).join();
}

void in_an_array(bsp::World& world, std::size_t size_bytes) {
  const bsp::Array<char> array(world, size_bytes);
  world.sync();
}

void in_a_queue(bsp::World& world, std::size_t size_bytes) {
  bsp::Queue<std::int64_t> queue(world);
  for (std::size_t i = 0; i < size_bytes / 8 / world.size(); ++i) queue.send(0, 1);
  world.sync();
}

void in_a_result(bsp::World& world, std::size_t size_bytes) {
  const std::vector<char> part(size_bytes / world.size());
  std::ignore = bsp::all_gather(world, part);
}

void in_an_all_to_all(bsp::World& world, std::size_t size_bytes) {
  const std::vector<char> parts(size_bytes / 16);
  const std::vector<std::size_t> counts(world.size(), parts.size() / world.size());
  std::ignore = bsp::all_to_all(world, parts, bsp::counts(counts));
}

void with_groups(bsp::World& world, std::size_t size_bytes) {
  bsp::World half = world.split(world.rank() % 2);
  bsp::Array<double> array(half, size_bytes / 8);
  for (int step = 0; step < 1500; ++step) {
    array.put(half.next_rank(), 0, array.span().first(1 + (step % 300)));
    std::ignore = bsp::all_reduce(half, step, std::plus<>());
    if (step % 100 == 0) world.sync();
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string way = argv[1];
  const std::size_t size_bytes = std::stoul(argv[2]) << 20;
  const std::map<std::string, void (*)(bsp::World&, std::size_t)> ways{
      {"last-rank", on_last_rank}, {"outside", on_last_rank}, {"functions", by_each_function},
      {"thread", in_a_thread},     {"array", in_an_array},    {"queue", in_a_queue},
      {"result", in_a_result},     {"groups", with_groups},   {"all-to-all", in_an_all_to_all}};
  std::vector<char> input(way == "outside" ? size_bytes : 0);
  used(input.data());
  bsp::Environment(argc, argv).spawn([&](bsp::World& world) { ways.at(way)(world, size_bytes); });
}
