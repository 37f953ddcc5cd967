#include <numeric>

#include "support/parallel.hpp"

namespace {

using bsp::World;
using test::column;
using test::to_vector;
using testing::ContainsRegex;
using testing::ElementsAre;
using Collective = test::Parallel;

/// The function x -> a x + b, whose composition is associative and does not commute.
struct Affine {
  std::uint32_t a = 1;
  std::uint32_t b = 0;

  bool operator==(const Affine&) const = default;
  Affine operator*(const Affine& then) const { return {a * then.a, (b * then.a) + then.b}; }
};

using Values = std::vector<Affine>;

/// Empty; one; around the switch to two stages; around a chunk; many chunks, and a direct
/// broadcast.
constexpr std::array lengths{0, 1, 200, 1023, 1024, 16'384, 16'385, 240'001};

Values values_of(int rank, std::size_t length) {
  Values values(length);
  for (std::uint32_t i = 0; i < length; ++i) values[i] = {(2 * (i + rank)) + 3, i + (7 * rank) + 1};
  return values;
}

/// `start` times the values of ranks 0 up to, but not, `end`.
Values product_until(int end, std::size_t length, Affine start = {}) {
  Values product(length, start);
  for (int rank = 0; rank < end; ++rank) {
    std::ranges::transform(product, values_of(rank, length), product.begin(), std::multiplies{});
  }
  return product;
}

template <class PartOf>
Values joined(int p, PartOf part_of) {
  Values all;
  for (int rank = 0; rank < p; ++rank) std::ranges::copy(part_of(rank), std::back_inserter(all));
  return all;
}

TEST_ON_RANKS(Collective, OfSingleValuesFromEveryRoot) {
  on_all_ranks([](World& world) {
    const int p = world.size();
    const Affine own = values_of(world.rank(), 1)[0];
    const Values all = joined(p, [](int rank) { return values_of(rank, 1); });
    EXPECT_EQ(bsp::inclusive_scan(world, own, std::multiplies{}),
              product_until(world.rank() + 1, 1)[0]);
    EXPECT_EQ(bsp::exclusive_scan(world, own, {5, 6}, std::multiplies{}),
              product_until(world.rank(), 1, {5, 6})[0]);
    EXPECT_EQ(bsp::all_gather(world, own), all);
    EXPECT_EQ(bsp::all_gather(world, true), std::vector(p, true));
    for (int root = 0; root < p; ++root) {
      const bool is_root = root == world.rank();
      EXPECT_EQ(bsp::broadcast(world, own, root), all[root]);
      EXPECT_EQ(bsp::reduce(world, own, std::multiplies{}, root),
                is_root ? std::optional(product_until(p, 1)[0]) : std::nullopt);
      EXPECT_EQ(bsp::gather(world, own, root), is_root ? all : Values());
    }
  });
}

TEST_ON_RANKS(Collective, StdArrayIsASpanOrAValueByItsOperation) {
  on_all_ranks([](World& world) {
    using Two = std::array<int, 2>;
    Two values{1, 2};
    EXPECT_THAT(bsp::all_reduce(world, values, [](Two a, Two b) { return Two{a[0] + b[0], b[1]}; }),
                ElementsAre(world.size(), 2));
    bsp::exclusive_scan(world, values, 0, std::plus{});
    EXPECT_THAT(values, ElementsAre(world.rank(), 2 * world.rank()));
    EXPECT_THAT(bsp::broadcast(world, values), ElementsAre(0, 0));
  });
}

TEST_ON_RANKS(Collective, InPlaceAtEveryLength) {
  on_all_ranks([](World& world) {
    for (const int length : lengths) {
      const int root = length % world.size();
      const Values own = values_of(world.rank(), length);
      const Values total = product_until(world.size(), length);
      Values values;
      bsp::broadcast(world, values = own, root);
      EXPECT_TRUE(values == values_of(root, length)) << length;
      bsp::all_reduce(world, values = own, std::multiplies{});
      EXPECT_TRUE(values == total) << length;
      bsp::reduce(world, values = own, std::multiplies{}, root);
      EXPECT_TRUE(values == (world.rank() == root ? total : own)) << length;
      bsp::inclusive_scan(world, values = own, std::multiplies{});
      EXPECT_TRUE(values == product_until(world.rank() + 1, length)) << length;
      bsp::exclusive_scan(world, values = own, {5, 6}, std::multiplies{});
      EXPECT_TRUE(values == product_until(world.rank(), length, {5, 6})) << length;
    }
  });
}

TEST_ON_RANKS(Collective, WithEqualCountsIntoTheCallersSpan) {
  on_all_ranks([](World& world) {
    const int p = world.size();
    for (const int length : {0, 1, 200, 16'385, 40'000}) {
      const int root = length % p;
      const Values own = values_of(world.rank(), length);
      const Values all = joined(p, [&](int rank) { return values_of(rank, length); });
      Values into(all.size());
      bsp::all_gather(world, own, into);
      EXPECT_TRUE(into == all) << length;
      into = Values(world.rank() == root ? all.size() : 0);
      bsp::gather(world, own, into, root);
      EXPECT_TRUE(into == (world.rank() == root ? all : Values())) << length;
      Values part(length);
      bsp::scatter(world, into, part, root);
      EXPECT_TRUE(part == own) << length;
      into = joined(p, [&](int to) { return values_of((world.rank() * p) + to, length); });
      bsp::all_to_all(world, into, into);
      EXPECT_TRUE(into ==
                  joined(p, [&](int from) { return values_of((from * p) + world.rank(), length); }))
          << length;
    }
  });
}

TEST_ON_RANKS(Collective, OfIntegersTakesCountsOrADestinationAsTheCallerSays) {
  on_all_ranks([](World& world) {
    const std::vector<int> own(world.size(), world.rank());
    std::vector<int> ranks(world.size());
    std::iota(ranks.begin(), ranks.end(), 0);
    std::vector<int> third(world.size(), 1);
    EXPECT_EQ(bsp::all_to_all(world, own, bsp::counts(third)).to_vector(), ranks);
    EXPECT_THAT(bsp::scatter(world, ranks, std::as_const(third)), ElementsAre(world.rank()));
    bsp::all_to_all(world, own, bsp::into(third));
    EXPECT_EQ(third, ranks);
    bsp::scatter(world, ranks, bsp::into(std::span(third).first(1)));
    EXPECT_EQ(third[0], world.rank());
  });
}

TEST_ON_RANKS(Collective, TakesAStringForOneValue) {
  on_all_ranks([](World& world) {
    const std::string letters = "abcdefghijklmnop";
    const std::size_t rank = world.rank();
    std::string own = letters.substr(rank, 1);
    EXPECT_EQ(bsp::all_reduce(world, own, std::plus{}), letters.substr(0, world.size()));
    EXPECT_EQ(bsp::inclusive_scan(world, own, std::plus{}), letters.substr(0, rank + 1));
    EXPECT_EQ(bsp::exclusive_scan(world, own, ">", std::plus{}), ">" + letters.substr(0, rank));
    EXPECT_EQ(bsp::all_gather(world, own).back(), letters.substr(world.size() - 1, 1));
    EXPECT_EQ(bsp::gather(world, own).size(), rank == 0 ? world.size() : 0);
    own = rank == 0 ? "pear" : "lime";
    EXPECT_EQ(bsp::reduce(world, own, std::ranges::max).value_or("pear"), "pear");
    EXPECT_EQ(bsp::broadcast(world, std::string(rank + 1, 'x')), "x");
    own = rank == 0 ? "input.dat" : "";
    bsp::broadcast(world, own);
    EXPECT_EQ(own, "input.dat");
  });
}

TEST_ON_RANKS(Collective, CombinesVectorsOrTheirElementsAsTheOperationSays) {
  on_all_ranks([](World& world) {
    std::vector<int> values{1, 2};
    const auto join = [](std::vector<int> left, const std::vector<int>& right) {
      left.insert(left.end(), right.begin(), right.end());
      return left;
    };
    EXPECT_EQ(bsp::all_reduce(world, values, join).size(), 2 * world.size());
    bsp::all_reduce(world, values, [](auto left, auto right) { return left + right; });
    bsp::all_reduce(world, std::span(values), [](const auto& left, const auto&) { return left; });
    EXPECT_THAT(values, ElementsAre(world.size(), 2 * world.size()));
  });
}

TEST_ON_RANKS(Collective, WithAnyCounts) {
  on_all_ranks([](World& world) {
    const int p = world.size();
    for (const int unit : {0, 1, 9000}) {
      const auto part = [&](int from, int to) {
        return values_of((from * p) + to, unit * ((from + to + 1) % 3));
      };
      const int me = world.rank();
      const int root = p - 1;
      const Values firsts = joined(p, [&](int from) { return part(from, 0); });
      const auto gathered = bsp::all_gather(world, part(me, 0));
      EXPECT_TRUE(gathered.to_vector() == firsts &&
                  to_vector(gathered.from(root)) == part(root, 0));
      EXPECT_TRUE(bsp::gather(world, part(me, 0), root).to_vector() ==
                  (me == root ? firsts : Values()));

      const Values outgoing = joined(p, [&](int to) { return part(me, to); });
      std::vector<std::size_t> counts(p);
      for (int to = 0; to < p; ++to) counts[to] = part(me, to).size();
      EXPECT_TRUE(bsp::scatter(world, outgoing, counts, root) == part(root, me));
      const auto exchanged = bsp::all_to_all(world, outgoing, counts);
      for (int from = 0; from < p; ++from)
        EXPECT_TRUE(to_vector(exchanged.from(from)) == part(from, me));
    }
  });
}

TEST_ON_RANKS(Collective, TakesALongInputAtTheCallThoughPutsLandInIt) {
  on_all_ranks([](World& world) {
    for (const int length : {300, 40'000, 240'001}) {
      bsp::Array<long> array(world, length);
      const auto disturbed = [&] {
        std::ranges::fill(array, world.rank() + 1);
        array.put(world.next_rank(), length - 1, -100);
        array.get(world.next_rank(), 1, array[0]);
        return array.span();
      };
      bsp::all_reduce(world, disturbed(), std::plus{});
      EXPECT_EQ(std::ranges::count(array, world.size() * (world.size() + 1) / 2), length);
      bsp::broadcast(world, disturbed());
      EXPECT_EQ(std::ranges::count(array, 1), length);
      EXPECT_EQ(std::ranges::count(bsp::all_gather(world, disturbed()).from(0), 1), length);
      EXPECT_EQ(array[length - 1], -100);
    }
  });
}

TEST_ON_RANKS(Collective, ShortOnesCostOneSuperstepOfNTimesPMinusOne) {
  static constexpr int n = 5;
  const auto ledger = recorded([](World& world) {
    std::vector<double> one(n);
    std::vector<double> all(n * world.size());
    const int root = world.size() - 1;
    bsp::broadcast(world, one, root);
    bsp::reduce(world, one, std::plus{}, root);
    bsp::gather(world, one, all, root);
    bsp::scatter(world, all, one, root);
    bsp::inclusive_scan(world, one, std::plus{});
    bsp::exclusive_scan(world, one, 0, std::plus{});
    bsp::all_reduce(world, one, std::plus{});
    (void)bsp::all_gather(world, one);
    (void)bsp::all_to_all(world, all, std::vector(world.size(), n));
  });
  const int h = n * (size() - 1);
  const int dense = h * size();
  EXPECT_THAT(column(ledger, &bsp::Superstep::h), ElementsAre(h, h, h, h, h, h, h, h, h, 0));
  EXPECT_THAT(column(ledger, &bsp::Superstep::volume),
              ElementsAre(h, h, h, h, dense / 2, dense / 2, dense, dense, dense, 0));
  EXPECT_THAT(column(ledger, &bsp::Superstep::collective),
              ElementsAre("broadcast", "reduce", "gather", "scatter", "inclusive_scan",
                          "exclusive_scan", "all_reduce", "all_gather", "all_to_all", ""));
}

TEST_ON_RANKS(Collective, LongOnesCostTwoSuperstepsOfLessThanN) {
  const int p = size();
  for (const int block : {1024, 40'000}) {
    const auto ledger = recorded([&](World& world) {
      std::vector<double> values(block * p);
      bsp::broadcast(world, values);
      bsp::reduce(world, values, std::plus{});
      bsp::all_reduce(world, values, std::plus{});
      bsp::inclusive_scan(world, values, std::plus{});
    });
    std::vector<double> expected(p > 2 ? 8 : 4, (p > 2 ? block : block * p) * (p - 1));
    expected.push_back(0);
    EXPECT_EQ(column(ledger, &bsp::Superstep::h), expected);
  }
}

TEST_ON_RANKS(Collective, BadArgumentsAreNamedAtTheCall) {
  on_all_ranks([](World& world) {
    const auto names = [](const char* words) {
      return testing::ThrowsMessage<bsp::UsageError>(ContainsRegex(words));
    };
    const std::vector<double> two(2);
    std::vector<double> one(1);
    EXPECT_THAT([&] { return bsp::broadcast(world, 1, -1); }, names("broadcast names the root -1"));
    EXPECT_THAT([&] { return bsp::all_to_all(world, two, std::vector(world.size(), 0)); },
                names("add up to 0, but 2 values"));
    EXPECT_THAT([&] { return bsp::all_to_all(world, two, std::vector(world.size(), -1)); },
                names("the count -1 for rank 0"));
    EXPECT_THAT([&] { return bsp::all_to_all(world, two, std::vector(999, 0)); },
                names("999 counts for"));
    EXPECT_THAT([&] { bsp::all_gather(world, two, one); }, names("2 values into room for 1"));
  });
}

TEST_ON_RANKS(Collective, DifferentRootsOrABadPutDoNotHangALongOne) {
  std::vector<double> values(240'001);
  EXPECT_THAT(failure_of([&](World& world) {
                bsp::Array<int> array(world, 0);
                if (world.rank() == 0) array.put(world.next_rank(), 0, 1);
                bsp::broadcast(world, values);
              }),
              ContainsRegex("covers element 0"));
  if (size() == 1) return;
  EXPECT_THAT(failure_of([&](World& world) { bsp::broadcast(world, values, world.rank()); }),
              ContainsRegex("with root 1 .* with root 0"));
}

}  // namespace
