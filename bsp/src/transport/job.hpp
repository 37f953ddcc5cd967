#pragma once

#include <memory>

#include "transport/transport.hpp"

namespace bsp::detail {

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

  /// Whether bsp started the job, and so may end the process.
  [[nodiscard]] virtual bool is_standalone() const = 0;

  /// Collective: shuts a standalone job down before its processes exit.
  virtual void finish() = 0;
};

/// The job that this process was launched in. `argc` and `argv` may be null.
[[nodiscard]] std::unique_ptr<Job> join_launched_job(int* argc, char*** argv);

}  // namespace bsp::detail
