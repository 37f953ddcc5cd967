#include <array>
#include <csignal>
#include <filesystem>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <bsp/core/output_file.hpp>
#include <bsp/cost/ledger.hpp>
#include <bsp/cost/machine.hpp>

#include "support/command.hpp"
#include "support/files.hpp"

// The rules for output files, in `man bsp`.

namespace {

namespace fs = std::filesystem;
using test::expect_failure;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* typed_ledger = R"({"format": "bsp-ledger", "version": 1, "p": 4}
{"w": 500, "h": 3}
)";
constexpr const char* matrix = "%%MatrixMarket matrix coordinate real symmetric\n1 1 1\n1 1 2\n";

class Output : public testing::Test {
 protected:
  /// The programs run on two ranks in one process.
  [[nodiscard]] test::Outcome run(const std::string& command) const {
    return test::run(fmt::format("cd {}; export BSP_RANKS=2; {}", scratch.path(""), command));
  }
  void succeed(const std::string& command) const {
    const auto outcome = run(command);
    EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome;
  }
  void write(const std::string& name, const std::string& text) const {
    std::ignore = scratch.write(name, text);
  }
  [[nodiscard]] std::string read(const std::string& name) const {
    return test::read_file(scratch.path(name));
  }
  [[nodiscard]] bsp::Ledger ledger(const std::string& name) const {
    return bsp::Ledger::load(scratch.path(name));
  }
  [[nodiscard]] std::string listing() const { return run("echo $(LC_ALL=C ls -A)").out; }

  test::Scratch scratch;
};

TEST_F(Output, NeverReplacesAnInputByAnyLink) {
  write("g.txt", "1 2\n");
  write("a.mtx", matrix);
  write("b.mtx", "%%MatrixMarket matrix array real general\n1 1\n4\n");
  write("run.jsonl", typed_ledger);
  succeed(
      "ln g.txt hard; ln -s g.txt soft; bsp machines cray-t3e --json >m.json; cat g.txt *.mtx "
      "m.json >before");
  for (const char* command :
       {"bsp-graph wcc g.txt -o g.txt", "bsp-graph wcc g.txt -o hard",
        "bsp-graph wcc soft -o g.txt", "bsp-graph wcc /dev/stdin -o soft <g.txt",
        "bsp-graph wcc g.txt -o /dev/stdout >>g.txt", "bsp-cg a.mtx -o ./a.mtx",
        "bsp-cg a.mtx --rhs b.mtx -o b.mtx"})
    expect_failure(run(command), 1, "would replace the input");
  for (const char* command : {"report", "export --format perfetto"}) {
    expect_failure(run(fmt::format("bsp {} run.jsonl -m m.json -o m.json", command)), 2,
                   "would replace the input m.json");
  }
  succeed("cat g.txt *.mtx m.json | cmp - before");
}

TEST_F(Output, NeverReplacesALedger) {
  const std::string commented =
      "\xEF\xBB\xBF# " + std::string(100'000, 'x') + "\r\n\r\n// by hand\r\n  " + typed_ledger;
  write("typed.txt", commented);
  write("run.jsonl", typed_ledger);
  expect_failure(run("bsp probe -o typed.txt"), 1, "would replace the ledger");
  expect_failure(run("bsp-cg --poisson 4 -o typed.txt"), 1, "would replace the ledger");
  expect_failure(run("bsp fit . -o typed.txt"), 2, "would replace the ledger");
  expect_failure(run("bsp report run.jsonl -o /dev/stdout >>typed.txt"), 2,
                 "would replace the ledger");
  EXPECT_THROW(bsp::Machine::find("cray-t3e").save(scratch.path("typed.txt")), bsp::OverwriteError);
  EXPECT_EQ(read("typed.txt"), commented);
  expect_failure(run("BSP_LEDGER=new bsp-cg --poisson 4 -o new"), 1, "would replace the ledger");
}

TEST_F(Output, ReplacesAnyOtherFileAndKeepsItsModeAndLink) {
  write("x", "a note on the \"bsp-ledger\" format");
  succeed("chmod 640 x; ln -s x link; mkdir d; ln -s ../new d/dangling");
  succeed("bsp-graph wcc --size 2 -o link && bsp-graph wcc --size 2 -o d/dangling");
  EXPECT_EQ(read("x"), "0 0\n1 0\n");
  EXPECT_EQ(read("new"), "0 0\n1 0\n");
  EXPECT_EQ(fs::status(scratch.path("x")).permissions(), static_cast<fs::perms>(0640));
  EXPECT_TRUE(fs::is_symlink(scratch.path("link")) && fs::is_symlink(scratch.path("d/dangling")));
  EXPECT_EQ(listing(), "d link new x\n");
}

TEST_F(Output, RefusesAReadOnlyFile) {
  write("x", "kept");
  write("run.jsonl", typed_ledger);
  const std::string as_user = geteuid() == 0 ? "setpriv --bounding-set=-dac_override " : "";
  if (run("chmod 444 x run.jsonl; " + as_user + "test ! -w x").status != 0)
    GTEST_SKIP() << "cannot give up root's right to write";
  expect_failure(run(as_user + "bsp-cg --poisson 4 -o x"), 1, "Permission denied");
  expect_failure(run("BSP_LEDGER=run.jsonl " + as_user + "bsp-cg --poisson 4"), 1,
                 "Permission denied");
  EXPECT_EQ(read("x") + read("run.jsonl"), std::string("kept") + typed_ledger);
}

TEST_F(Output, WritesToADescriptorOrAPipe) {
  write("log", "first\n");
  succeed("bsp-graph wcc --size 2 -o /dev/stdout >>log");
  EXPECT_THAT(read("log"), StartsWith("first\n0 0\n1 0\n2 vertices"));
  succeed("{ echo first >&3; bsp-graph wcc --size 2 -o /dev/fd/3; echo last >&3; } 3>log");
  EXPECT_EQ(read("log"), "first\n0 0\n1 0\nlast\n");
  succeed("BSP_LEDGER=/dev/stderr rehearsed-job counts 2>>log");
  EXPECT_THAT(read("log"), StartsWith("first\n0 0\n1 0\nlast\n{\"format\":\"bsp-ledger\""));
  succeed("mkfifo pipe; cat pipe >m.json & bsp probe --seconds 0.1 -o pipe; wait; test -p pipe");
  EXPECT_EQ(bsp::Machine::load(scratch.path("m.json")).p, 2);
}

TEST_F(Output, AFailedWriteLeavesTheOldFile) {
  write("x", "kept");
  expect_failure(run("ulimit -f 4; bsp-cg --poisson 100 -o x"), 1,
                 "x: cannot write: File too large");
  EXPECT_EQ(read("x"), "kept");
  EXPECT_EQ(listing(), "x\n");
}

TEST_F(Output, LostStandardOutputIsAFailure) {
  for (const char* command : {"bsp --help", "bsp-sort --version", "bsp-sort --size 9", "bsp gpu"})
    expect_failure(run(command + std::string(" >/dev/full")), 1, "standard output");
}

TEST_F(Output, AFullDiskCutsNoFile) {
  if (run("mkdir disk; unshare -rm mount -t tmpfs none disk").status != 0)
    GTEST_SKIP() << "cannot mount a file system";
  write("script", R"(mount -t tmpfs -o size=1m none disk; cd disk
job='bsp-cg --poisson 60'
BSP_LEDGER=run.jsonl $job -o x.mtx >/dev/null; bsp rehearse --ranks 2 -o . -- $job >/dev/null
cat run.jsonl p2.jsonl x.mtx >../before
cat /dev/zero >filler 2>/dev/null
for room in 0 8192; do
  truncate -s -$room filler
  $job -o x.mtx >/dev/null; echo $?
  bsp rehearse --ranks 2 -o . -- $job >/dev/null; echo $?
  BSP_LEDGER=run.jsonl $job >/dev/null; echo $?
done
cat run.jsonl p2.jsonl x.mtx | cmp - ../before)");
  const auto outcome = run("unshare -rm sh script");
  EXPECT_EQ(outcome.out, "1\n1\n0\n1\n1\n0\n") << outcome;
  EXPECT_EQ(outcome.status, 0);
}

using LedgerOutput = Output;

TEST_F(LedgerOutput, ReplacesOnlyALedgerOrAnEmptyFile) {
  write("a.mtx", matrix);
  expect_failure(run("BSP_LEDGER=a.mtx bsp-cg a.mtx"), 1, "is no ledger");
  expect_failure(run("BSP_LEDGER=a.mtx bsp-heat --size 8"), 1, "is no ledger");
  EXPECT_EQ(read("a.mtx"), matrix);
  write("empty", "");
  write("typed", std::string("# by hand\n") + typed_ledger);
  succeed(
      "chmod 600 typed; ln -s typed link; BSP_LEDGER=empty bsp-cg a.mtx && BSP_LEDGER=link bsp-cg "
      "a.mtx");
  EXPECT_EQ(ledger("empty").program, "bsp-cg");
  EXPECT_EQ(ledger("typed").program, "bsp-cg");
  EXPECT_EQ(fs::status(scratch.path("typed")).permissions(), static_cast<fs::perms>(0600));
  succeed("BSP_LEDGER=unused bsp-cg --help");
  EXPECT_EQ(listing(), "a.mtx empty link typed\n");
}

TEST_F(LedgerOutput, IsNoFileThatTheProgramIsGiven) {
  write("run.jsonl", typed_ledger);
  for (const char* rest : {"bsp-graph wcc ./run.jsonl", "bsp-cg --poisson 4 --output=run.jsonl",
                           "bsp-graph wcc /dev/stdin <run.jsonl", "bsp-sort --size 9 >>run.jsonl"})
    expect_failure(run(std::string("BSP_LEDGER=run.jsonl ") + rest), 1, "cannot write the ledger");
  EXPECT_EQ(read("run.jsonl"), typed_ledger);
}

TEST_F(LedgerOutput, ALaterBlockPassesOverFilesOfTheUser) {
  write("run.2.jsonl", "unrelated");
  write("run.3.jsonl", typed_ledger);
  succeed("mkdir run.4.jsonl");
  for (int job = 0; job < 2; ++job)
    succeed("BSP_RANKS=3 BSP_LEDGER=run.jsonl rehearsed-job counts");
  EXPECT_EQ(read("run.2.jsonl") + read("run.3.jsonl"), std::string("unrelated") + typed_ledger);
  EXPECT_EQ(ledger("run.5.jsonl").p, 2);
  EXPECT_EQ(listing(), "run.2.jsonl run.3.jsonl run.4.jsonl run.5.jsonl run.jsonl\n");
}

TEST_F(LedgerOutput, AWholeOneOutlivesARunThatDoesNotEndWell) {
  succeed("BSP_LEDGER=run.jsonl bsp-heat --size 8");
  const std::string whole = read("run.jsonl");
  for (const std::string& command :
       std::vector<std::string>{"BSP_RANKS=3 BSP_WORKERS=3 failing-job killed-in-a-group",
                                "BSP_RANKS=4 failing-job one-throws", "bsp-cg missing.mtx",
                                "unset BSP_RANKS; exec " + test::on_ranks(2, "bsp-cg missing.mtx"),
                                "ulimit -f 4; bsp-heat --size 8"}) {
    std::ignore = run(std::string("rm -f run.partial; export BSP_LEDGER=run.jsonl; ") + command);
    EXPECT_EQ(read("run.jsonl"), whole) << command;
    EXPECT_TRUE(ledger("run.partial").is_partial) << command;
    EXPECT_FALSE(ledger("run.partial").supersteps.empty()) << command;
    expect_failure(run("bsp show run.jsonl"), 0, "is of an earlier run");
  }
  expect_failure(run("BSP_LEDGER=run.jsonl bsp-cg --poisson 9 --max-iterations 1"), 1,
                 "no convergence");
  EXPECT_EQ(ledger("run.jsonl").program, "bsp-cg");
  succeed("BSP_LEDGER=run.jsonl bsp-sort --size 9");
  EXPECT_EQ(ledger("run.jsonl").program, "bsp-sort");
  EXPECT_EQ(listing(), "run.jsonl\n");
}

TEST_F(LedgerOutput, ComesBackIfALaterBlockFails) {
  const std::string job = "BSP_RANKS=2 BSP_LEDGER=run.jsonl rehearsed-job sets-up-and-solves";
  succeed(job);
  const std::string whole = read("run.jsonl");
  for (const std::string& command : {job + " and-fails", "ulimit -f 32; " + job}) {
    std::ignore = run(command);
    EXPECT_TRUE(read("run.jsonl") == whole) << command;
    EXPECT_EQ(listing(), "run.jsonl run.partial\n") << command;
  }
  succeed(job + " and-exits");
  EXPECT_FALSE(read("run.jsonl") == whole);
  EXPECT_EQ(listing(), "run.jsonl\n");
}

TEST_F(LedgerOutput, NeverEndsTheComputation) {
  const std::string job = "bsp-heat --size 8 --steps 5000";
  for (const std::string& command :
       {"ulimit -f 4; BSP_LEDGER=run.jsonl " + job,
        "mkfifo pipe; head -c 9 pipe >/dev/null & BSP_LEDGER=pipe " + job}) {
    const auto outcome = run(command);
    expect_failure(outcome, 0, "the ledger ends here");
    EXPECT_THAT(outcome.out, EndsWith("from the analytic solution\n"));
  }
  EXPECT_THAT(run("{ BSP_LEDGER=/dev/stderr " + job + " 2>&1 >&3 | true; } 3>&1").out,
              HasSubstr("analytic solution"));
}

TEST_F(LedgerOutput, LeavesTheHostsSignalsAsTheyWere) {
  for (const bool is_hosts_pending : {false, true}) {
    sigset_t hosts;
    sigset_t earlier;
    sigemptyset(&hosts);
    if (is_hosts_pending) sigaddset(&hosts, SIGPIPE);
    pthread_sigmask(SIG_SETMASK, &hosts, &earlier);
    if (is_hosts_pending) std::raise(SIGPIPE);

    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    close(ends[0]);
    bsp::OutputFile output(fmt::format("/dev/fd/{}", ends[1]));
    close(ends[1]);
    output.write("unread");
    EXPECT_THROW(output.commit(), bsp::FileError);

    const timespec no_wait{};
    EXPECT_EQ(sigtimedwait(&hosts, nullptr, &no_wait) == SIGPIPE, is_hosts_pending);
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, &earlier, &mask);
    EXPECT_EQ(sigismember(&mask, SIGPIPE) == 1, is_hosts_pending);
    EXPECT_EQ(sigismember(&mask, SIGXFSZ), 0);
    EXPECT_EQ(std::signal(SIGPIPE, SIG_DFL), SIG_DFL);
  }
}

}  // namespace
