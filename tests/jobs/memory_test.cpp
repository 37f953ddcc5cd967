#include <sstream>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/command.hpp"

namespace {

using test::run_on;

constexpr double burst_mib = 16;
constexpr double a_few_mib = 6;

/// Expects the buffers to stay within so many bursts, and to go.
void expect_buffers(const std::string& pattern, double bursts) {
  for (const char* setting : {"BSP_SHARED_MEMORY=1", "BSP_SHARED_MEMORY=0"}) {
    const auto outcome = run_on(6, fmt::format("{} memory-job {}", setting, pattern));
    double during_mib = 0;
    double after_mib = 0;
    ASSERT_TRUE(std::istringstream(outcome.out) >> during_mib >> after_mib) << outcome;
    EXPECT_LE(during_mib, (bursts * burst_mib) + a_few_mib) << setting;
    EXPECT_GE(during_mib, bursts > 0 ? burst_mib : 0) << "the measurement misses the buffers";
    EXPECT_LE(after_mib, 3) << setting;
  }
}

TEST(Memory, FollowsPutsToAnotherRankEachTime) {
  expect_buffers("puts", 3);
}

TEST(Memory, FollowsGets) {
  expect_buffers("gets", 3);
}

TEST(Memory, FollowsMessages) {
  expect_buffers("messages", 3);
}

TEST(Memory, IsNotNeededForUnbufferedPuts) {
  expect_buffers("unbuffered", 0);
}

TEST(Memory, ThatAWorldMapsDoesNotGrowByItsRanksBuffers) {
  const auto outcome = run_on(8, "memory-job maps");
  int new_mib = 0;
  int later_mib = 0;
  ASSERT_TRUE(std::istringstream(outcome.out) >> new_mib >> later_mib) << outcome;
  // A rank's own two buffers are 8 MiB.
  EXPECT_LE(new_mib, 10);
  EXPECT_LE(later_mib, 13);
}

TEST(Memory, ThatMpiHasSeenLeavesOnlyByMunmap) {
  for (const std::string setting : {"BSP_SHARED_MEMORY=1", "BSP_SHARED_MEMORY=0"}) {
    // Open MPI's own hook would take the calls of munmap before the job's hears of them.
    const auto outcome = run_on(2, setting + " OMPI_MCA_memory=^patcher registration-job");
    int handed_pages = 0;
    int lost_pages = 0;
    ASSERT_TRUE(std::istringstream(outcome.out) >> handed_pages >> lost_pages) << outcome;
    EXPECT_GT(handed_pages, 100) << setting;
    EXPECT_EQ(lost_pages, 0) << setting;
  }
}

TEST(Memory, ThatALimitOfTheShellRulesOutIsBlamedOnThat) {
  test::expect_failure(run_on(2, "memory-job few-files"), 0, "since ulimit -n allows");
  test::expect_failure(run_on(2, "memory-job little-space"), 0, "since ulimit -v allows");
}

class OwnSharedMemory : public testing::Test {
 protected:
  void SetUp() override {
    if (with_dev_shm("1m", "true").status != 0) GTEST_SKIP() << "this user may not mount";
  }

  static test::Outcome with_dev_shm(const std::string& size, const std::string& command) {
    return test::run(fmt::format(
        "unshare --mount sh -c 'mount -t tmpfs -o size={} none /dev/shm && {}'", size, command));
  }
};

TEST_F(OwnSharedMemory, OfDockersSizeGivesOneWarning) {
  for (const char* pattern : {"puts", "unbuffered", "gets", "messages", "halo"}) {
    test::expect_failure(
        with_dev_shm("64m", test::on_ranks(4, fmt::format("memory-job {}", pattern))), 0,
        "bsp: warning: /dev/shm on ");
  }
}

TEST_F(OwnSharedMemory, ThatIsFullGivesOneWarning) {
  const std::string fill =
      "fallocate -l 1MiB /dev/shm/ballast && OMPI_MCA_btl_vader_backing_directory=/tmp ";
  test::expect_failure(with_dev_shm("1m", fill + test::on_ranks(3, "bsp-matmul --size 64")), 0,
                       "bsp: warning: /dev/shm on ");
}

TEST_F(OwnSharedMemory, IsEmptyAfterACrash) {
  const auto outcome = with_dev_shm("256m", "OMPI_MCA_btl_vader_backing_directory=/tmp " +
                                                test::on_ranks(3, "memory-job killed") +
                                                " >&2; echo $?; ls -A /dev/shm");
  EXPECT_EQ(outcome.out, "137\n") << outcome;
}

TEST_F(OwnSharedMemory, IsFoundByNameWhereDescriptorsAreHidden) {
  // As when each rank is in a container of its own.
  const auto outcome = with_dev_shm(
      "256m",
      "OMPI_MCA_btl_vader_single_copy_mechanism=none " +
          test::on_ranks(
              2,
              R"(unshare --mount sh -c "mount -t tmpfs none /proc/\$\$/fd && exec bsp-cg --poisson 32")") +
          " && ls /dev/shm");
  EXPECT_THAT(outcome.out, testing::ContainsRegex("Converged[^\n]*\n$")) << outcome;
  EXPECT_EQ(outcome.err, "");
}

}  // namespace
