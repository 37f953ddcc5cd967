#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bsp/cost/ledger.hpp>

#include "support/command.hpp"
#include "support/files.hpp"

namespace {

using test::expect_failure;
using test::occurrences;
using test::run;
using testing::ContainsRegex;
using testing::HasSubstr;

class BsplibRule : public testing::TestWithParam<const char*> {};

TEST_P(BsplibRule, HoldsInBothDialects) {
  for (const char* job : {"bsprun bsplib-rules", "bsprun -n 3 bsplib-rules",
                          "BSP_SHARED_MEMORY=0 bsprun -np 4 bsplib-rules-mcbsp"}) {
    const auto outcome = run(fmt::format("{} {}", job, GetParam()));
    EXPECT_EQ(outcome.status, 0) << job << outcome;
    EXPECT_EQ(outcome.out, "holds\n") << job;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, BsplibRule,
                         testing::Values("enquiry", "sizes-differ", "newer-hides-older",
                                         "pops-need-not-nest", "null-and-empty",
                                         "push-again-at-once", "order", "many-and-long",
                                         "zero-bytes", "messages", "tags", "pointers"));

test::Outcome live(int wanted, const std::string& mistake = "", const std::string& settings = "") {
  return run(fmt::format("echo {} | {} bsprun -n 4 bsplib-life {}", wanted, settings, mistake));
}

TEST(Bsplib, Process0AloneReadsInputChoosesTheCountAndGoesOn) {
  for (const auto& [wanted, p] : {std::pair(2, 2), {9, 4}, {1, 1}}) {
    const auto outcome = live(wanted);
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(occurrences(outcome.out, "4 available"), 1);
    EXPECT_EQ(occurrences(outcome.out, fmt::format(" of {}\n", p)), p);
    EXPECT_EQ(occurrences(outcome.out, "after the end"), 1);
  }
}

TEST(Bsplib, AnExitBeforeTheBeginningGivesTheJobItsStatus) {
  EXPECT_EQ(live(2, "leave 0").status, 0);
  EXPECT_EQ(live(2, "leave 3").status, 3);
}

TEST(Bsplib, MisuseStopsTheJobWithThePrimitivesName) {
  for (const auto& [mistake, message] :
       {std::pair("pid",
                  "bsp_put: process 1, superstep 1: the pid is 7, but the processes are 0..2"),
        {"size", "bsp_get: .*the size is negative: -4"},
        {"offset", "bsp_put: .*the offset is negative: -4"},
        {"null", "bsp_hpput: .*NULL"},
        {"unregistered", "bsp_hpput: .*is not registered"},
        {"early", "bsp_put: .*not registered until the sync after"},
        {"popped", "bsp_get: .*is not registered"},
        {"bounds", "bsp_put: .*4 bytes at offset 2 .* process 0, which registered 4 bytes"},
        {"pop", "bsp_pop_reg: .*is not registered"},
        {"pops", "bsp_pop_reg: .*pop different registrations"},
        {"pushes", "bsp_push_reg: .*such calls, but process"},
        {"tagsize", "bsp_set_tagsize: .*the tag size is to be"},
        {"move", "bsp_move: .*the queue is empty"},
        {"abort", "bsp_abort: process 1: 13 is unlucky"},
        {"exit", "bsp_end: process 1.*exit.0. came before it"},
        {"end", "bsp_(sync|end): .*bsp_end.* but rank 0 is in bsp_sync .life.c:[0-9]+"},
        {"before", "bsp_sync: it was called outside"},
        {"after", "bsp_pid: it was called outside"}}) {
    const auto outcome = live(3, mistake);
    EXPECT_EQ(outcome.status, 1) << mistake << outcome;
    EXPECT_THAT(outcome.err, ContainsRegex(fmt::format("(^|\n){}", message)));
  }
  expect_failure(live(0), 1, "bsp_begin: maxprocs is 0");
}

TEST(Bsplib, IsRecordedByLineAndPredicted) {
  const test::Scratch scratch;
  const std::string path = scratch.path("run.jsonl");
  ASSERT_EQ(live(3, "", "BSP_LEDGER=" + path).status, 0);
  const auto ledger = bsp::Ledger::load(path);
  EXPECT_FALSE(ledger.is_partial);
  EXPECT_EQ(ledger.p, 3);
  ASSERT_EQ(ledger.supersteps.size(), 3);
  EXPECT_EQ(ledger.supersteps[0].h, 0);
  EXPECT_EQ(ledger.supersteps[1].h, 1);
  EXPECT_THAT(ledger.supersteps[1].source, ContainsRegex("^life.c:[0-9]+$"));
  EXPECT_THAT(run("bsp predict -m infiniband-200g " + path).out, HasSubstr("Predicted"));
}

TEST(Bsplib, CannotBeRehearsedAndSaysWhy) {
  expect_failure(run("BSP_RANKS=2 bsplib-life"), 1, "would share this program's globals");
}

}  // namespace
