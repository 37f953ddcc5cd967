#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <bsp/cost/ledger.hpp>

#include "support/command.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace {

class CountedMemory : public testing::Test {
 protected:
  static constexpr double mebibyte = 1 << 20;
  /// What the libraries allocate before `main`, and a container's bookkeeping.
  static constexpr double fixed_bytes = mebibyte / 2;

  bsp::Ledger rehearse(const std::string& program, int p = 16, int workers = 2) {
    path = scratch.path(fmt::format("p{}.jsonl", p));
    const test::Outcome outcome = test::run(fmt::format(
        "bsp rehearse --ranks {} --workers {} -o {} -- {}", p, workers, scratch.path(""), program));
    EXPECT_EQ(outcome.status, 0) << outcome;
    return bsp::Ledger::load(path);
  }

  test::Scratch scratch;
  std::string path;
};

TEST_F(CountedMemory, IsTheFullestRanksHoweverItAllocates) {
  for (const char* way : {"last-rank", "functions", "thread", "array", "queue"}) {
    const double bytes = rehearse(fmt::format("allocating-job {} 4", way)).program_bytes;
    EXPECT_GE(bytes, 4 * mebibyte) << way;
    EXPECT_LT(bytes, (4 * mebibyte) + fixed_bytes) << way;
  }
  EXPECT_NEAR(rehearse("allocating-job result 4").program_bytes, 4.25 * mebibyte, fixed_bytes);
}

TEST_F(CountedMemory, TellsTheOtherRanksFromTheFullest) {
  EXPECT_NEAR(rehearse("allocating-job last-rank 16").other_bytes, 2 * mebibyte, fixed_bytes);
  EXPECT_NEAR(rehearse("allocating-job array 4").other_bytes, 4 * mebibyte, fixed_bytes);
}

TEST_F(CountedMemory, GrowsByExactlyWhatTheProgramAsksFor) {
  EXPECT_EQ(rehearse("allocating-job last-rank 7").program_bytes -
                rehearse("allocating-job last-rank 4").program_bytes,
            3 * mebibyte);
}

TEST_F(CountedMemory, WhatIsHeldOutsideTheBlockCountsForEveryRank) {
  EXPECT_NEAR(rehearse("allocating-job outside 4").program_bytes, 8 * mebibyte, fixed_bytes);
}

TEST_F(CountedMemory, LeavesOutStacksAndRecords) {
  const bsp::Ledger few = rehearse("allocating-job array 1", 2);
  const bsp::Ledger many = rehearse("allocating-job array 1", 128);
  EXPECT_EQ(many.program_bytes, few.program_bytes);
  EXPECT_LT(many.runtime_bytes, 1024);
}

TEST_F(CountedMemory, BuffersAreApart) {
  // Rank 0 receives 15 sixteenths, and has buffered its own.
  EXPECT_NEAR(rehearse("allocating-job queue 1").runtime_bytes, mebibyte, 1024);
}

TEST_F(CountedMemory, BuffersOfAnAllToAllAreThoseOfARankOnACluster) {
  // In one process short parts travel in bundles that all ranks see, and long ones in short chunks.
  for (const int size : {1, 64}) {
    const double sent_bytes = size * mebibyte / 16;
    const double bytes =
        rehearse(fmt::format("allocating-job all-to-all {}", size), 64).runtime_bytes;
    EXPECT_GE(bytes, sent_bytes) << size;
    EXPECT_LE(bytes, 3 * sent_bytes) << size;
  }
}

TEST_F(CountedMemory, IsTheSameOnAnyNumberOfWorkers) {
  for (const char* program : {"allocating-job groups 1", "bsp-sort --size 2e5"}) {
    const bsp::Ledger first = rehearse(program, 12, 1);
    EXPECT_GT(first.runtime_bytes, 0);
    for (const int workers : {2, 5}) {
      const bsp::Ledger other = rehearse(program, 12, workers);
      EXPECT_EQ(other.program_bytes, first.program_bytes) << program;
      EXPECT_EQ(other.runtime_bytes, first.runtime_bytes) << program;
    }
  }
}

TEST_F(CountedMemory, IsWhatALedgerPredicts) {
  const bsp::Ledger ledger = rehearse("allocating-job last-rank 8");
  EXPECT_EQ(test::json_of(test::run("bsp predict --json -m ethernet-10g " + path))["memory_bytes"],
            ledger.program_bytes + ledger.runtime_bytes);
  EXPECT_THAT(test::run("bsp show " + path).out, testing::HasSubstr("fullest rank: 8."));
}

TEST_F(CountedMemory, AProgramWithASanitizerRunsUncounted) {
  // GCC 12's sanitizers cannot start under the address randomisation of newer kernels.
  const bsp::Ledger ledger = rehearse("setarch -R allocating-job-asan functions 1", 4);
  EXPECT_EQ(ledger.program_bytes, 0);
  EXPECT_EQ(ledger.rank_bytes(), ledger.data_bytes);
  EXPECT_THAT(test::run("bsp show " + path).out, testing::HasSubstr("was not counted"));
}

}  // namespace
