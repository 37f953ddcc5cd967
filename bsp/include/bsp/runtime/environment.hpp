#pragma once

#include <memory>
#include <source_location>

#include <bsp/core/options.hpp>
#include <bsp/runtime/context.hpp>

namespace bsp {

namespace detail {
class Rehearsal;
}

/// The ranks of a job. Every rank makes one, and calls `spawn` and `open` alike.
///
/// If nobody has started MPI, the program is standalone: the Environment starts MPI and ends it,
/// and any failure, a bad setting included, is printed once and ends the job with status 1.
/// Otherwise MPI is the host's, and failures are thrown on every rank. See also `attach`.
///
/// With `Options::ranks` the program is standalone too, but MPI is never started: the code around
/// the blocks runs once, as rank 0, and each block on that many fibers.
class Environment {
 public:
  explicit Environment(const Options& options = {});
  Environment(int argc, char** argv, const Options& options = {});
  explicit Environment(std::shared_ptr<detail::Session> session);

  [[nodiscard]] int available_ranks() const;
  /// This process's rank among them, as for printing once outside a block.
  [[nodiscard]] int rank() const;

  /// Runs `block` on all ranks: `open`, `run` and `close` in one.
  void spawn(Block block, std::source_location location = std::source_location::current());

  /// Likewise on ranks 0 to p - 1. The others wait for the block to end, and share its failure.
  void spawn(int p, Block block, std::source_location location = std::source_location::current());

  /// The Context may outlive the Environment. It needs MPI: with `Options::ranks` the program ends.
  [[nodiscard]] Context open();

 private:
  void start(int* argc, char*** argv, const Options& options);
  [[nodiscard]] detail::Session& session() const;

  /// One of the two is set.
  std::shared_ptr<detail::Session> session_;
  std::shared_ptr<detail::Rehearsal> rehearsal_;
};

}  // namespace bsp
