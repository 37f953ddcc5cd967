#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <source_location>
#include <utility>

#include <bsp/runtime/sendable.hpp>

namespace bsp {
namespace detail {

/// State shared by a Future and its World. The fields after `is_ready` identify the get in error
/// messages.
struct FutureState {
  bool is_ready = false;
  int rank = 0;
  int owner_rank = 0;
  std::uint64_t superstep = 0;
  std::uint64_t container_id = 0;
  std::source_location container_location;
};

template <class T>
[[nodiscard]] T& contents_of(std::optional<T>& room) {
  if (!room) throw std::bad_optional_access();
  return *room;
}

/// A FutureState with storage for the result. A Sendable result is kept as raw bytes.
template <class T>
struct FutureCell : FutureState {
  [[nodiscard]] const T& value() { return contents_of(room); }

  std::optional<T> room;
};

template <Sendable T>
struct FutureCell<T> : FutureState {
  [[nodiscard]] const T& value() const { return *reinterpret_cast<const T*>(room.data()); }

  alignas(T) std::array<std::byte, sizeof(T)> room{};
};

[[noreturn]] void throw_not_ready(const FutureState* state);

}  // namespace detail

/// The result of a get, which becomes available in the next sync.
///
///     bsp::Var<int> cell(world, world.rank());
///     bsp::Future<int> next = cell.get(world.next_rank());
///     world.sync();
///     world.log(next.value());
///
/// Copies share one result. At least one copy must live until that sync, which otherwise throws
/// UsageError and fails the World.
template <class T>
class [[nodiscard]] Future {
 public:
  /// Makes a placeholder to assign to. It never becomes ready.
  Future() = default;
  /// For internal use.
  explicit Future(std::shared_ptr<detail::FutureCell<T>> cell) : cell_(std::move(cell)) {}

  /// Whether a sync has delivered the value. Does not wait.
  [[nodiscard]] bool ready() const { return cell_ != nullptr && cell_->is_ready; }

  /// The value, valid while any copy of this Future lives. Never waits: throws UsageError if the
  /// Future is not ready.
  [[nodiscard]] const T& value() const {
    if (!ready()) [[unlikely]]
      detail::throw_not_ready(cell_.get());
    return cell_->value();
  }

 private:
  std::shared_ptr<detail::FutureCell<T>> cell_;
};

}  // namespace bsp
