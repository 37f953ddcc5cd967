// Barnes-Hut gravity for a centrally condensed sphere of n bodies. Each step cuts the Morton curve
// into pieces of equal work, and exchanges locally essential trees. Checked against direct sums.
// Usage: treecode [--n 8000] [--steps 3]

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include <bsp/bsp.hpp>

#include "arguments.hpp"

namespace {

using Vector = std::array<double, 3>;
using Key = std::uint64_t;

constexpr int key_levels = 20;
constexpr double domain_side = 4, opening_angle = 0.7, softening = 0.02, time_step = 0.01;
constexpr std::size_t leaf_size = 8, samples_per_rank = 32, boxes_per_rank = 4, probe_count = 16;

struct Source {
  Vector position;
  double mass;
};
struct Body {
  Source source;
  Vector velocity, acceleration;
  Key key;
  double cost;
};
struct Box {
  Vector low, high;
};

Key key_of(const Vector& position) {
  Key key = 0;
  for (int d = 0; d < 3; ++d) {
    const auto cell = static_cast<Key>(std::clamp(position[d] / domain_side + 0.5, 0.0, 0.999999) *
                                       (1 << key_levels));
    for (int bit = 0; bit < key_levels; ++bit) key |= (cell >> bit & 1) << (3 * bit + d);
  }
  return key;
}

double squared_distance(const Box& box, const Vector& point) {
  double sum = 0;
  for (int d = 0; d < 3; ++d)
    sum += std::pow(point[d] - std::clamp(point[d], box.low[d], box.high[d]), 2);
  return sum;
}

void attract(const Source& source, const Vector& position, Vector& acceleration) {
  double squared = softening * softening;
  for (int d = 0; d < 3; ++d) squared += std::pow(source.position[d] - position[d], 2);
  const double scale = source.mass / (squared * std::sqrt(squared));
  for (int d = 0; d < 3; ++d) acceleration[d] += scale * (source.position[d] - position[d]);
}

/// An octree in depth-first order, with the sources as its leaves.
class Tree {
 public:
  Tree(bsp::World& world, std::span<const Source> sources) {
    std::vector<Keyed> keyed;
    for (const Source& source : sources) keyed.emplace_back(key_of(source.position), source);
    std::ranges::sort(keyed, {}, &Keyed::first);
    if (!keyed.empty()) build(keyed, 0);
    const auto count = static_cast<double>(sources.size());
    world.work(count * (20 + 10 * std::log2(count + 1)), 200 * count);
  }

  /// Passes `use` the coarsest nodes that are far from all `boxes`. Returns the number of tests.
  template <class Use>
  double walk(std::span<const Box> boxes, Use use) const {
    double tests = 0;
    for (std::size_t i = 0; i < nodes_.size();) {
      const Node& node = nodes_[i];
      const bool opens = std::ranges::any_of(boxes, [&](const Box& box) {
        ++tests;
        return squared_distance(box, node.centre.position) < node.reach * node.reach;
      });
      if (!opens) use(node.centre);
      i = opens ? i + 1 : node.end;
    }
    return tests;
  }

 private:
  using Keyed = std::pair<Key, Source>;
  struct Node {
    Source centre;
    double reach;
    std::size_t end;
  };

  void build(std::span<const Keyed> keyed, int level) {
    const std::size_t self = nodes_.size();
    nodes_.push_back({keyed[0].second, 0, self + 1});
    if (keyed.size() == 1) return;
    Source centre{};
    for (const auto& [key, source] : keyed) {
      centre.mass += source.mass;
      for (int d = 0; d < 3; ++d) centre.position[d] += source.mass * source.position[d];
    }
    for (double& coordinate : centre.position) coordinate /= centre.mass;
    const bool is_leaf = keyed.size() <= leaf_size || level == key_levels;
    const auto octant = [&](std::size_t i) {
      return keyed[i].first >> 3 * (key_levels - 1 - level);
    };
    for (std::size_t first = 0, last = 1; first < keyed.size(); first = last++) {
      while (!is_leaf && last < keyed.size() && octant(last) == octant(first)) ++last;
      build(keyed.subspan(first, last - first), level + 1);
    }
    nodes_[self] = {centre, std::ldexp(domain_side, -level) / opening_angle, nodes_.size()};
  }

  std::vector<Node> nodes_;
};

std::vector<Body> make_bodies(const bsp::World& world, int n) {
  std::mt19937 random(world.rank());
  std::normal_distribution<double> normal(0, 0.35);
  const auto draw = [&] { return Vector{normal(random), normal(random), normal(random)}; };
  std::vector<Body> bodies(bsp::Distribution::block(n, world.size()).local_size(world.rank()));
  for (Body& body : bodies) body = {{draw(), 1.0 / n}, draw(), {}, 0, 1};
  return bodies;
}

/// Returns the keys at which ranks 1 to p - 1 begin, from samples weighted by the last step's work.
std::vector<Key> choose_splitters(bsp::World& world, std::span<const Body> bodies) {
  double cost = 0;
  for (const Body& body : bodies) cost += body.cost;
  const double spacing =
      bsp::all_reduce(world, cost, std::plus<>{}, "total cost") / samples_per_rank / world.size();
  std::vector<Key> samples;
  double due = spacing * std::fmod(0.618034 * world.rank(), 1);
  for (const Body& body : bodies) {
    due -= body.cost;
    while (due < 0) {
      samples.push_back(body.key);
      due += spacing;
    }
  }
  samples = bsp::gather(world, samples, 0, "samples").to_vector();
  std::ranges::sort(samples);
  const auto count = static_cast<double>(samples.size());
  world.work(count * std::log2(count + 1), 16 * count);
  std::vector<Key> splitters(world.size() - 1);
  for (std::size_t i = 0; world.rank() == 0 && i < splitters.size(); ++i)
    splitters[i] = samples[(i + 1) * samples.size() / world.size()];
  bsp::broadcast(world, std::span(splitters), 0, "splitters");
  return splitters;
}

void partition(bsp::World& world, std::vector<Body>& bodies) {
  for (Body& body : bodies) body.key = key_of(body.source.position);
  std::ranges::sort(bodies, {}, &Body::key);
  const auto count = static_cast<double>(bodies.size());
  world.work(count * (20 + 2 * std::log2(count + 1)), 6 * sizeof(Body) * count);
  const std::vector<Key> splitters = choose_splitters(world, bodies);
  std::vector<std::size_t> counts(world.size());
  for (const Body& body : bodies)
    ++counts[std::ranges::upper_bound(splitters, body.key) - splitters.begin()];
  bodies = bsp::all_to_all(world, bodies, bsp::counts(counts), "migrate").to_vector();
  std::ranges::sort(bodies, {}, &Body::key);
}

/// A piece of the Morton curve may jump, so several boxes bound it more tightly than one.
std::vector<Box> bounding_boxes(std::span<const Body> bodies) {
  std::vector<std::size_t> cuts;
  for (std::size_t i = 1; i < bodies.size(); ++i) cuts.push_back(i);
  std::ranges::sort(cuts, std::greater<>{},
                    [&](std::size_t i) { return bodies[i].key ^ bodies[i - 1].key; });
  cuts.resize(std::min(cuts.size(), boxes_per_rank - 1));
  std::vector<Box> boxes;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    const Vector& position = bodies[i].source.position;
    if (i == 0 || std::ranges::count(cuts, i) != 0) boxes.push_back({position, position});
    for (int d = 0; d < 3; ++d) {
      boxes.back().low[d] = std::min(boxes.back().low[d], position[d]);
      boxes.back().high[d] = std::max(boxes.back().high[d], position[d]);
    }
  }
  return boxes;
}

Tree essential_tree(bsp::World& world, std::span<const Body> bodies) {
  std::vector<Source> sources;
  for (const Body& body : bodies) sources.push_back(body.source);
  const Tree local(world, sources);
  const auto boxes = bsp::all_gather(world, bounding_boxes(bodies), "boxes");
  sources.clear();
  std::vector<std::size_t> counts;
  for (int rank = 0; rank < world.size(); ++rank) {
    const std::size_t before = sources.size();
    const double tests =
        local.walk(boxes.from(rank), [&](const Source& source) { sources.push_back(source); });
    counts.push_back(sources.size() - before);
    world.work(10 * tests, 32 * static_cast<double>(counts.back()));
  }
  const auto arrived = bsp::all_to_all(world, sources, bsp::counts(counts), "essential trees");
  return {world, arrived.values()};
}

void compute_forces(bsp::World& world, std::vector<Body>& bodies) {
  const Tree tree = essential_tree(world, bodies);
  for (Body& body : bodies) {
    const Vector position = body.source.position;
    Vector sum{};
    double flops = 0;
    const double tests = tree.walk(std::array{Box{position, position}}, [&](const Source& source) {
      attract(source, position, sum);
      flops += 20;
    });
    body.acceleration = sum;
    body.cost = flops + 10 * tests;
    world.work(body.cost, 48 * tests);
  }
}

/// Compares the forces on some bodies of the middle rank with sums over all bodies.
void check_forces(bsp::World& world, std::span<const Body> bodies) {
  std::vector<Body> probes(probe_count);
  for (std::size_t i = 0; !bodies.empty() && i < probe_count; ++i)
    probes[i] = bodies[i * bodies.size() / probe_count];
  bsp::broadcast(world, std::span(probes), world.size() / 2, "probes");
  std::vector<double> direct;
  for (const Body& probe : probes) {
    Vector sum{};
    for (const Body& body : bodies) attract(body.source, probe.source.position, sum);
    direct.insert(direct.end(), sum.begin(), sum.end());
  }
  world.work(20.0 * probe_count * static_cast<double>(bodies.size()),
             static_cast<double>(bodies.size_bytes()));
  bsp::all_reduce(world, std::span(direct), std::plus<>{}, "direct sums");
  double error = 0, norm = 0;
  for (std::size_t i = 0; i < direct.size(); ++i) {
    error += std::pow(direct[i] - probes[i / 3].acceleration[i % 3], 2);
    norm += std::pow(direct[i], 2);
  }
  world.log_once("relative force error ", std::sqrt(error / norm));
  if (!(std::sqrt(error / norm) < 0.03)) world.abort("the forces differ from the direct sums");
}

void simulate(bsp::World& world, int n, int steps) {
  world.parameter("n", n);
  if (n < 8 * world.size()) world.abort("n must be at least 8 p");
  std::vector<Body> bodies = make_bodies(world, n);
  for (int step = 0; step < steps; ++step) {
    for (Body& body : bodies)
      for (int d = 0; d < 3; ++d)
        body.source.position[d] +=
            time_step * (body.velocity[d] += time_step * body.acceleration[d]);
    const auto count = static_cast<double>(bodies.size());
    world.work(12 * count, 2 * sizeof(Body) * count);
    partition(world, bodies);
    compute_forces(world, bodies);
  }
  check_forces(world, bodies);
}

}  // namespace

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  const Arguments arguments(argc, argv);
  env.spawn([&](bsp::World& world) {
    simulate(world, arguments.get("--n", 8000), arguments.get("--steps", 3));
  });
}
