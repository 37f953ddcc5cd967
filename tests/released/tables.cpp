// The calls that the manual of 0.1.0 lists in tables and in its text, with arguments of the kinds
// that it names.
#include <algorithm>
#include <array>
#include <iostream>
#include <numeric>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include <bsp/bsp.hpp>
#include <bsp/cost/model.hpp>
#include <bsp/cost/scaling.hpp>
#include <bsp/gpu/gpu.hpp>
#include <bsp/interop/eigen.hpp>

#include "released.hpp"

namespace {

void vars_and_queues(bsp::World& world) {
  bsp::Var<int> cell(world, world.rank());
  bsp::Var<std::string> text(world, "none");
  bsp::Queue<std::tuple<int, double>> queue(world);
  const bsp::Future<int> before = cell.get(world.next_rank());
  cell.put(world.next_rank(), 10 + world.rank());
  if (world.rank() == 1) text.broadcast("one");
  queue.send(0, {world.rank(), 0.5});
  const bool was_ready = before.ready();
  world.sync();
  show(world, "var", was_ready, before.value(), cell.value(), text.value(), queue.pending());
  std::size_t place = 0;
  for (const auto& [rank, half] : queue.receive())
    show(world, "queue", rank, half, queue.sender(place++));
}

void arrays(bsp::World& world) {
  const auto phase = world.phase("arrays");
  const int next = world.next_rank();
  std::vector<double> memory(12);
  std::iota(memory.begin(), memory.end(), 100.0 * world.rank());
  bsp::Array<double> array(world, std::span(memory));
  bsp::Array<double> least(world, 1);
  least.accumulate_with(std::ranges::min);

  const std::vector<double> pair{-1, -2};
  const std::vector<std::size_t> indices{3, 2};
  std::vector<double> got(8);
  array.get(next, 0, std::span(got).first(2));
  array.get_indexed(next, indices, std::span(got).subspan(2, 2));
  array.get_strided(next, 4, 2, std::span(got).subspan(4, 2), 1);
  array.get_unbuffered(next, 10, std::span(got).last(2));
  array.put(next, 0, pair);
  array.put_indexed(next, indices, pair);
  array.put_strided(next, 4, 2, pair, 1);
  array.put_unbuffered(next, 8, pair);
  array.accumulate(next, 7, 0.5);
  least.accumulate(0, 0, -1.0 * world.rank());
  world.work(12, 96);
  world.sync("requests");
  least.resize(2);
  array.rebind(std::span(memory).first(10));
  show(world, "array", array.span(), got, least.span());
}

void collectives(bsp::World& world) {
  const int rank = world.rank();
  const std::plus sum;
  const std::vector<int> results{
      bsp::broadcast(world, rank, 2), bsp::all_reduce(world, rank, sum, "label"),
      bsp::reduce(world, rank, sum, 1).value_or(-1), bsp::inclusive_scan(world, rank, sum),
      bsp::exclusive_scan(world, rank, 7, sum)};
  show(world, "value", results, bsp::all_gather(world, rank));
  show(world, "gather", bsp::gather(world, rank, 3));

  std::array<int, 2> pair{rank, 1};
  bsp::inclusive_scan(world, pair, sum);
  bsp::all_reduce(world, pair, sum);
  std::vector<std::string> words(rank, "word");
  bsp::broadcast(world, words, 2);
  show(world, "span", pair, words);

  std::vector<double> values{1.0 * rank, 10, 20, 30};
  std::vector<std::size_t> counts{2, 0, 1, 1};
  const auto parts = bsp::all_to_all(world, values, counts);
  show(world, "parts", parts.values(), parts.from(1), bsp::scatter(world, values, counts, 1));
  show(world, "uneven", bsp::all_gather(world, std::span(values).first(rank)).to_vector());

  std::vector<double> into(4);
  bsp::all_to_all(world, values, into);
  show(world, "all_to_all into", into);
  bsp::all_gather(world, std::span(values).first(1), into);
  bsp::gather(world, std::span(values).last(1), into, 1);
  bsp::scatter(world, values, std::span(into).first(1), 2);
  show(world, "into", into);

  std::vector<int> numbers{rank, 1, 2, 3};
  show(world, "counts of int", bsp::all_to_all(world, numbers, counts).values());
}

void distributions(bsp::World& world) {
  using bsp::Distribution;
  const std::vector<int> grid = bsp::balanced_grid(world.size());
  const auto tiles =
      Distribution::product({Distribution::block(5, grid[0]), Distribution::cyclic(2, grid[1])});
  for (const Distribution& each :
       {Distribution::block(10, 4), Distribution::block_cyclic(10, 4, 2),
        Distribution::weighted(10, {1, 2, 3, 4}), Distribution::with_sizes({1, 2, 3, 4}), tiles}) {
    show(world, "distribution", each.owner(7), each.local(7), each.global(world.rank(), 0),
         each.local_size(world.rank()));
  }
  show(world, "product", tiles.index_at({3, 1}), tiles.coordinates(3), tiles.axis(0).first(1));

  bsp::DistributedArray<int> array(world, Distribution::cyclic(10, world.size()));
  array.put(world.rank(), 1 + world.rank());
  array.accumulate(9, 1);
  array.redistribute(Distribution::block(10, world.size()));
  const bsp::Future<int> last = array.get(9);
  world.sync();
  show(world, "distributed", array.local(), last.value());
}

void eigen(bsp::World& world) {
  bsp::Array<double> array(world, 6);
  const Eigen::Matrix2d block = Eigen::Matrix2d::Constant(world.rank());
  bsp::Var<Eigen::MatrixXd> whole(world);
  array.put(world.next_rank(), 1, block, 3);
  whole.put(world.next_rank(), block);
  world.sync();
  Eigen::Vector2d sums(1, world.rank());
  bsp::all_reduce(world, sums, std::plus{});
  show(world, "eigen", array.span(), bsp::as_vector(array)[1], bsp::as_matrix(array, 3, 2)(2, 1),
       whole.value().size(), sums[1]);
}

void device_arrays(bsp::World& world) {
  namespace gpu = bsp::gpu;
  gpu::Device device(world);
  gpu::Array<double> array(device, 6);
  device.launch({.name = "fill"}, {3, 2}, gpu::overwrite(array),
                [] BSP_KERNEL(std::size_t x, std::size_t y, gpu::View<double> a) {
                  a[x + (3 * y)] = static_cast<double>(x + (10 * y));
                });
  device.submit({.name = "library"}, gpu::update(array), [](auto /*stream*/, double* a) { ++*a; });
  array.host_update(1, 1)[0] += world.rank();
  array.accumulate(world.next_rank(), 0, array.slice(1, 2, 2));
  array.put(world.prev_rank(), 4, array.select(std::vector<std::size_t>{2, 1}));
  world.sync();
  const double sum =
      device.reduce({.name = "sum"}, 6, 0.0, std::plus<>{}, gpu::read(array),
                    [] BSP_KERNEL(std::size_t i, gpu::View<const double> a) { return a[i]; });
  device.wait();
  show(world, "device", array.host_read(), sum);
}

}  // namespace

void tables(int argc, char** argv) {
  bsp::Environment env(argc, argv, {.ranks = 4, .workers = 2});
  env.spawn([](bsp::World& world) {
    vars_and_queues(world);
    arrays(world);
    collectives(world);
    distributions(world);
    eigen(world);
    device_arrays(world);
  });
  env.spawn(2, [&](bsp::World& world) { show(world, "few", world.size(), env.available_ranks()); });
}

void models(int argc, char** argv) {
  const std::vector<std::string> ledgers(argv + 2, argv + argc);
  const bsp::Machine machine = bsp::Machine::find("cray-t3e");
  for (const bsp::Model& model : {bsp::Model::load("model.json"), bsp::fit_model(ledgers)}) {
    std::vector<bsp::Prediction> predictions;
    for (const int p : {4, 64})
      predictions.push_back(bsp::predict(model, machine, p, {{"n", 4096}}));
    for (const bsp::ScalingRow& row : bsp::compare_rank_counts(predictions, 1, false).rows)
      std::cout << row.nodes << " nodes, " << row.prediction.supersteps << " supersteps\n";
  }
}
