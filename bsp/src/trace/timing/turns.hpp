#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "core/clock.hpp"

namespace bsp::detail::trace {

/// Lets the processes of a rehearsal run one at a time on each worker's cores, as fibers would. A
/// rank keeps its turn until it has to wait in MPI, so nothing disturbs its compute, and the others
/// sleep. Rank k belongs to worker k % workers.
///
/// A rank that waits for another outside MPI must not stop the run, so a turn that has lasted a
/// tenth of a second passes on, while its rank goes on running.
class Turns {
 public:
  struct Shape {
    int rank;
    int p;
    int workers;
  };

  /// All ranks name the same file. Binds the process to its worker's cores. Throws
  /// std::system_error.
  Turns(const std::string& path, const Shape& shape);
  Turns(const Turns&) = delete;
  Turns& operator=(const Turns&) = delete;
  ~Turns();

  /// Sleeps until it is this rank's turn, unless it has it.
  void take();
  /// Does nothing unless this rank has the turn.
  void give_up();
  /// Lets every other rank of the worker have a turn. Returns false if this rank has none to pass.
  bool pass();
  [[nodiscard]] Nanoseconds time_of_turn() const;
  /// Whether another rank has run on this worker since the last call.
  [[nodiscard]] bool take_switch() {
    return has_switched_.load(std::memory_order_relaxed) && has_switched_.exchange(false);
  }
  /// Says that this rank has got on, so that others may too.
  void note_progress();

 private:
  struct Queue;
  struct Shared;

  void serve_after(std::uint32_t ticket);
  [[nodiscard]] std::atomic<std::uint32_t>& bell_for(std::uint32_t ticket) const;

  Shape shape_;
  std::size_t mapped_bytes_;
  Shared* shared_;
  Queue* queue_;
  std::atomic<std::uint32_t>* bells_;
  std::uint32_t ticket_ = 0;
  /// Atomic, since any thread of the rank may wait in MPI.
  std::atomic<bool> has_turn_ = false;
  std::atomic<bool> is_queueing_ = false;
  std::atomic<bool> has_switched_ = false;
  std::uint32_t seen_progress_ = 0;
  int idle_turns_ = 0;
};

}  // namespace bsp::detail::trace
