#pragma once

#include <memory>
#include <utility>

namespace bsp {
namespace detail {

/// An exchange that has been started. It gets exactly one call of `wait` or `drop`.
class StartedOperation {
 public:
  [[nodiscard]] virtual bool test() = 0;
  virtual void wait() = 0;
  /// With `is_unwinding`, an exception is on its way, and must stay the cause of the failure.
  virtual void drop(bool is_unwinding) noexcept = 0;

 protected:
  ~StartedOperation() = default;
};

/// The part of a Pending that does not depend on its result.
class PendingHandle {
 public:
  PendingHandle() = default;
  explicit PendingHandle(std::shared_ptr<StartedOperation> operation)
      : operation_(std::move(operation)) {}
  PendingHandle(PendingHandle&& other) noexcept = default;
  PendingHandle& operator=(PendingHandle&& other) noexcept;
  ~PendingHandle() {
    if (operation_) drop();
  }

  [[nodiscard]] bool is_open() const { return operation_ != nullptr; }
  bool test() { return !operation_ || operation_->test(); }
  void wait();

 private:
  void drop() noexcept;

  std::shared_ptr<StartedOperation> operation_;
};

}  // namespace detail

/// An exchange that is under way while the program computes; the counterpart of an MPI request.
/// `World::start_sync`, `start_all_reduce`, `Halo::start` and the other `start_` calls return one.
///
///     bsp::Pending<double> sum = bsp::start_all_reduce(world, 0.5 * world.rank(), std::plus<>());
///     compute_something_else();  // calls sum.test() now and then
///     const double total = sum.wait();
///
/// The results have the same bits as those of the blocking call. Every Pending must be waited for,
/// once. Destroying or overwriting one before that fails the World. If an exception destroys it,
/// that exception stays the cause; if you catch it, the next use of that Halo or World is an error.
///
/// bsp has no progress thread. A call of `test` every 50 to 100 us is enough, and any wait in bsp
/// moves all of the rank's started exchanges on. This is what moves when:
///
/// - Inside a node, and in a rehearsal, the start copies all data to where the partner reads it.
///   The cores do all the copying, so overlap hides no transfer there; it does let a rank go on
///   while a neighbour is late. The barrier among more than 16 ranks of a node needs `test` or
///   `wait`, and so does what exceeds 4 MiB in a `start_sync` on all ranks.
/// - Between nodes, what MPI sends eagerly moves by itself: for Open MPI up to 64 KiB over TCP, and
///   of a halo up to three such pieces. Longer messages, and the barrier's rounds after the first,
///   need `test` or `wait`.
/// - The copy to the data's final place happens only in `wait`. So do gets, long unbuffered calls
///   and the second half of a long reduction.
template <class T>
class [[nodiscard]] Pending {
 public:
  /// Stands for no exchange.
  Pending() = default;
  /// For internal use.
  explicit Pending(detail::PendingHandle handle, std::shared_ptr<T> result = nullptr)
      : handle_(std::move(handle)), result_(std::move(result)) {}

  /// Whether `wait` has yet to be called.
  [[nodiscard]] bool is_open() const { return handle_.is_open(); }

  /// Moves this rank's messages on, without waiting, and delivers nothing. True once all that was
  /// sent at the start has arrived, or has failed to. `wait` then waits for no rank, unless the
  /// superstep has gets or long unbuffered calls, which are served in `wait`. Also true if it is
  /// not open.
  ///
  /// Since nothing is delivered, results do not depend on timing. A loop of `test` is never taken
  /// for a deadlock, since it may yet give up; it gets the note about a long wait, and
  /// `Options::timeout`.
  bool test() { return handle_.test(); }

  /// Completes the exchange, writes its results, and returns the value, if it has one. Throws as
  /// `World::sync` does, and UsageError if the Pending is not open.
  T wait() {
    handle_.wait();
    if constexpr (!std::is_void_v<T>) return *std::exchange(result_, nullptr);
  }

 private:
  detail::PendingHandle handle_;
  std::shared_ptr<T> result_;
};

}  // namespace bsp
