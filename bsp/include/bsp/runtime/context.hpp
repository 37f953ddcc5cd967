#pragma once

#include <memory>
#include <source_location>

#include <bsp/core/function_ref.hpp>
#include <bsp/runtime/world.hpp>

namespace bsp {

namespace detail {
class Session;
}

/// The SPMD block: a callable that every rank runs with its own World. It is not copied.
using Block = FunctionRef<void(World&)>;

/// A World that outlives a single block, for a solver that keeps its data between calls from an
/// application.
///
///     bsp::Context solver = env.open();
///     bsp::Var<int> calls(solver.world());  // lives from one run to the next
///     for (int step = 0; step < 10; ++step) solver.run([&](bsp::World&) { ++calls.value(); });
///     solver.close();
///
/// `run` and `close` are collective. An exchange that was started on a Halo may stay open from one
/// `run` to the next.
class Context {
 public:
  /// For internal use; call `Environment::open`.
  Context(std::shared_ptr<detail::Session> session, std::unique_ptr<detail::Engine> engine);
  /// Takes over the World of `other`. Its containers stay valid.
  Context(Context&& other) noexcept;
  /// Gives up this Context as the destructor does, and takes over the World of `other`.
  Context& operator=(Context&& other) noexcept;
  /// Does not wait for other ranks; any that go on to use the Context fail. It is an error to
  /// destroy a Context with requests that no sync has delivered. Without `close`, the ledger lacks
  /// its totals and is marked as partial. If the application calls `MPI_Finalize` while the Context
  /// is alive and open, that call completes the ledger.
  ~Context();

  /// The World that `run` passes to its block, valid while the Context lives. Use it to construct
  /// containers that survive from one `run` to the next.
  [[nodiscard]] World& world();

  /// Runs `block` on this rank, and then ends a last superstep as a sync does. Collective. Time
  /// outside `run` does not count as compute in the ledger.
  ///
  /// If any rank fails, a standalone program prints the first cause once and exits with status 1.
  /// Where the application started MPI, `run` throws on every rank, and the Context stays failed.
  /// Throws UsageError after `close` or `MPI_Finalize`, and inside this Context's own block.
  ///
  /// Cost: that of the block, and of its last superstep.
  void run(Block block, std::source_location location = std::source_location::current());

  /// Completes the ledger and ends the World and its groups. Collective; a second call does
  /// nothing. Containers keep their local data, but can no longer communicate. Fails as `run` does
  /// if there are requests that no sync has delivered.
  ///
  /// Cost: an empty superstep, and collecting the rest of the ledger if one is recorded.
  void close();

 private:
  friend class Environment;
  class State;
  void close_before_finalize();
  [[nodiscard]] State& state() const;

  std::unique_ptr<State> state_;
};

}  // namespace bsp
