#include <csignal>
#include <filesystem>
#include <random>
#include <thread>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <spawn.h>
#include <sys/wait.h>

#include "support/in_folder.hpp"

namespace {

using nlohmann::json;
using test::expect_failure;
using test::on_ranks;
using test::read_file;
using testing::HasSubstr;

class Resuming : public test::InFolder {
 protected:
  void SetUp() override {
    if (!test::has_hdf5()) test::skip_for_lack_of("HDF5");
  }

  [[nodiscard]] std::vector<std::string> file_names() const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(scratch.path("")))
      names.push_back(entry.path().filename());
    std::ranges::sort(names);
    return names;
  }

  /// Shell code that waits until the job in the background has saved.
  static constexpr const char* await_save = "until [ -e a.h5 ]; do sleep 0.02; done";
};

TEST_F(Resuming, HeatHasTheBitsOfAnUnbrokenRunOnAnyRanks) {
  for (const std::string heat : {"bsp-heat --dims 3 --size 23", "bsp-heat --size 37"}) {
    ASSERT_EQ(in_folder("rm -f a.h5 b.h5").status, 0);
    const json unbroken = result_of(heat + " --steps 30 --checkpoint a.h5");
    EXPECT_EQ(unbroken["resumed_from_step"], 0);
    const std::string resumed = heat + " --checkpoint b.h5 --checkpoint-every 10 --steps ";
    EXPECT_EQ(result_of(on_ranks(4, resumed + "14"))["resumed_from_step"], 0);
    EXPECT_EQ(result_of("BSP_RANKS=12 " + resumed + "20")["resumed_from_step"], 10);
    const json last = result_of(on_ranks(3, resumed + "30"));
    EXPECT_EQ(last["resumed_from_step"], 20);
    EXPECT_EQ(last["max_error"], unbroken["max_error"]);
    EXPECT_TRUE(read_file(scratch.path("a.h5")) == read_file(scratch.path("b.h5"))) << heat;
    expect_failure(in_folder(resumed + "29"), 1, "b.h5: is at step 30, but --steps is 29");
  }
}

TEST_F(Resuming, HeatGoesFromTheGpuToTheCpuAndBack) {
  const std::string heat = "BSP_RANKS=4 bsp-heat --size 37 --checkpoint a.h5 --steps ";
  EXPECT_EQ(result_of(heat + "10 --gpu")["resumed_from_step"], 0);
  EXPECT_EQ(result_of(heat + "20")["resumed_from_step"], 10);
  EXPECT_NEAR(result_of(heat + "30 --gpu")["max_error"].get<double>(),
              result_of("bsp-heat --size 37 --steps 30")["max_error"].get<double>(), 1e-14);
}

TEST_F(Resuming, MolecularDynamicsAgreesToRounding) {
  const json unbroken = result_of("bsp-md --size 5 --steps 60");
  EXPECT_EQ(unbroken["atoms"], 500);
  const std::string md = "bsp-md --size 5 --checkpoint a.h5 --steps ";
  EXPECT_EQ(result_of(on_ranks(2, md + "27"))["resumed_from_step"], 0);
  const json resumed = result_of("BSP_RANKS=6 " + md + "60");
  EXPECT_EQ(resumed["resumed_from_step"], 27);
  for (const char* key : {"potential_energy", "total_energy"})
    EXPECT_NEAR(resumed[key].get<double>(), unbroken[key].get<double>(), 1e-11) << key;
  expect_failure(in_folder(md + "70 --temperature 2"), 1,
                 "its \"temperature\" is 1.44, but this run's is 2");
  expect_failure(in_folder("bsp-heat --checkpoint a.h5"), 1, "a.h5: is of another problem");
  expect_failure(in_folder("bsp-md --size 3 --temperature 1e6"), 1, "too fast for the time step");
}

TEST_F(Resuming, MolecularDynamicsGoesFromTheGpuToTheCpuAndBack) {
  const std::string md = "bsp-md --size 5 --checkpoint a.h5 --steps ";
  EXPECT_EQ(result_of("BSP_RANKS=3 " + md + "15 --gpu")["resumed_from_step"], 0);
  EXPECT_EQ(result_of("BSP_RANKS=2 " + md + "30")["resumed_from_step"], 15);
  const json resumed = result_of("BSP_CHECK=1 BSP_RANKS=4 " + md + "45 --gpu");
  EXPECT_EQ(resumed["resumed_from_step"], 30);
  EXPECT_NEAR(resumed["potential_energy"].get<double>(),
              result_of("bsp-md --size 5 --steps 45")["potential_energy"].get<double>(), 1e-11);
}

TEST_F(Resuming, FindsAWholeFileAfterEachOf200Kills) {
  // It saves after every step, so nearly every kill falls into a save.
  const std::string heat = "bsp-heat --dims 3 --size 40 --checkpoint-every 1 --checkpoint a.h5";
  std::mt19937 random(1);
  int with_draft = 0;
  for (int kills = 0; kills < 200; ++kills) {
    const auto earlier = kills == 0 ? std::filesystem::file_time_type()
                                    : std::filesystem::last_write_time(scratch.path("a.h5"));
    std::string command =
        fmt::format("cd {} && BSP_RANKS={} exec {}/{} --steps 1e9 2>>errors", scratch.path(""),
                    1 + (random() % 8), test::programs_folder(), heat);
    std::array<char*, 4> arguments{const_cast<char*>("sh"), const_cast<char*>("-c"),
                                   command.data()};
    pid_t job = 0;
    ASSERT_EQ(posix_spawn(&job, "/bin/sh", nullptr, nullptr, arguments.data(), environ), 0);
    // The job has restored the last file once it has replaced that.
    int status = 0;
    for (std::error_code absent;
         std::filesystem::last_write_time(scratch.path("a.h5"), absent) == earlier || absent;) {
      ASSERT_EQ(waitpid(job, &status, WNOHANG), 0) << kills << read_file(scratch.path("errors"));
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 20'000));
    kill(job, SIGKILL);
    ASSERT_EQ(waitpid(job, &status, 0), job);
    ASSERT_TRUE(WIFSIGNALED(status));
    const auto drafts = std::ranges::count_if(
        file_names(), [](const std::string& name) { return name.starts_with("a.h5.draft-"); });
    EXPECT_LE(drafts, 1);
    with_draft += static_cast<int>(drafts);
  }
  EXPECT_GT(with_draft, 20);
  const std::int64_t last_step =
      std::stoll(in_folder("h5dump -A 0 -d step a.h5 | sed -n 's/.*(0): //p'").out);
  EXPECT_GE(last_step, 200);
  const std::string steps = fmt::format(" --steps {}", last_step + 1);
  EXPECT_EQ(result_of(heat + steps)["resumed_from_step"], last_step);
  std::ignore = result_of("bsp-heat --dims 3 --size 40 --checkpoint b.h5" + steps);
  EXPECT_TRUE(read_file(scratch.path("a.h5")) == read_file(scratch.path("b.h5")));
}

TEST_F(Resuming, RefusesAFileWithAnyByteChangedInOneLine) {
  const std::string heat = "BSP_RANKS=2 bsp-heat --size 4 --checkpoint a.h5";
  std::ignore = result_of(heat);
  const std::string good = read_file(scratch.path("a.h5"));
  for (std::size_t at = 0; at < good.size(); at += 13) {
    std::string damaged = good;
    damaged[at] = static_cast<char>(damaged[at] ^ (1 << (at % 8)));
    const std::string path = scratch.write("a.h5", damaged);
    const test::Outcome outcome = in_folder(heat);
    expect_failure(outcome, 1, "bsp-heat: a.h5: is ");
    EXPECT_EQ(test::occurrences(outcome.err, "\n"), 1) << at << outcome;
    EXPECT_EQ(read_file(path), damaged);
  }
}

TEST_F(Resuming, KeepsTheLastFileWhenTheNextDoesNotFit) {
  const std::string heat = "bsp-heat --dims 3 --size 50 --checkpoint a.h5 --steps ";
  std::ignore = result_of(heat + "5");
  const std::string saved = read_file(scratch.path("a.h5"));
  expect_failure(in_folder("ulimit -f 100 && BSP_RANKS=3 " + heat + "9"), 1,
                 "a.h5: cannot write: File too large");
  EXPECT_TRUE(read_file(scratch.path("a.h5")) == saved);
  EXPECT_THAT(file_names(), testing::ElementsAre("a.h5", "a.h5.xdmf"));

  if (in_folder("unshare -rm true").status != 0) GTEST_SKIP() << "no mount namespace is allowed";
  for (const std::string size : {"1500k", "1004k"}) {
    const std::string script = scratch.write(
        "full.sh",
        fmt::format("mkdir -p disk && mount -t tmpfs -o size={} none disk && cp a.h5 disk "
                    "&& cd disk || exit 9\n{}\nstatus=$?\nls\ncmp a.h5 ../a.h5 && exit $status",
                    size, on_ranks(4, heat + "9")));
    const test::Outcome full = in_folder("unshare -rm sh " + script);
    expect_failure(full, 1, "a.h5: cannot write: No space left on device");
    EXPECT_EQ(full.out, "a.h5\n");
  }
}

TEST_F(Resuming, RefusesAtOnceAFileThatItCouldNotReplace) {
  const std::string heat = "bsp-heat --size 20 --checkpoint a.h5 --steps ";
  std::ignore = result_of(heat + "1");
  ASSERT_EQ(in_folder("h5copy -i a.h5 -o a.h5 -s step -d note").status, 0);
  expect_failure(in_folder(heat + "1e15"), 1, "a.h5: has \"note\", which a save would lose");
}

TEST_F(Resuming, NamesARankThatSeesAnotherDisk) {
  if (in_folder("unshare -m true").status != 0) GTEST_SKIP() << "no mount namespace is allowed";
  const std::string script = scratch.write("rank.sh", R"(
    [ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 0 ] || mount -t tmpfs none local
    exec bsp-heat --size 20 --checkpoint local/a.h5)");
  expect_failure(in_folder("mkdir local && " + on_ranks(2, "unshare -m sh " + script)), 1,
                 "all ranks need the same file system");
}

TEST_F(Resuming, FollowsAWarningToOneRank) {
  const std::string heat = "bsp-heat --dims 3 --size 20 --checkpoint a.h5";
  const std::string script =
      scratch.write("rank.sh", fmt::format("echo $$ >rank.pid; exec {} "
                                           "--steps 1e9 --checkpoint-every 50",
                                           heat));
  for (const auto& [launch, signal] : {std::pair(on_ranks(3, "sh " + script), "USR1"),
                                       std::pair("BSP_RANKS=5 sh " + script, "TERM")}) {
    const test::Outcome stopped =
        in_folder(fmt::format("rm -f a.h5; {{ {} & }}; {}; kill -{} $(cat rank.pid); wait $!",
                              launch, await_save, signal));
    expect_failure(stopped, 75, "Stopped by a signal after step ");
    const std::int64_t step = std::stoll(stopped.err.substr(stopped.err.find("step ") + 5));
    EXPECT_EQ(result_of(fmt::format("{} --steps {}", heat, step))["resumed_from_step"], step);
  }
}

TEST_F(Resuming, GivesAFileThatOtherProgramsRead) {
  ASSERT_EQ(in_folder("BSP_RANKS=6 example-heat_3d").out, "step 100: total heat 1\n");
  // After 100 steps the heat from the corner has spread equally both ways round.
  const auto value_at = [&](const char* point) {
    const std::string text =
        in_folder(
            fmt::format("h5dump -A 0 -m %.17g -d u -s {} -c 1,1,1 heat.h5 | sed -n 's/.*): //p'",
                        point))
            .out;
    return std::stod(text);
  };
  EXPECT_GT(value_at("0,0,0"), value_at("0,0,3"));
  EXPECT_NEAR(value_at("0,0,3") / value_at("45,0,0"), 1, 1e-12);
  EXPECT_THAT(
      read_file(scratch.path("heat.h5.xdmf")),
      HasSubstr(
          R"(Dimensions="48 48 48" NumberType="Float" Precision="8" Format="HDF">heat.h5:/u<)"));

  ASSERT_EQ(in_folder("h5copy -i heat.h5 -o foreign.h5 -s u -d temperature && "
                      "bsp-heat --checkpoint plain.h5 && h5repack -f GZIP=1 plain.h5 packed.h5")
                .status,
            0);
  expect_failure(in_folder("bsp-heat --checkpoint foreign.h5"), 1,
                 "foreign.h5: is an HDF5 file, but no checkpoint of bsp");
  expect_failure(in_folder("bsp-heat --checkpoint packed.h5"), 1, "h5repack -f NONE -l CONTI");
  EXPECT_EQ(result_of("h5repack -f NONE -l CONTI packed.h5 again.h5 && "
                      "bsp-heat --checkpoint again.h5")["resumed_from_step"],
            100);
}

TEST_F(Resuming, IsRehearsedWithoutTouchingTheFileAndGetsAnInterval) {
  const std::string path = scratch.write("a.h5", "of the real run");
  ASSERT_EQ(
      in_folder("bsp rehearse --ranks 2,4,8 --set n=16,24,32 -o d -- bsp-heat --dims 3 --size "
                "{n} --steps 6 --checkpoint a.h5 --checkpoint-every 2")
          .status,
      0);
  EXPECT_THAT(file_names(), testing::ElementsAre("a.h5", "d"));
  EXPECT_EQ(read_file(path), "of the real run");
  const json advice = result_of(
      "bsp predict d -m google-h3 --set n=4000 --nodes 10 "
      "--node-mtbf 1y --disk-bandwidth 1GB/s")["checkpoints"];
  EXPECT_NEAR(advice["save_bytes"].get<double>() / 512e9, 1, 0.05);
  // Young's formula.
  EXPECT_NEAR(advice["interval_seconds"].get<double>() / std::sqrt(2 * 512 * 3'155'760.0), 1, 0.1);
  EXPECT_THAT(in_folder("bsp predict d/p8*n32.jsonl -m google-h3 --sbatch").out,
              HasSubstr("#SBATCH --signal=USR1@"));
}

}  // namespace
