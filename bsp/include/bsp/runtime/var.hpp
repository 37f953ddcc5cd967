#pragma once

#include <source_location>

#include <bsp/core/error.hpp>
#include <bsp/runtime/detail/array_handle.hpp>
#include <bsp/runtime/detail/var_handle.hpp>

namespace bsp {

/// One value on every rank, which the other ranks can write (put) and read (get).
///
///     bsp::Var<int> cell(world, -1);
///     cell.put(world.next_rank(), world.rank());
///     world.sync();  // cell.value() is world.prev_rank()
///
/// T is any type that a Queue can carry. Every rank must construct a World's containers in the same
/// order, between the same two syncs; construction does not communicate. A Var can be moved but not
/// copied.
///
/// Remote calls take effect in the next sync, even if `rank` is the caller. Gets read first; of
/// several puts to one rank, the last from the highest source rank wins. A remote call throws
/// UsageError at once if `rank` does not exist or the World is gone.
template <class T>
class Var {
 public:
  /// Starts with `initial`, which may differ from rank to rank.
  explicit Var(World& world, const T& initial = T(),
               std::source_location location = std::source_location::current())
      : handle_(world, detail::ContainerKind::var, detail::element_type<T>(), 1, location) {
    detail::store(handle_.endpoint().data, initial);
  }

  /// This rank's value, which may be read and written between syncs.
  [[nodiscard]] T& value() { return handle_.at<T>(0); }
  /// This rank's value, read-only.
  [[nodiscard]] const T& value() const { return handle_.at<T>(0); }

  /// Sets `rank`'s value at the next sync. `value` is copied at the call.
  ///
  /// Cost: `sizeof(T)` bytes towards h.
  void put(int rank, const T& value) { handle_.put_one(rank, 0, value); }

  /// Reads the value that `rank` holds on entering the next sync. The Future must live until then.
  ///
  /// Cost: `sizeof(T)` bytes towards h.
  Future<T> get(int rank) { return handle_.get_future<T>(rank, 0); }

  /// Puts `value` to every rank, including this one. Unlike `bsp::broadcast`, it is called by the
  /// sender alone and does not end the superstep.
  ///
  /// Cost: `(p - 1) * sizeof(T)` bytes towards h.
  void broadcast(const T& value) { handle_.put_to_all(detail::bytes_of(value)); }

 private:
  detail::ArrayHandle handle_;
};

/// A Var of a type that must be serialized, such as `std::string` or `std::vector`.
///
///     bsp::Var<std::vector<int>> list(world);
///     if (world.rank() == 0) list.broadcast({2, 3, 5});
///     world.sync();  // list.value() has three elements on every rank
///
/// Its calls have the timing and failures of a Var of a Sendable type. A put serializes its value
/// at the call, and the sync replaces the target's object, which invalidates pointers into it.
///
/// Cost: the serialized bytes towards h, as for a Queue. A get adds one exchange to the sync.
template <class T>
  requires(!Sendable<T>)
class Var<T> {
 public:
  /// Starts with `initial`, which may differ from rank to rank.
  explicit Var(World& world, T initial = T(),
               std::source_location location = std::source_location::current())
      : value_(std::make_unique<std::optional<T>>(std::move(initial))),
        handle_(world, detail::describe_type<T>(), detail::access_to(*value_), location) {}

  /// This rank's value, which may be read and written between syncs. Throws UsageError if the Var
  /// has been moved from.
  [[nodiscard]] T& value() { return held(); }
  /// This rank's value, read-only.
  [[nodiscard]] const T& value() const { return held(); }

  /// Sets `rank`'s value at the next sync. `value` is serialized at the call.
  void put(int rank, const T& value) { handle_.put(rank, detail::encoding_of(value)); }

  /// Reads the value that `rank` holds on entering the next sync. The Future must live until then.
  Future<T> get(int rank) {
    auto cell = std::make_shared<detail::FutureCell<T>>();
    handle_.get(rank, cell, detail::access_to(cell->room));
    return Future<T>(std::move(cell));
  }

  /// Puts `value` to every rank, including this one. The sender alone calls it, and it does not end
  /// the superstep.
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
