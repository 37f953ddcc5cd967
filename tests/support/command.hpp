#pragma once

#include <ostream>
#include <string>

// Runs whole programs from tests, through the shell or mpirun, and checks their status and output.

namespace test {

/// The time within which a faulty job must end. It allows for the slow start under sanitizers.
extern const int seconds_to_fail;

/// The number of ranks for a test that makes thousands of MPI collective calls: `wanted`, or at
/// most one per core if MPI does not yield. MPICH busy-waits in each call, so a rank without a core
/// of its own costs a scheduler time slice.
[[nodiscard]] int ranks_for_many_mpi_calls(int wanted);

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// Runs a shell command with the built programs on its PATH. After a timeout the status is 124.
[[nodiscard]] Outcome run(const std::string& command, int limit_seconds = 60);

/// Like `run`, but under mpirun. `command` may start with variables, as NAME=VALUE.
[[nodiscard]] Outcome run_on(int ranks, const std::string& command);

/// The command that `run_on` runs.
[[nodiscard]] std::string on_ranks(int ranks, const std::string& command);

[[nodiscard]] std::string programs_folder();
[[nodiscard]] bool has_hdf5();

/// The mpifort of the MPI that the tests run on.
[[nodiscard]] std::string fortran_compiler();

[[nodiscard]] int occurrences(const std::string& text, const std::string& part);

/// Expects `status`, and `cause` exactly once on standard error.
void expect_failure(const Outcome& outcome, int status, const std::string& cause);

/// Skips the running test, or fails it if REQUIRE_TEST_TOOLS is set, as it is in CI. The caller
/// must return.
void skip_for_lack_of(const std::string& tool);

}  // namespace test
