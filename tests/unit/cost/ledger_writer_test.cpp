#include "cost/ledger_writer/ledger_writer.hpp"

#include <gmock/gmock.h>

#include <bsp/cost/ledger.hpp>

#include "cost/ledger_writer/ledger_lines.hpp"
#include "cost/ledger_writer/traffic_counter.hpp"
#include "support/files.hpp"

namespace {

/// One superstep of two ranks, in which rank 0 sends 80 bytes to rank 1.
bsp::detail::RecordBlock records_of_shift(int rank, double flops) {
  using namespace bsp::detail;
  TrafficCounter counter(rank, 2);
  counter.sent(1, 80);
  counter.received(0, 80);
  RecordBlock block;
  StepSummary& step = block.steps.emplace_back(rank, rank == 0 ? 1 : StepSummary::no_site, flops, 0,
                                               counter.count(), Durations{.compute = 1000});
  step.key = step_key(0, 0);
  step.member_count = 2;
  if (rank == 0) block.label_keys_by_site[{0, 1}] = label_keys("shift", "a.f90:3", "", "");
  return block;
}

TEST(LedgerWriter, NeedsNoWorldAndNoTransport) {
  const test::Scratch scratch;
  const std::string path = scratch.path("run.jsonl");
  {
    bsp::detail::LedgerWriter writer(std::make_shared<bsp::detail::LedgerFile>(path), 2, 1, 0);
    writer.take(1, records_of_shift(1, 300));
    writer.take(0, records_of_shift(0, 100));
    writer.write_all({}, {{"", 0}});
  }
  const auto ledger = bsp::Ledger::load(path);
  ASSERT_EQ(ledger.supersteps.size(), 1);
  const bsp::Superstep& step = ledger.supersteps[0];
  EXPECT_EQ(step.label, "shift");
  EXPECT_EQ(step.w, 300);
  EXPECT_EQ(step.w_mean, 200);
  EXPECT_EQ(step.h, 10);
}

}  // namespace
