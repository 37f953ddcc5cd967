#pragma once

#include <mutex>
#include <optional>
#include <thread>

#include "core/cpu/helper_threads.hpp"
#include "cost/ledger_writer/superstep_tracer.hpp"
#include "trace/recorder/call_observer.hpp"
#include "trace/timing/turns.hpp"

namespace bsp::detail::trace {

/// Records one rank, from the end of MPI_Init to the start of MPI_Finalize.
class Recorder final : public SuperstepTracer {
 public:
  struct Setup {
    std::string trace_folder;
    /// In a rehearsal, the ranks that run at once. Otherwise 0.
    int workers;
    /// What starting MPI added to the process, which is not the program's data.
    std::uint64_t mpi_bytes;
  };

  /// Throws std::system_error if the trace cannot be written.
  explicit Recorder(const Setup& setup);

  [[nodiscard]] int rank() const { return trace_.rank(); }
  /// Whether the calling thread is in an MPI call or in bsp's runtime, so that any further MPI call
  /// is part of that.
  [[nodiscard]] static bool is_inside();

  /// Lets the program's compute begin.
  void start();
  Word record(Arguments& arguments, AnyFunction function);
  /// Completes the trace. `arguments` are those of MPI_Finalize.
  void finish(const Arguments& arguments);
  /// For a thread that waits. Returns false if it is to yield in the ordinary way.
  bool let_others_run();

  /// See the function of this name in core/own_mpi_calls.hpp.
  bool set_in_runtime(bool is_in_runtime);
  void add_superstep(const Superstep& step) override;
  void exclude(Nanoseconds time) override;
  void add_lines(Bytes lines) override;

 private:
  void enter_runtime();
  void leave_runtime();
  [[nodiscard]] std::unique_lock<std::mutex> lock();
  /// Where threads call MPI at once, only the first one's calls interrupt the rank's compute.
  [[nodiscard]] bool is_timed_thread() const;
  void account(CallId call, CallObserver::Outcome outcome, bool is_timed);
  void add_neighbour_step(const Superstep& step);
  void describe_memory();

  Setup setup_;
  int p_;
  bool has_concurrent_calls_;
  std::thread::id first_thread_ = std::this_thread::get_id();
  std::mutex mutex_;
  RankTrace trace_;
  CallObserver observer_;
  std::optional<Turns> turns_;
  HelperThreads helpers_;
};

}  // namespace bsp::detail::trace
