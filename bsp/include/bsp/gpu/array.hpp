#pragma once

#include <functional>
#include <span>

#include <bsp/gpu/detail/device_array.hpp>
#include <bsp/runtime/detail/array_handle.hpp>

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
  detail::DeviceSlice raw;

  [[nodiscard]] std::size_t size() const { return raw.places.count; }
};

/// An array with a copy on the device and one on the host. Each access declares its intent, and bsp
/// transfers only the elements that are out of date on that side.
///
///     bsp::gpu::Array<double> u(device, 100);
///     std::ranges::fill(u.host_overwrite(), 1.0);
///     u.put(world.next_rank(), 0, u.slice(98, 1));  // rank, index there, local elements
///     world.sync();
///     const double ghost = u.host_read()[0];
///
/// To other ranks it is a bsp::Array, with the same rules for construction order, timing and
/// bounds; a rank without a GPU may construct a bsp::Array in its place. Kernels reach it through
/// `read`, `update` and `overwrite`. A local range that is out of bounds throws UsageError at once.
/// It can be moved but not copied.
template <class T>
class Array {
  using Location = std::source_location;
  using Count = std::optional<std::size_t>;

 public:
  /// Makes `size` elements, with all bytes zero, as a container of the Device's World. Device
  /// memory is allocated when a kernel first needs it. Throws Error if the array alone exceeds that
  /// memory.
  Array(Device& device, std::size_t size, Location location = Location::current())
      : raw_(device, making(size, nullptr, false, nullptr, location)) {}

  /// Makes the array a container of `world`, such as a group, instead of the Device's World. Throws
  /// UsageError if the two belong to different Contexts.
  Array(Device& device, World& world, std::size_t size, Location location = Location::current())
      : raw_(device, making(size, &world, false, nullptr, location)) {}

  /// Uses the caller's device memory, which must outlive the Array. That memory is up to date after
  /// every sync and `Device::wait`, and the caller may change it then.
  Array(Device& device, T* device_pointer, std::size_t size,
        Location location = Location::current())
      : raw_(device, making(size, nullptr, false, device_pointer, location)) {}
  Array(Device& device, std::span<T> device_memory, Location location = Location::current())
      : Array(device, device_memory.data(), device_memory.size(), location) {}

  /// Makes an array for this rank alone, which the other ranks need not construct. Its remote calls
  /// throw UsageError, but its slices may be used in those of another array.
  [[nodiscard]] static Array local(Device& device, std::size_t size,
                                   Location location = Location::current()) {
    return Array(detail::DeviceArray(device, making(size, nullptr, true, nullptr, location)));
  }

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

  /// Put and accumulate from a slice of any array on this Device, delivered at the next sync as for
  /// bsp::Array. The values sent are those that the launches issued so far leave; the call does not
  /// wait for them. Throws UsageError if there is no such rank, the slice is on another Device,
  /// `stride` is 0, or `indices` and `values` differ in length.
  /// Cost: the bytes of the values towards h. Values on the device are also copied to the host,
  /// after a packing kernel if they are not contiguous.
  void put(int rank, std::size_t index, const Slice<T>& values) {
    raw_.put(rank, {index, values.size()}, values.raw);
  }
  void put_strided(int rank, std::size_t index, std::size_t stride, const Slice<T>& values) {
    raw_.put(rank, {index, values.size(), stride}, values.raw);
  }
  template <IndexSpan Indices>
  void put_indexed(int rank, const Indices& indices, const Slice<T>& values) {
    raw_.put(rank, detail::Selection::listed(detail::IndexList(indices)), values.raw);
  }
  void accumulate(int rank, std::size_t index, const Slice<T>& values) {
    raw_.accumulate(rank, index, values.raw);
  }

  /// Gets into a slice of any array on this Device. They read what `rank` holds on entering the
  /// next sync, and accesses after that sync see the result. They throw as the puts do.
  /// Cost: the bytes of the values towards h, and their copy to the device if a kernel needs them.
  void get(int rank, std::size_t index, const Slice<T>& into) {
    raw_.get(rank, {index, into.size()}, into.raw);
  }
  void get_strided(int rank, std::size_t index, std::size_t stride, const Slice<T>& into) {
    raw_.get(rank, {index, into.size(), stride}, into.raw);
  }
  template <IndexSpan Indices>
  void get_indexed(int rank, const Indices& indices, const Slice<T>& into) {
    raw_.get(rank, detail::Selection::listed(detail::IndexList(indices)), into.raw);
  }

  /// Put, accumulate and get with the local values in host memory, with the timing, lifetimes and
  /// cost of bsp::Array's. To keep requests in order, they first wait for the device if a put from
  /// a slice is still queued on this array.
  void put(int rank, std::size_t index, const T& value) { put(rank, index, {&value, 1}); }
  void put(int rank, std::size_t index, std::span<const T> values) {
    raw_.handle(rank, "put").put(rank, index, std::as_bytes(values));
  }
  void accumulate(int rank, std::size_t index, const T& value) {
    accumulate(rank, index, {&value, 1});
  }
  void accumulate(int rank, std::size_t index, std::span<const T> values) {
    raw_.handle(rank, "accumulate").accumulate(rank, index, std::as_bytes(values));
  }
  Future<T> get(int rank, std::size_t index) {
    return raw_.handle(rank, "get").template get_future<T>(rank, index);
  }
  void get(int rank, std::size_t index, T& into) { get(rank, index, std::span(&into, 1)); }
  void get(int rank, std::size_t index, std::span<T> into) {
    raw_.handle(rank, "get").get(rank, index, std::as_writable_bytes(into));
  }

  /// For internal use.
  [[nodiscard]] const detail::DeviceArray& raw() const { return raw_; }

 private:
  explicit Array(detail::DeviceArray raw) : raw_(std::move(raw)) {}

  static detail::DeviceArray::Parameters making(std::size_t size, World* world, bool is_local,
                                                T* wrapped, Location location) {
    detail::Combiner accumulator;
    if constexpr (detail::Addable<T>) {
      static constexpr std::plus<> add;
      accumulator = detail::combiner_for<T>(add);
    }
    return {detail::element_type<T>(), size, world, is_local, wrapped, accumulator, location};
  }

  [[nodiscard]] std::span<T> on_host(detail::AccessMode intent, std::size_t first,
                                     Count count) const {
    const detail::MutableBytes bytes = raw_.on_host(intent, first, count);
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  detail::DeviceArray raw_;
};

/// Declares that a kernel reads `count` elements from `first` on, by default all. The launch copies
/// those that are out of date to the device, and passes the kernel a View<const T> of them.
///
///     bsp::gpu::Array<double> x(device, 100), y(device, 100);
///     device.launch({.name = "copy"}, 100, bsp::gpu::read(x), bsp::gpu::overwrite(y),
///                   [] BSP_KERNEL(std::size_t i, bsp::gpu::View<const double> from,
///                                 bsp::gpu::View<double> to) { to[i] = from[i]; });
///
/// `read`, `update` and `overwrite` throw UsageError if the range is out of bounds. Their result
/// refers to the array, so write them inside the launch.
template <class T>
[[nodiscard]] Access<const T> read(const Array<T>& array, std::size_t first = 0,
                                   std::optional<std::size_t> count = {}) {
  return {array.raw().access(detail::AccessMode::read, first, count)};
}

/// Declares that a kernel reads and writes the elements. They are copied as for `read`, the kernel
/// gets a View<T>, and the host's copy becomes out of date.
template <class T>
[[nodiscard]] Access<T> update(Array<T>& array, std::size_t first = 0,
                               std::optional<std::size_t> count = {}) {
  return {array.raw().access(detail::AccessMode::update, first, count)};
}

/// Declares that a kernel only writes the elements, so nothing is copied to the device. The kernel
/// gets a View<T>; elements that it does not write are undefined.
template <class T>
[[nodiscard]] Access<T> overwrite(Array<T>& array, std::size_t first = 0,
                                  std::optional<std::size_t> count = {}) {
  return {array.raw().access(detail::AccessMode::overwrite, first, count)};
}

}  // namespace bsp::gpu
