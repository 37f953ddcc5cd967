#pragma once

#include <source_location>

#include <bsp/core/error.hpp>
#include <bsp/runtime/detail/array_handle.hpp>
#include <bsp/runtime/detail/var_handle.hpp>

namespace bsp {

/// One value on every rank, which the others can write and read.
/// Every rank makes a World's containers in the same order; making one does not communicate.
/// A call that names a rank throws UsageError if there is no such rank.
template <class T>
class Var {
 public:
  explicit Var(World& world, const T& initial = T(),
               std::source_location location = std::source_location::current())
      : handle_(world, detail::ContainerKind::var, detail::element_type<T>(), 1, location) {
    detail::store(handle_.endpoint().data, initial);
  }

  /// This rank's value.
  [[nodiscard]] T& value() { return handle_.at<T>(0); }
  [[nodiscard]] const T& value() const { return handle_.at<T>(0); }

  /// Sets `rank`'s value at the next sync. Cost: sizeof(T) towards h.
  void put(int rank, const T& value) { handle_.put_one(rank, 0, value); }

  /// What `rank` holds on entering the next sync. Cost: sizeof(T) towards h.
  Future<T> get(int rank) { return handle_.get_future<T>(rank, 0); }

  /// A put to every rank, this one included. Cost: (p - 1) * sizeof(T) towards h.
  void broadcast(const T& value) { handle_.put_to_all(detail::bytes_of(value)); }

 private:
  detail::ArrayHandle handle_;
};

/// The same for all else that a Queue carries. Cost: the value's size as a message; a get takes one
/// more exchange.
template <class T>
  requires(!Sendable<T>)
class Var<T> {
 public:
  explicit Var(World& world, T initial = T(),
               std::source_location location = std::source_location::current())
      : value_(std::make_unique<std::optional<T>>(std::move(initial))),
        handle_(world, detail::describe_type<T>(), detail::access_to(*value_), location) {}

  [[nodiscard]] T& value() { return held(); }
  [[nodiscard]] const T& value() const { return held(); }

  void put(int rank, const T& value) { handle_.put(rank, detail::encoding_of(value)); }

  Future<T> get(int rank) {
    auto cell = std::make_shared<detail::FutureCell<T>>();
    handle_.get(rank, cell, detail::access_to(cell->room));
    return Future<T>(std::move(cell));
  }

  void broadcast(const T& value) { handle_.put_to_all(detail::encoding_of(value)); }

 private:
  [[nodiscard]] T& held() const {
    if (!value_) throw UsageError("value() of a Var that has been moved from");
    return detail::contents_of(*value_);
  }

  std::unique_ptr<std::optional<T>> value_;
  detail::VarHandle handle_;
};

}  // namespace bsp
