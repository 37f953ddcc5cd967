#pragma once

#include <optional>
#include <span>

#include <bsp/gpu/detail/device_elements.hpp>

namespace bsp::gpu {

/// A selection of a gpu::Array's elements, from `slice` or `select`: the source of a put or the
/// destination of a get.
///
///     bsp::gpu::Array<double> u(device, 64);                  // an 8 x 8 matrix, row by row
///     const bsp::gpu::Slice<double> column = u.slice(7, 8, 8);  // first, count, stride
///     u.put_strided(world.next_rank(), 0, 8, column);
///
/// It copies no elements, and keeps the array's memory alive.
template <class T>
struct Slice {
  /// For internal use.
  detail::DeviceSlice raw;

  /// The number of selected elements.
  [[nodiscard]] std::size_t size() const { return raw.places.count; }
};

/// What a `gpu::Array` and a `gpu::Property` have in common: elements with a copy on the device and
/// one on the host.
///
///     double first_of(const bsp::gpu::Elements<double>& values) {
///       return values.host_read(0, 1)[0];
///     }
///
/// A span or a View of a range has the range's first element at index 0.
///
/// Copies of 1 MiB or more pin the part of the host's array that they touch. Shorter ones, and
/// puts, pass through a pinned buffer; above 4 MiB that is freed once 256 waits in a row have used
/// less than a quarter of it.
template <class T>
class Elements {
  using Count = std::optional<std::size_t>;

 public:
  /// The number of elements on this rank, which for a Property includes the ghosts.
  [[nodiscard]] std::size_t size() const { return raw_.size(); }

  /// Returns `count` elements from `first` on, by default all, for reading on the host. Waits for
  /// the device, and copies the elements that are out of date on the host. The span is valid until
  /// the next launch or sync.
  [[nodiscard]] std::span<const T> host_read(std::size_t first = 0, Count count = {}) const {
    return on_host(detail::AccessMode::read, first, count);
  }
  /// As `host_read`, but the elements may be changed, so the device's copy becomes out of date.
  [[nodiscard]] std::span<T> host_update(std::size_t first = 0, Count count = {}) {
    return on_host(detail::AccessMode::update, first, count);
  }
  /// As `host_update`, but copies nothing: elements that the caller does not write are undefined.
  [[nodiscard]] std::span<T> host_overwrite(std::size_t first = 0, Count count = {}) {
    return on_host(detail::AccessMode::overwrite, first, count);
  }

  /// Selects `count` elements from `first` on, `stride` apart. Throws UsageError if `stride` is 0.
  [[nodiscard]] Slice<T> slice(std::size_t first, std::size_t count, std::size_t stride = 1) const {
    return {raw_.slice({first, count, stride})};
  }
  /// Selects the elements at `indices`, which are copied.
  template <IndexSpan Indices>
  [[nodiscard]] Slice<T> select(const Indices& indices) const {
    return {raw_.slice(detail::Selection::listed(detail::IndexList(indices)))};
  }

  /// For internal use.
  [[nodiscard]] const detail::DeviceElements& raw() const { return raw_; }

 protected:
  /// For internal use.
  explicit Elements(detail::DeviceElements raw) : raw_(std::move(raw)) {}

 private:
  [[nodiscard]] std::span<T> on_host(detail::AccessMode intent, std::size_t first,
                                     Count count) const {
    const detail::MutableBytes bytes = raw_.on_host(intent, first, count);
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  detail::DeviceElements raw_;
};

/// Declares that a kernel reads `count` elements from `first` on, by default all. The launch copies
/// those that are out of date to the device, and passes the kernel a `View<const T>` of them.
///
///     bsp::gpu::Array<double> x(device, 100), y(device, 100);
///     device.launch({.name = "copy"}, 100, bsp::gpu::read(x), bsp::gpu::overwrite(y),
///                   [] BSP_KERNEL(std::size_t i, bsp::gpu::View<const double> from,
///                                 bsp::gpu::View<double> to) { to[i] = from[i]; });
///
/// `read`, `update` and `overwrite` throw UsageError if the range is out of bounds. Their result
/// refers to the array, so write them inside the launch.
template <class T>
[[nodiscard]] Access<const T> read(const Elements<T>& array, std::size_t first = 0,
                                   std::optional<std::size_t> count = {}) {
  return {array.raw().access(detail::AccessMode::read, first, count)};
}

/// Declares that a kernel reads and writes the elements. They are copied as for `read`, the kernel
/// gets a `View<T>`, and the host's copy becomes out of date.
template <class T>
[[nodiscard]] Access<T> update(Elements<T>& array, std::size_t first = 0,
                               std::optional<std::size_t> count = {}) {
  return {array.raw().access(detail::AccessMode::update, first, count)};
}

/// Declares that a kernel only writes the elements, so nothing is copied to the device. The kernel
/// gets a `View<T>`; elements that it does not write are undefined.
template <class T>
[[nodiscard]] Access<T> overwrite(Elements<T>& array, std::size_t first = 0,
                                  std::optional<std::size_t> count = {}) {
  return {array.raw().access(detail::AccessMode::overwrite, first, count)};
}

}  // namespace bsp::gpu
