#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/system.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// Point-to-point messages between any two ranks of a job, independent of all exchanges. The
/// watchdog uses them to find out why a wait is long.
class SideChannel {
 public:
  struct Note {
    int rank;
    std::string text;
  };

  /// Starts to send `note.text` to `note.rank`, without blocking.
  virtual void send(Note note) = 0;
  /// Returns a note that has arrived, if any. Its `rank` is the sender.
  [[nodiscard]] virtual std::optional<Note> receive() = 0;
  /// For each rank, whether it has yet to receive a note that this rank sent.
  [[nodiscard]] virtual std::vector<bool> ranks_with_unread_notes() = 0;
  /// Collective: receives and discards all notes that are in flight.
  virtual void drain() = 0;

  /// The exchange counts of all transports of this rank.
  [[nodiscard]] virtual std::vector<ExchangeCount> exchange_counts() const = 0;
  /// Ends all ranks.
  [[noreturn]] virtual void abort(int status) = 0;

 protected:
  ~SideChannel() = default;
};

/// The set of ranks on which bsp runs, either started by a launcher or provided by a host
/// application. It creates the transports among them.
class Job {
 public:
  Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  /// Collective: a new transport among all ranks. It uses shared memory only if all ask for it.
  [[nodiscard]] virtual std::unique_ptr<Transport> connect(bool shared_memory) = 0;

  /// This rank's index among the ranks on the same machine.
  [[nodiscard]] virtual int rank_in_node() const = 0;
  /// Its index among those of them that see the same GPUs, which take these in turn.
  [[nodiscard]] virtual int gpu_turn() const { return rank_in_node(); }

  /// Null where the ranks share a process, or are simulated.
  [[nodiscard]] virtual SideChannel* side_channel() = 0;

  /// Has MPI_Finalize call `action` first, for as long as the result is kept. `action` must not
  /// throw.
  [[nodiscard]] virtual std::shared_ptr<void> before_finalize(std::function<void()> action) = 0;

  /// Whether MPI has ended.
  [[nodiscard]] virtual bool is_over() const = 0;

  /// Whether bsp started the job, and so may end the process.
  [[nodiscard]] virtual bool is_standalone() const = 0;

  /// Collective: shuts the job down before its processes exit.
  virtual void finish() = 0;
};

/// Runs `step`, and prints any exception before rethrowing it. This is for creating a job or a
/// transport, where a failure cannot be sent to the other ranks. They are left waiting, so the
/// cause must be printed even if the program catches the exception.
template <class Step>
auto print_if_it_throws(Step step) {
  try {
    return step();
  } catch (const std::exception& error) {
    print_error_line(std::string("bsp: a rank cannot connect to the others, which may be left "
                                 "waiting: ") +
                     error.what());
    throw;
  }
}

/// The job that this process was launched in. `argc` and `argv` may be null.
[[nodiscard]] std::unique_ptr<Job> join_launched_job(int* argc, char*** argv);

}  // namespace bsp::detail
