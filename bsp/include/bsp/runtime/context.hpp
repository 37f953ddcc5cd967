#pragma once

#include <memory>
#include <source_location>

#include <bsp/core/function_ref.hpp>
#include <bsp/runtime/world.hpp>

namespace bsp {

namespace detail {
class Session;
}

/// The SPMD block: every rank runs it.
using Block = FunctionRef<void(World&)>;

/// A World that outlives one block, for a solver that lives between its host's calls.
/// It comes from `Environment::open`. Every rank calls `run` and `close` alike.
class Context {
 public:
  Context(std::shared_ptr<detail::Session> session, std::unique_ptr<detail::Engine> engine);
  Context(Context&& other) noexcept;
  Context& operator=(Context&& other) noexcept;
  /// Does not wait for any rank; those that go on to run it get an error. Without `close`, the
  /// ledger lacks its totals and counts as partial. A host's MPI_Finalize closes one that is still
  /// there.
  ~Context();

  /// For making containers, which survive from one `run` to the next.
  [[nodiscard]] World& world();

  /// Runs `block`, whose end closes a last superstep. Time outside `run` is not recorded.
  /// If a rank fails, a standalone program prints the first cause once and exits with status 1.
  /// Inside a host application it throws on every rank, and the Context stays failed.
  void run(Block block, std::source_location location = std::source_location::current());

  /// Completes the ledger. Containers keep their local data, but can no longer communicate.
  void close();

 private:
  friend class Environment;
  class State;
  void close_before_finalize();
  [[nodiscard]] State& state() const;

  std::unique_ptr<State> state_;
};

}  // namespace bsp
