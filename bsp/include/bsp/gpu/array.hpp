#pragma once

#include <functional>
#include <span>

#include <bsp/gpu/detail/device_array.hpp>
#include <bsp/gpu/elements.hpp>
#include <bsp/runtime/detail/array_handle.hpp>

namespace bsp::gpu {

/// An array with a copy on the device and one on the host. Each access declares its intent, and bsp
/// transfers only the elements that are out of date on that side.
///
///     bsp::gpu::Array<double> u(device, 100);
///     std::ranges::fill(u.host_overwrite(), 1.0);
///     u.put(world.next_rank(), 0, u.slice(98, 1));  // rank, index there, local elements
///     world.sync();
///     const double ghost = u.host_read()[0];
///
/// To other ranks it is a bsp::Array without `accumulate_with`, with the same rules for
/// construction order, timing and bounds; a rank without a GPU may construct a bsp::Array in its
/// place. Kernels reach it through `read`, `update` and `overwrite`. A local range that is out of
/// bounds throws UsageError at once. It can be moved but not copied. For a Halo, pack `Halo::lent`
/// in a kernel and call `Halo::exchange_packed`.
///
/// Only the elements of a put or a get cross the link to the host, through pinned buffers that are
/// reused. MPI is never given device memory here, so it need not be CUDA-aware.
///
/// Cost: the bytes of the values towards h. Values on the device are also copied to or from the
/// host, and a kernel packs or unpacks those that are not contiguous. Puts with no launch between
/// them share one kernel and one copy.
template <class T>
class Array : public Elements<T> {
  using Location = std::source_location;

 public:
  /// Makes `size` elements, with all bytes zero, as a container of the Device's World. Device
  /// memory is allocated when a kernel first needs it. Throws Error if the array alone exceeds that
  /// memory.
  Array(Device& device, std::size_t size, Location location = Location::current())
      : Array(detail::DeviceArray(device, making(size, nullptr, false, nullptr, location))) {}

  /// Makes the array a container of `world`, such as a group, instead of the Device's World. Throws
  /// UsageError if the two belong to different Contexts.
  Array(Device& device, World& world, std::size_t size, Location location = Location::current())
      : Array(detail::DeviceArray(device, making(size, &world, false, nullptr, location))) {}

  /// Uses the caller's device memory, which must outlive the Array. That memory is up to date after
  /// every sync and `Device::wait`, and the caller may change it then. To order the caller's own
  /// kernels with the Device's without waiting, see `DeviceOptions::stream`.
  Array(Device& device, T* device_pointer, std::size_t size,
        Location location = Location::current())
      : Array(detail::DeviceArray(device, making(size, nullptr, false, device_pointer, location))) {
  }
  /// Uses the caller's device memory in the same way, given as a span.
  Array(Device& device, std::span<T> device_memory, Location location = Location::current())
      : Array(device, device_memory.data(), device_memory.size(), location) {}

  /// Makes an array for this rank alone, which the other ranks need not construct. Its remote calls
  /// throw UsageError, but its slices may be used in those of another array.
  [[nodiscard]] static Array local(Device& device, std::size_t size,
                                   Location location = Location::current()) {
    return Array(detail::DeviceArray(device, making(size, nullptr, true, nullptr, location)));
  }

  /// Changes this rank's size at once, without communication. It keeps the elements that fit, on
  /// whichever side they are, and new ones have all bytes zero. Like a `std::vector`, the array
  /// keeps its memory when it shrinks. Throws UsageError while a get into it is pending, and if it
  /// would outgrow memory that it wraps.
  ///
  /// Cost: to grow beyond its room, it waits for the device and moves, with an eighth to spare.
  /// Like an allocation, that is not in the ledger.
  void resize(std::size_t size) { remote_.resize(size); }

  /// Writes a slice of any array on this Device into `rank`'s array from `index` on, at the next
  /// sync. The values sent are those that the launches issued so far leave; the call does not wait
  /// for them. Throws UsageError if there is no such rank, or the slice is on another Device.
  void put(int rank, std::size_t index, const Slice<T>& values) {
    remote_.put(rank, {index, values.size()}, values.raw);
  }
  /// Puts a slice to the elements `index`, `index + stride` and so on. Throws UsageError if
  /// `stride` is 0.
  void put_strided(int rank, std::size_t index, std::size_t stride, const Slice<T>& values) {
    remote_.put(rank, {index, values.size(), stride}, values.raw);
  }
  /// Puts element i of a slice to element `indices[i]`. Throws UsageError if the lengths differ.
  template <IndexSpan Indices>
  void put_indexed(int rank, const Indices& indices, const Slice<T>& values) {
    remote_.put(rank, detail::Selection::listed(detail::IndexList(indices)), values.raw);
  }
  /// Adds a slice to the elements from `index` on, with the timing and failures of its `put`.
  void accumulate(int rank, std::size_t index, const Slice<T>& values) {
    remote_.accumulate(rank, index, values.raw);
  }

  /// Reads `rank`'s elements from `index` on into a slice of any array on this Device. It reads
  /// what `rank` holds on entering the next sync, and accesses after that sync see the result,
  /// which is copied to the device if a kernel needs it. It throws as `put` does.
  void get(int rank, std::size_t index, const Slice<T>& into) {
    remote_.get(rank, {index, into.size()}, into.raw);
  }
  /// Gets the elements `index`, `index + stride` and so on into a slice. Throws UsageError if
  /// `stride` is 0.
  void get_strided(int rank, std::size_t index, std::size_t stride, const Slice<T>& into) {
    remote_.get(rank, {index, into.size(), stride}, into.raw);
  }
  /// Gets element `indices[i]` into element i of a slice. Throws UsageError if the lengths differ.
  template <IndexSpan Indices>
  void get_indexed(int rank, const Indices& indices, const Slice<T>& into) {
    remote_.get(rank, detail::Selection::listed(detail::IndexList(indices)), into.raw);
  }

  /// Puts one value from host memory, with the timing and cost of `bsp::Array::put`. To keep
  /// requests in order, this and the other calls with host memory first wait for the device if a
  /// put from a slice is still queued on this array.
  void put(int rank, std::size_t index, const T& value) { put(rank, index, {&value, 1}); }
  /// Puts values from host memory, which are copied at the call.
  void put(int rank, std::size_t index, std::span<const T> values) {
    remote_.handle(rank, "put").put(rank, index, std::as_bytes(values));
  }
  /// Adds one value from host memory, which is copied at the call.
  void accumulate(int rank, std::size_t index, const T& value) {
    accumulate(rank, index, {&value, 1});
  }
  /// Adds values from host memory, which are copied at the call.
  void accumulate(int rank, std::size_t index, std::span<const T> values) {
    remote_.handle(rank, "accumulate").accumulate(rank, index, std::as_bytes(values));
  }
  /// Reads one element to the host. The Future must live until the next sync, and has the value
  /// afterwards.
  Future<T> get(int rank, std::size_t index) {
    return remote_.handle(rank, "get").template get_future<T>(rank, index);
  }
  /// Reads one element into host memory, which must stay valid until the next sync returns.
  void get(int rank, std::size_t index, T& into) { get(rank, index, std::span(&into, 1)); }
  /// Reads consecutive elements into host memory, which must stay valid until the next sync
  /// returns.
  void get(int rank, std::size_t index, std::span<T> into) {
    remote_.handle(rank, "get").get(rank, index, std::as_writable_bytes(into));
  }

 private:
  explicit Array(detail::DeviceArray remote)
      : Elements<T>(remote.elements()), remote_(std::move(remote)) {}

  static detail::DeviceArray::Parameters making(std::size_t size, World* world, bool is_local,
                                                T* wrapped, Location location) {
    detail::Combiner accumulator;
    if constexpr (detail::Addable<T>) {
      static constexpr std::plus<> add;
      accumulator = detail::combiner_for<T>(add);
    }
    return {{detail::element_type<T>(), size, location, wrapped}, world, is_local, accumulator};
  }

  detail::DeviceArray remote_;
};

}  // namespace bsp::gpu
