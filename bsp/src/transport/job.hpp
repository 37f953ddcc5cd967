#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/system.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// Reaches any rank of a job apart from all exchanges, for finding out why a wait is long.
class SideChannel {
 public:
  struct Note {
    int rank;
    std::string text;
  };

  /// Does not wait.
  virtual void send(Note note) = 0;
  [[nodiscard]] virtual std::optional<Note> receive() = 0;
  /// By rank: whether it has yet to read a note from this one.
  [[nodiscard]] virtual std::vector<bool> ranks_with_unread_notes() = 0;
  /// Collective: drops all notes that are under way.
  virtual void drain() = 0;

  /// Of all transports that this rank has.
  [[nodiscard]] virtual std::vector<ExchangeCount> exchange_counts() const = 0;
  /// Ends all ranks.
  [[noreturn]] virtual void abort(int status) = 0;

 protected:
  ~SideChannel() = default;
};

/// The ranks that a launcher started, or that a host application lends.
class Job {
 public:
  Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  /// Collective: a new transport among all ranks. It uses shared memory only if all ask for it.
  [[nodiscard]] virtual std::unique_ptr<Transport> connect(bool shared_memory) = 0;

  /// This rank's place among those on the same machine.
  [[nodiscard]] virtual int rank_in_node() const = 0;

  /// Null where the ranks share a process, or are simulated.
  [[nodiscard]] virtual SideChannel* side_channel() = 0;

  /// While the result lives, the end of MPI first calls `action`, which must not throw.
  [[nodiscard]] virtual std::shared_ptr<void> before_finalize(std::function<void()> action) = 0;

  /// Whether MPI has ended.
  [[nodiscard]] virtual bool is_over() const = 0;

  /// Whether bsp started the job, and so may end the process.
  [[nodiscard]] virtual bool is_standalone() const = 0;

  /// Collective: shuts the job down before its processes exit.
  virtual void finish() = 0;
};

/// For the making of a job or a transport, in which a failure cannot be passed on: the other ranks
/// are left waiting, so the cause is printed before the program can swallow it.
template <class Step>
auto said_if_it_fails(Step step) {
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
