#pragma once

#include <cstdint>
#include <string>

#include <bsp/core/error.hpp>

#include "tool/rehearsal/plan.hpp"
#include "tool/rehearsal/rehearsal_folder.hpp"

namespace apps::tool {

enum class Way : std::uint8_t {
  in_process,
  /// The same, but a program that starts MPI is ended there.
  in_process_unless_mpi,
  /// Under a launcher, with the recorder of MPI calls.
  processes,
  /// Under a launcher, with the ledger of bsp's own runtime, as in a real run.
  processes_unrecorded,
};

/// What all runs of a rehearsal have in common.
struct Setting {
  std::string folder;
  /// Negative if not given.
  std::int64_t workers = -1;
  std::int64_t threads = -1;
  bool stdout_to_stderr = false;
};

/// Thrown so that destructors tidy the folder before the signal ends the process.
class Interruption : public bsp::Error {
 public:
  Interruption(const std::string& message, int signal) : Error(message), signal_(signal) {}
  [[nodiscard]] int signal() const { return signal_; }

 private:
  int signal_;
};

/// One execution of the program. Unless its ledgers are kept, they are removed with it.
class Attempt {
 public:
  struct Times {
    /// If it is not 0, this is a trial, which runs silently and for at most so long.
    double trial_seconds;
    /// For the display of progress; 0 if not known.
    double expected_seconds;
  };

  /// Runs the program. Throws Interruption.
  Attempt(const Plan& plan, const Run& run, const Setting& setting, Way way,
          const Times& times = {0, 0});
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt();

  /// How it failed, such as "ended with status 1". Empty if it has left whole ledgers.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  [[nodiscard]] double seconds() const { return seconds_; }
  [[nodiscard]] bool has_started_mpi() const { return ledgers_.has_companion(".mpi"); }
  [[nodiscard]] const RunLedgers& ledgers() const { return ledgers_; }

  /// Moves the ledgers into the folder. After a failure it keeps them as partial ones, and throws.
  [[nodiscard]] RunLedgers::Kept keep();

 private:
  [[nodiscard]] std::string keep_as_partial();

  const Run& run_;
  Provenance provenance_;
  RunLedgers ledgers_;
  std::string failure_;
  double seconds_ = 0;
  bool is_kept_ = false;
};

}  // namespace apps::tool
