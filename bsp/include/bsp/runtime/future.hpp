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

/// Shared between a Future and its World, and describes the get for a message.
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

/// The result of a get, from the next sync on. Copies share it. One of them must live until that
/// sync, which otherwise throws UsageError.
template <class T>
class [[nodiscard]] Future {
 public:
  /// A placeholder to assign to; never ready.
  Future() = default;
  explicit Future(std::shared_ptr<detail::FutureCell<T>> cell) : cell_(std::move(cell)) {}

  [[nodiscard]] bool ready() const { return cell_ != nullptr && cell_->is_ready; }

  /// Throws UsageError before the sync.
  [[nodiscard]] const T& value() const {
    if (!ready()) [[unlikely]]
      detail::throw_not_ready(cell_.get());
    return cell_->value();
  }

 private:
  std::shared_ptr<detail::FutureCell<T>> cell_;
};

}  // namespace bsp
