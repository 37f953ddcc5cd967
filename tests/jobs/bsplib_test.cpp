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
  // The first digit is read before bsp_init.
  EXPECT_THAT(live(12, "late-init").err, ContainsRegex("bsp_begin: .*so call bsp_init first"));
}

TEST(Bsplib, ANullArgumentStopsTheJobWithThePrimitivesName) {
  for (const auto& [mistake, message] :
       {std::pair("null-tagsize", "bsp_set_tagsize: .*the pointer to the size is NULL"),
        {"null-status", "bsp_get_tag: .*the pointer to the status is NULL"},
        {"null-count", "bsp_qsize: .*the pointer to the count is NULL"},
        {"null-hpmove", "bsp_hpmove: .*the pointer to the payload is NULL"},
        {"null-move", "bsp_move: .*address is NULL"},
        {"null-send", "bsp_send: .*address is NULL"},
        {"null-put", "bsp_put: .*NULL stands for no registered area"},
        {"null-get", "bsp_get: .*address is NULL"},
        {"null-hpget", "bsp_hpget: .*NULL stands for no registered area"},
        {"null-pop", "bsp_pop_reg: .*is not registered"},
        {"null-abort", "bsp_abort: .*the format is NULL"},
        {"null-init", "bsp_init: the SPMD function is NULL"}}) {
    const auto outcome = live(2, mistake);
    EXPECT_EQ(outcome.status, 1) << mistake << outcome;
    EXPECT_THAT(outcome.err, ContainsRegex(fmt::format("(^|\n){}", message)));
  }
}

/// Builds `source` with `compiler`, which may have options, and runs it on two processes.
test::Outcome build_and_run(const std::string& compiler, const std::string& source) {
  const test::Scratch scratch;
  return run(fmt::format("{0} {1} -o {2} && bsprun -npes 2 {2}", compiler,
                         scratch.write("main.c", source), scratch.path("main")));
}

TEST(Bspcc, BuildsAProgramForTheOxfordToolset) {
  for (const std::string compiler : {"bspcc", "bspc++"}) {
    const auto outcome = build_and_run(
        compiler +
            " -Werror -flibrary-level 2 -bspfifo 10000 -fcombine-puts -fcombine-puts-buffer "
            "256K,128M,4K -fcontention-resolve 1 -mpi -cflags '-DA=3 -DB=4' -lbsponmpi",
        R"(#include "bsp.h"
           uint8_t product = A * B;
           int main(void) { bsp_begin(2); bsp_end(); fprintf(stdout, "%d", product); return 0; })");
    EXPECT_EQ(outcome.out, "12") << outcome;
  }
  expect_failure(run("bspcc main.c -flibrary-level"), 2, "-flibrary-level needs a value");
  expect_failure(run("bspcc -fcheckpointing 5 main.c"), 2, "nothing like -fcheckpointing");
}

TEST(Bspcc, HasMulticoreBspsTypeNamesInBothDialects) {
  const std::string source = R"(#include <mcbsp.h>
      int main(void) {
        MCBSP_PROCESSOR_INDEX_DATATYPE pid = -1;
        MCBSP_NUMMSG_TYPE count = 1;
        MCBSP_BYTESIZE_TYPE size = 1;
        bsp_begin(2);
        bsp_qsize(&count, &size);
        bsp_end();
        printf("%s %d %d", pid > 0 ? "unsigned" : "int", (int)sizeof size, (int)(count + size));
        return 0;
      })";
  EXPECT_EQ(build_and_run("bspcc -Werror", source).out, "unsigned 8 0");
  EXPECT_EQ(
      build_and_run("bspcc -Werror -DMCBSP_COMPATIBILITY_MODE lib/compat-libmcbsp1.2.0.a", source)
          .out,
      "int 4 0");
}

TEST(Bspcc, GivesMulticoreBspsTypesToAProgramWithItsOwnHeader) {
  const std::string source = R"(#include <stdint.h>
      #include <stdio.h>
      void bsp_begin(unsigned), bsp_get_tag(size_t*, void*), bsp_end(void);
      int main(void) {
        size_t status = 0;
        bsp_begin(2);
        bsp_get_tag(&status, NULL);
        bsp_end();
        puts(status == SIZE_MAX ? "empty" : "not empty");
        return 0;
      })";
  EXPECT_EQ(build_and_run("bspcc --mcbsp -l mcbsp1.2.0", source).out, "empty\n");
  expect_failure(build_and_run("bspcc libmcbsp1.2.0.a", source), 2, "link with --mcbsp");
}

TEST(Bspcc, LetsTwoFilesDefineOneGlobal) {
  const test::Scratch scratch;
  const std::string other = scratch.write("other.c", "int p; void choose(void) { p = 7; }");
  const std::string source = R"(#include <bsp.h>
      int p;
      void choose(void);
      int main(void) {
        bsp_begin(2);
        choose();
        bsp_end();
        printf("%d\n", p);
        return 0;
      })";
  EXPECT_EQ(build_and_run("bspcc " + other, source).out, "7\n");
}

TEST(Bsprun, TakesTheOptionsOfOtherBsplibLaunchers) {
  for (const char* command : {"bsprun -noload -local -splitio -npes 2", "bsprun -p 2",
                              "BSP_PROCS=2 bsprun", "BSP_PROCS=3 bsprun --msg --nprocs=2"}) {
    const auto outcome = run(fmt::format("echo 9 | {} bsplib-life", command));
    EXPECT_THAT(outcome.out, HasSubstr("process 1 of 2")) << command << outcome;
  }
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
