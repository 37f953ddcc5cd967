#pragma once

#include <memory>
#include <optional>
#include <string>

#include "transport/transport.hpp"

namespace bsp::detail {

/// Reaches any rank of a job, apart from all exchanges, when the job is about to end.
class Hotline {
 public:
  struct Note {
    int rank;
    std::string text;
  };

  /// Does not wait.
  virtual void send(Note note) = 0;
  [[nodiscard]] virtual std::optional<Note> receive() = 0;
  /// Ends all ranks.
  [[noreturn]] virtual void abort(int status) = 0;

 protected:
  ~Hotline() = default;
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
  [[nodiscard]] virtual Hotline* hotline() = 0;

  /// Whether MPI has ended.
  [[nodiscard]] virtual bool is_over() const = 0;

  /// Whether bsp started the job, and so may end the process.
  [[nodiscard]] virtual bool is_standalone() const = 0;

  /// Collective: shuts the job down before its processes exit.
  virtual void finish() = 0;
};

/// The job that this process was launched in. `argc` and `argv` may be null.
[[nodiscard]] std::unique_ptr<Job> join_launched_job(int* argc, char*** argv);

}  // namespace bsp::detail
