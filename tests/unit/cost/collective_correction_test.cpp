#include <cmath>

#include <gmock/gmock.h>

#include <bsp/core/error.hpp>

#include "cost/network/network.hpp"
#include "support/files.hpp"

namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

/// A round between nodes takes a second, and nothing else takes any time.
class MeasuredCollectives : public testing::Test {
 protected:
  double seconds(int nodes, int per_node = 9, bool reduces = true) {
    const bsp::Machine machine{.inside = bsp::Link{.l = {{{2, 0}, {64, 0}}}}, .between = link};
    const bsp::Node node;
    bsp::detail::Network network(machine, node);
    bsp::Superstep step;
    if (reduces) step.shares = bsp::Shares{8, 1.0 * nodes * per_node, true, {}};
    const auto layout = bsp::detail::Layout::of(nodes * per_node, per_node);
    const double latency = network.price(bsp::detail::Exchange::of(step, layout)).latency_seconds;
    uncertainty = network.uncertainty();
    caveats = network.caveats();
    return latency;
  }

  bsp::Link link{.l = {{{2, 1}}}};
  double uncertainty = 0;
  std::set<std::string> caveats;
};

TEST_F(MeasuredCollectives, AreReproducedAndInterpolatedWithoutDoubt) {
  link.all_reduces = {{4, 9, 8}, {64, 9, 96}};
  EXPECT_NEAR(seconds(4), 8, 1e-9);
  EXPECT_NEAR(seconds(64), 96, 1e-9);
  EXPECT_NEAR(seconds(2), 1 * 2, 1e-9);
  EXPECT_NEAR(seconds(16), 4 * 8, 1e-9);
  EXPECT_THAT(caveats, IsEmpty());
  EXPECT_EQ(uncertainty, 0);
}

TEST_F(MeasuredCollectives, OneGivesTheMeanOfBothGrowthsAndAnIntervalThatHoldsThem) {
  link.all_reduces = {{4, 9, 10}};
  const double predicted = seconds(256);
  EXPECT_NEAR(predicted, std::sqrt(40.0 * 640), 1e-9);
  EXPECT_GT(predicted * (1 + uncertainty), 640);
  EXPECT_THAT(caveats, Contains(HasSubstr("just 4 nodes")));
}

TEST_F(MeasuredCollectives, SeveralGiveTheirTrendWithinThoseGrowths) {
  link.all_reduces = {{4, 9, 2}, {16, 9, 8}};
  EXPECT_NEAR(seconds(64), 6 * 4, 1e-9);
  link.all_reduces = {{4, 9, 2}, {16, 9, 800}};
  EXPECT_NEAR(seconds(64), 4 * 800, 1e-9);
  link.all_reduces = {{4, 9, 80}, {16, 9, 8}};
  EXPECT_NEAR(seconds(64), 6 * 2, 1e-9);
}

TEST_F(MeasuredCollectives, CountByTheRanksOfANode) {
  link.all_reduces = {{4, 9, 10}};
  EXPECT_NEAR(seconds(4, 1), 2, 1e-9);
  EXPECT_NEAR(seconds(4, 5), 6, 1e-9);
  EXPECT_NEAR(seconds(4, 20), 10, 1e-9);
  link.all_reduces = {{4, 1, 4}, {4, 9, 10}};
  EXPECT_NEAR(seconds(4, 5), 7, 1e-9);
}

TEST_F(MeasuredCollectives, OnFullNodesCastNoDoubtOnOneRankANode) {
  link.all_reduces = {{4, 9, 10}};
  std::ignore = seconds(256, 1);
  const double with_measurements = uncertainty;
  link.all_reduces.clear();
  std::ignore = seconds(256, 1);
  EXPECT_EQ(with_measurements, uncertainty);
}

TEST_F(MeasuredCollectives, OfOneKindStandInOnlyWhereTheOtherIsMissing) {
  link.barriers = {{4, 1, 3}};
  link.all_reduces = {{4, 1, 4}, {4, 9, 10}};
  EXPECT_NEAR(seconds(4, 1, false), 3, 1e-9);
  EXPECT_NEAR(seconds(4, 1, true), 4, 1e-9);
  EXPECT_NEAR(seconds(4, 9, false), 10, 1e-9);
}

TEST_F(MeasuredCollectives, AreSortedAndCheckedInAMachineFile) {
  const test::Scratch scratch;
  const auto load = [&](const std::string& times) {
    return bsp::Machine::load(scratch.write(
        "m.json", R"({"format": "bsp-machine", "version": 1, "p": 2, "r": 1, "g": 1, "l": 1,
        "node": {"ranks": 1, "bandwidth": [[1, 1]]},
        "between": {"l": [[2, 1]], "message": [[8, 1]], "barriers": )" +
                      times + "}}"));
  };
  EXPECT_THAT(load(R"([[8, 1, "2 s"], [4, 1, 1]])").between.value_or(link).barriers,
              testing::ElementsAre(testing::FieldsAre(4, 1, 1), testing::FieldsAre(8, 1, 2)));
  for (const char* times : {"[[1, 1, 1]]", "[[2, 1, 0]]", "[[2, 1]]", "[[2, 1, 1], [2, 1, 2]]"})
    EXPECT_THAT([&] { return load(times); },
                testing::ThrowsMessage<bsp::FileError>(HasSubstr("between.barriers")));
}

}  // namespace
