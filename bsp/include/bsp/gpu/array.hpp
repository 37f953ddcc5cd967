#pragma once

#include <functional>
#include <span>

#include <bsp/gpu/detail/device_array.hpp>
#include <bsp/runtime/detail/array_handle.hpp>

namespace bsp::gpu {

/// Some elements of an Array, as the local end of a put or a get.
template <class T>
struct Slice {
  detail::DeviceSlice raw;

  [[nodiscard]] std::size_t size() const { return raw.places.count; }
};

/// An array whose elements lie on the device, on the host or on both, as its accesses have left
/// them. For other ranks it is a bsp::Array, and a rank without a GPU may make one of those in its
/// place; the same promises hold. A local range that leaves the array throws UsageError.
template <class T>
class Array {
  using Location = std::source_location;
  using Count = std::optional<std::size_t>;

 public:
  /// `size` elements, all bytes zero. It takes the device's memory when a kernel first needs it.
  Array(Device& device, std::size_t size, Location location = Location::current())
      : raw_(device, making(size, nullptr, false, nullptr, location)) {}

  /// Likewise among the ranks of another World than the device's.
  Array(Device& device, World& world, std::size_t size, Location location = Location::current())
      : raw_(device, making(size, &world, false, nullptr, location)) {}

  /// Over the caller's memory on the device, which must outlive it. That memory is up to date after
  /// every sync and `Device::wait`, and the caller may change it then.
  Array(Device& device, T* device_pointer, std::size_t size,
        Location location = Location::current())
      : raw_(device, making(size, nullptr, false, device_pointer, location)) {}
  Array(Device& device, std::span<T> device_memory, Location location = Location::current())
      : Array(device, device_memory.data(), device_memory.size(), location) {}

  /// One that no other rank can reach, or has to make.
  [[nodiscard]] static Array local(Device& device, std::size_t size,
                                   Location location = Location::current()) {
    return Array(detail::DeviceArray(device, making(size, nullptr, true, nullptr, location)));
  }

  [[nodiscard]] std::size_t size() const { return raw_.size(); }

  /// `count` elements from `first` on, on the host; by default all. They wait for the device, and
  /// copy what the host lacks. The span ends at the next launch or sync.
  [[nodiscard]] std::span<const T> host_read(std::size_t first = 0, Count count = {}) const {
    return on_host(detail::Intent::read, first, count);
  }
  [[nodiscard]] std::span<T> host_update(std::size_t first = 0, Count count = {}) {
    return on_host(detail::Intent::update, first, count);
  }
  /// Copies nothing: what the caller leaves unwritten is undefined.
  [[nodiscard]] std::span<T> host_overwrite(std::size_t first = 0, Count count = {}) {
    return on_host(detail::Intent::overwrite, first, count);
  }

  /// `count` elements from `first` on, `stride` apart.
  [[nodiscard]] Slice<T> slice(std::size_t first, std::size_t count, std::size_t stride = 1) const {
    return {raw_.slice({first, count, stride})};
  }
  template <IndexSpan Indices>
  [[nodiscard]] Slice<T> select(const Indices& indices) const {
    return {raw_.slice(detail::Places::listed(detail::IndexList(indices)))};
  }

  /// As for bsp::Array. The values are those that the launches so far leave; the call does not
  /// wait for them. Cost: also their copy to the host, and a kernel if they are not contiguous.
  void put(int rank, std::size_t index, const Slice<T>& values) {
    raw_.put(rank, {index, values.size()}, values.raw);
  }
  void put_strided(int rank, std::size_t index, std::size_t stride, const Slice<T>& values) {
    raw_.put(rank, {index, values.size(), stride}, values.raw);
  }
  template <IndexSpan Indices>
  void put_indexed(int rank, const Indices& indices, const Slice<T>& values) {
    raw_.put(rank, detail::Places::listed(detail::IndexList(indices)), values.raw);
  }
  void accumulate(int rank, std::size_t index, const Slice<T>& values) {
    raw_.accumulate(rank, index, values.raw);
  }

  void get(int rank, std::size_t index, const Slice<T>& into) {
    raw_.get(rank, {index, into.size()}, into.raw);
  }
  void get_strided(int rank, std::size_t index, std::size_t stride, const Slice<T>& into) {
    raw_.get(rank, {index, into.size(), stride}, into.raw);
  }
  template <IndexSpan Indices>
  void get_indexed(int rank, const Indices& indices, const Slice<T>& into) {
    raw_.get(rank, detail::Places::listed(detail::IndexList(indices)), into.raw);
  }

  /// The same with values on the host.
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

  [[nodiscard]] const detail::DeviceArray& raw() const { return raw_; }

 private:
  explicit Array(detail::DeviceArray raw) : raw_(std::move(raw)) {}

  static detail::DeviceArray::Making making(std::size_t size, World* world, bool is_local,
                                            T* wrapped, Location location) {
    detail::Combiner accumulator;
    if constexpr (detail::Addable<T>) {
      static constexpr std::plus<> add;
      accumulator = detail::combiner_for<T>(add);
    }
    return {detail::element_type<T>(), size, world, is_local, wrapped, accumulator, location};
  }

  [[nodiscard]] std::span<T> on_host(detail::Intent intent, std::size_t first, Count count) const {
    const detail::MutableBytes bytes = raw_.on_host(intent, first, count);
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  detail::DeviceArray raw_;
};

/// The kernel reads `count` elements from `first` on; by default all. What the device lacks of
/// them is copied there.
template <class T>
[[nodiscard]] Access<const T> read(const Array<T>& array, std::size_t first = 0,
                                   std::optional<std::size_t> count = {}) {
  return {array.raw().access(detail::Intent::read, first, count)};
}

/// Likewise, and it may change them.
template <class T>
[[nodiscard]] Access<T> update(Array<T>& array, std::size_t first = 0,
                               std::optional<std::size_t> count = {}) {
  return {array.raw().access(detail::Intent::update, first, count)};
}

/// The kernel only writes them, so nothing is copied. What it leaves unwritten is undefined.
template <class T>
[[nodiscard]] Access<T> overwrite(Array<T>& array, std::size_t first = 0,
                                  std::optional<std::size_t> count = {}) {
  return {array.raw().access(detail::Intent::overwrite, first, count)};
}

}  // namespace bsp::gpu
