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
/// `World::start_sync`, `start_all_reduce` and `Halo::start` return one.
///
///     bsp::Pending<double> sum = bsp::start_all_reduce(world, 0.5 * world.rank(), std::plus<>());
///     compute_something_else();  // calls sum.test() now and then
///     const double total = sum.wait();
///
/// Every Pending must be waited for, once. Destroying or overwriting one before that fails the
/// World.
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
