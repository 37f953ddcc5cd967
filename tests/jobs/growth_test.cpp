#include <filesystem>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bsp/cost/ledger.hpp>

#include "support/command.hpp"
#include "support/files.hpp"

namespace {

class MemoryOfFourThousandRanks : public testing::TestWithParam<const char*> {};

TEST_P(MemoryOfFourThousandRanks, AndTheirLedgerStaySmallAndLoseNoByte) {
  const test::Scratch scratch;
  const std::string path = scratch.path("run.jsonl");
  const auto outcome =
      test::run(fmt::format("BSP_RANKS=4000 BSP_LEDGER={} collectives-job {}", path, GetParam()));
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_LT(std::stoi(outcome.out), 500);
  EXPECT_LT(std::filesystem::file_size(path), 10'000'000);

  const auto ledger = bsp::Ledger::load(path);
  ASSERT_GE(ledger.totals.size(), 4000);
  for (const bsp::RankTotals& totals : ledger.totals) {
    double bytes = 0;
    for (const bsp::Traffic& row : totals.traffic)
      bytes += row.bytes * (row.to == bsp::Traffic::each_other_rank ? 3999 : 1);
    ASSERT_EQ(bytes, totals.sent_bytes) << totals.rank << ' ' << totals.label;
  }
}

INSTANTIATE_TEST_SUITE_P(In, MemoryOfFourThousandRanks,
                         testing::Values("scan", "halves", "scattered-groups", "gathers",
                                         "two-stages", "equal-parts", "uneven-parts",
                                         "beside-gets"));

TEST(Growth, RangesInTheLedgerNameTheRanksThatWereSentTo) {
  const test::Scratch scratch;
  const std::string path = scratch.path("run.jsonl");
  ASSERT_EQ(test::run("BSP_RANKS=60 BSP_LEDGER=" + path + " collectives-job halves").status, 0);
  std::vector<int> targets;
  for (const bsp::RankTotals& totals : bsp::Ledger::load(path).totals) {
    for (const bsp::Traffic& row : totals.traffic) {
      if (totals.rank != 7 || row.to == bsp::Traffic::each_other_rank) continue;
      for (int place = 0; place < row.target_count; ++place) {
        targets.push_back(row.to_one(place).to);
        EXPECT_EQ(row.to_one(place).bytes, sizeof(int));
      }
    }
  }
  std::vector<int> other_odd_ranks{1, 3, 5};
  for (int rank = 9; rank < 60; rank += 2) other_odd_ranks.push_back(rank);
  EXPECT_EQ(targets, other_odd_ranks);
}

TEST(Growth, ARehearsalThatCannotFitIsRefusedWithWhatItNeeds) {
  test::expect_failure(test::run("BSP_RANKS=16000000 rehearsed-job counts"), 1,
                       "16000000 ranks in one process need ");
}

TEST(Memory, ThatUlimitRulesOutForARehearsalIsNamed) {
  test::expect_failure(test::run("ulimit -v 2000000; BSP_RANKS=1000 rehearsed-job counts"), 1,
                       "MiB of address space for their stacks, but ulimit -v leaves");
}

}  // namespace
