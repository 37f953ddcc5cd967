#include <map>
#include <numeric>

#include <bsp/interop/serialization.hpp>
//
#include <boost/serialization/map.hpp>

#include "support/parallel.hpp"

namespace {

using bsp::World;
using std::string;
using test::column;
using test::to_vector;
using testing::ElementsAre;
using testing::HasSubstr;
using Encoded = test::Parallel;

/// With all that Boost allows to be private.
class Mesh {
 public:
  Mesh(string name, std::size_t size) : name_(std::move(name)), points_(size, 0.5) {}
  bool operator==(const Mesh&) const = default;
  Mesh operator+(const Mesh& other) const {
    return {name_ + other.name_, points_.size() + other.points_.size()};
  }

 private:
  friend class boost::serialization::access;
  Mesh() = default;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive & name_ & points_;
  }

  string name_;
  std::vector<double> points_;
};

Mesh mesh_of(int rank) {
  return {std::to_string(rank), 100UL * rank};
}

Mesh sum_of_meshes(int first, int end) {
  return first + 1 == end ? mesh_of(first) : mesh_of(first) + sum_of_meshes(first + 1, end);
}

struct Opaque {
  string text;
};
static_assert(bsp::detail::Archivable<Mesh> && bsp::detail::Archivable<std::map<int, string>>);
static_assert(!bsp::detail::Archivable<Opaque> && !bsp::detail::Archivable<Mesh*>);

TEST_ON_RANKS(Encoded, AVarsGetsReadBeforeItsPutsLandInOrder) {
  on_all_ranks([](World& world) {
    bsp::Var<Mesh> mesh(world, mesh_of(world.rank()));
    bsp::Var<string> text(world, "old");
    const auto next = mesh.get(world.next_rank());
    const auto own = mesh.get(world.rank());
    const auto first_text = text.get(0);
    mesh.put(world.next_rank(), mesh_of(50));
    text.broadcast("early");
    text.broadcast("from " + std::to_string(world.rank()));
    EXPECT_EQ(text.value(), "old");
    EXPECT_EQ(bsp::all_reduce(world, 1, std::plus{}), world.size());
    EXPECT_EQ(next.value(), mesh_of(world.next_rank()));
    EXPECT_EQ(own.value(), mesh_of(world.rank()));
    EXPECT_EQ(first_text.value(), "old");
    EXPECT_EQ(mesh.value(), mesh_of(50));
    EXPECT_EQ(text.value(), "from " + std::to_string(world.size() - 1));
    const auto overtaken = mesh.get(0);
  });
}

TEST_ON_RANKS(Encoded, AQueueCarriesArchivesInsideWhatItKnows) {
  on_all_ranks([](World& world) {
    using Letter = std::tuple<Mesh, std::map<int, string>, std::vector<Mesh>>;
    const auto letter_of = [](int rank) {
      return Letter(mesh_of(rank), {{rank, "own"}}, {mesh_of(1), mesh_of(2)});
    };
    bsp::Queue<Letter> queue(world);
    queue.send(world.next_rank(), letter_of(world.rank()));
    world.sync();
    EXPECT_TRUE(to_vector(queue.receive()) == std::vector{letter_of(world.prev_rank())});
  });
}

TEST_ON_RANKS(Encoded, TheTrueSizeCountsTowardsH) {
  const Mesh mesh("", 1000);
  const bsp::Ledger ledger = recorded([&](World& world) {
    bsp::Var<Mesh> cell(world, mesh);
    bsp::Queue<Mesh> queue(world);
    cell.put(world.next_rank(), mesh);
    world.sync();
    const auto fetched = cell.get(world.next_rank());
    world.sync();
    queue.send(world.next_rank(), mesh);
    world.sync();
  });
  const auto archive_bytes = static_cast<double>(bsp::detail::Archiver<Mesh>::save(mesh).size());
  const double words = size() == 1 ? 0 : std::ceil(archive_bytes / 8);
  EXPECT_THAT(column(ledger, &bsp::Superstep::h), ElementsAre(words, words, words, 0));
  EXPECT_NEAR(words, size() == 1 ? 0 : 1000, 5);
}

TEST_ON_RANKS(Encoded, ValuesTravelInEveryCollective) {
  on_all_ranks([](World& world) {
    const int p = world.size();
    const int rank = world.rank();
    const Mesh own = mesh_of(rank);
    EXPECT_EQ(bsp::broadcast(world, own, p - 1), mesh_of(p - 1));
    EXPECT_EQ(bsp::all_reduce(world, own, std::plus{}), sum_of_meshes(0, p));
    EXPECT_EQ(bsp::reduce(world, own, std::plus{}),
              rank == 0 ? std::optional(sum_of_meshes(0, p)) : std::nullopt);
    EXPECT_EQ(bsp::inclusive_scan(world, own, std::plus{}), sum_of_meshes(0, rank + 1));
    EXPECT_EQ(bsp::exclusive_scan(world, own, mesh_of(7), std::plus{}),
              rank == 0 ? mesh_of(7) : mesh_of(7) + sum_of_meshes(0, rank));
    EXPECT_EQ(bsp::all_gather(world, own).back(), mesh_of(p - 1));
    EXPECT_EQ(bsp::gather(world, own).size(), rank == 0 ? p : 0);

    std::vector<string> names;
    for (int to = 0; to < p; ++to) names.resize(names.size() + to, std::to_string(rank));
    std::vector<int> counts(p);
    std::iota(counts.begin(), counts.end(), 0);
    EXPECT_EQ(bsp::scatter(world, names, counts), std::vector<string>(rank, "0"));
    EXPECT_EQ(to_vector(bsp::all_to_all(world, names, counts).from(p - 1)),
              std::vector<string>(rank, std::to_string(p - 1)));
    names.assign(rank + 1, "last");
    bsp::broadcast(world, names, p - 1);
    EXPECT_EQ(names.size(), p);
  });
}

TEST_ON_RANKS(Encoded, DifferentRootsAreRefused) {
  if (size() == 1) return;
  EXPECT_THAT(failure_of([](World& world) {
                std::ignore = bsp::broadcast(world, mesh_of(0), world.rank() == 1 ? 1 : 0);
              }),
              HasSubstr("with root 1"));
}

}  // namespace
