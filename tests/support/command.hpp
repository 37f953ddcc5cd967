#pragma once

#include <ostream>
#include <string>

namespace test {

/// How soon a job with a mistake has to end. Sanitizers slow its start.
extern const int seconds_to_fail;

/// `wanted`, or as many of them as can make thousands of MPI's collective calls in good time. MPICH
/// spins in each, so a rank without a core of its own costs a time slice of the scheduler.
[[nodiscard]] int ranks_for_many_mpi_calls(int wanted);

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// Runs a shell command with the built programs on its PATH. Past the limit its status is 124.
[[nodiscard]] Outcome run(const std::string& command, int limit_seconds = 60);

/// Likewise under mpirun. `command` may start with variables, as NAME=VALUE.
[[nodiscard]] Outcome run_on(int ranks, const std::string& command);

/// The command that `run_on` runs.
[[nodiscard]] std::string on_ranks(int ranks, const std::string& command);

[[nodiscard]] int occurrences(const std::string& text, const std::string& part);

/// Expects `status`, and `cause` exactly once on standard error.
void expect_failure(const Outcome& outcome, int status, const std::string& cause);

}  // namespace test
