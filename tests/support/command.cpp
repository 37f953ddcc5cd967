#include "support/command.hpp"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <bsp/core/version.hpp>

#include "support/files.hpp"

namespace test {

const int seconds_to_fail = BSP_SECONDS_TO_FAIL;

int ranks_for_many_mpi_calls(int wanted) {
  if (BSP_MPI_YIELDS != 0) return wanted;
  return std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, wanted);
}

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\nout: " << outcome.out
                << "\nerr: " << outcome.err;
}

Outcome run(const std::string& command, int limit_seconds) {
  const Scratch scratch;
  const std::string line = fmt::format(
      "PATH='{}':\"$PATH\":/usr/sbin BUILD_DIRECTORY='{}/..' {} timeout -k 5 {} sh '{}' </dev/null "
      ">'{}' 2>'{}'",
      BSP_PROGRAMS, BSP_PROGRAMS, BSP_MPI_ENVIRONMENT, limit_seconds,
      scratch.write("command", command), scratch.path("out"), scratch.path("err"));
  // NOLINTNEXTLINE(bugprone-command-processor): the tests are written as lines for the shell
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(scratch.path("out")),
          read_file(scratch.path("err"))};
}

Outcome run_on(int ranks, const std::string& command) {
  return run("exec " + on_ranks(ranks, command));
}

std::string on_ranks(int ranks, const std::string& command) {
  return fmt::format("{} -n {} env {}", BSP_MPIEXEC, ranks, command);
}

std::string fortran_compiler() {
  std::string path = BSP_MPIEXEC;
  const std::size_t at = path.rfind("mpiexec");
  return at == std::string::npos ? "mpifort"
                                 : path.replace(at, std::size("mpiexec") - 1, "mpifort");
}

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

void expect_failure(const Outcome& outcome, int status, const std::string& cause) {
  EXPECT_EQ(outcome.status, status) << outcome;
  EXPECT_EQ(occurrences(outcome.err, cause), 1) << "expected once: " << cause << "\n" << outcome;
}

std::string programs_folder() {
  return BSP_PROGRAMS;
}

bool has_hdf5() {
  return bsp::features().find("HDF5") != std::string::npos;
}

void skip_for_lack_of(const std::string& tool) {
  if (std::getenv("REQUIRE_TEST_TOOLS") != nullptr) FAIL() << "needs " << tool;
  GTEST_SKIP() << "needs " << tool;
}

}  // namespace test
