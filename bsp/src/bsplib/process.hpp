#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "bsplib/spmd.hpp"
#include "runtime/session/session.hpp"

namespace bsp::bsplib {

/// The life cycle of a BSPlib process. The standard's calls take no handle, so there is a single
/// global instance. Its functions throw on errors, and `stop_for_exception` then ends the job.
class Process {
 public:
  [[nodiscard]] static Process& get();

  /// Null outside bsp_begin and bsp_end.
  static inline Spmd* running = nullptr;

  /// Returns on process 0 only.
  void init(void (*spmd)(), int argc, char** argv);
  /// Returns on the processes that take part.
  void begin(std::int64_t most);
  /// Returns on process 0 only.
  void end();
  [[nodiscard]] int available();

  /// Ends the job, reporting the exception that is being handled as an error in `primitive`.
  [[noreturn]] void stop_for_exception(const char* primitive);
  [[noreturn]] void stop(const std::string& message, int status = EXIT_FAILURE);

 private:
  /// What a process that has exited passes to `agree` in place of its `maxprocs`.
  static constexpr std::int64_t has_exited = std::numeric_limits<std::int64_t>::min();

  void start(int* argc, char*** argv);
  /// Collective. Returns the `own` value of process 0.
  [[nodiscard]] std::int64_t agree(detail::Channel& job_channel, std::int64_t own);
  void on_exit_call(int status);
  /// Ends MPI.
  void finish();
  [[noreturn]] void leave();

  std::shared_ptr<detail::Session> session_;
  std::optional<detail::ExitWatch> exit_watch_;
  std::unique_ptr<Spmd> spmd_;
  bool has_begun_ = false;
};

}  // namespace bsp::bsplib
