#pragma once

#include <source_location>

#include <bsp/gpu/detail/device_elements.hpp>
#include <bsp/gpu/detail/ghost_combining.hpp>
#include <bsp/grid/grid.hpp>

namespace bsp::detail {

[[noreturn]] void throw_outside_box(std::span<const Index> point, std::span<const Index> first,
                                    std::span<const Index> end);

/// The part of a gpu::Field that does not depend on its type.
class DeviceFieldHandle final : public FieldOnDevice {
 public:
  DeviceFieldHandle(const gpu::Device& device, std::shared_ptr<const GridLayout> layout,
                    const ElementType& type, std::source_location location);

  [[nodiscard]] const DeviceElements& elements() const { return elements_; }
  [[nodiscard]] FieldData erased() const { return {nullptr, type_, layout_.get(), this}; }
  [[nodiscard]] FieldData on_host(AccessMode intent) const;

  [[nodiscard]] PendingHandle start_fill(const std::shared_ptr<GridExchange>& grid,
                                         std::span<const FieldData> fields,
                                         const Site& site) const override;
  [[nodiscard]] PendingHandle start_reduce(const std::shared_ptr<GridExchange>& grid,
                                           GhostCombiner combiner, const Site& site) const;

 private:
  [[nodiscard]] PendingHandle start(const std::shared_ptr<GridExchange>& grid,
                                    std::span<const FieldData> fields, GhostCombiner combiner,
                                    const Site& site) const;

  gpu::Device device_;
  std::shared_ptr<const GridLayout> layout_;
  const ElementType* type_;
  DeviceElements elements_;
};

}  // namespace bsp::detail

namespace bsp::gpu {

/// What a kernel's body receives for a gpu::Field: its points and ghosts, by global coordinates.
///
///     [] BSP_KERNEL(bsp::Index i, bsp::Index j, bsp::gpu::FieldView<double, 2> u) { u(i, j) = 0; }
///
/// On the emulated device a point outside them is a kernel fault. A real GPU does not check it.
template <class T, std::size_t D>
class FieldView {
 public:
  /// Wraps a view of device memory. A launch does this for each access.
  explicit FieldView(const bsp::FieldView<T, D>& points) : points_(points) {}

  /// The value at the global coordinates of an owned point or a ghost.
  template <std::integral... Coordinates>
    requires(sizeof...(Coordinates) == D)
  BSP_KERNEL T& operator()(Coordinates... coordinates) const {
    return (*this)(Point<D>{static_cast<Index>(coordinates)...});
  }
  /// The same, with the coordinates in one Point.
  BSP_KERNEL T& operator()(const Point<D>& point) const {
    detail::require_kernel_type<T>();
#ifndef __CUDA_ARCH__
    for (std::size_t axis = 0; axis < D; ++axis) {
      const Index first = box().first[axis];
      if (static_cast<std::size_t>(point[axis] - first) >=
          static_cast<std::size_t>(box().end[axis] - first))
        throw_outside(point, box());
    }
    if (detail::active_touch_log != nullptr) detail::log_touch(&points_(point));
#endif
    return points_(point);
  }

  /// The points that the view covers, which are those of `Grid::ghosted`.
  [[nodiscard]] BSP_KERNEL const Box<D>& box() const { return points_.box(); }
  /// The device address of the first point of `box()`. The points are in row-major order.
  [[nodiscard]] BSP_KERNEL T* data() const { return points_.data(); }

 private:
  /// By value, so that neither need be in memory on the usual path.
  [[noreturn, gnu::noinline, gnu::cold]] static void throw_outside(Point<D> point, Box<D> box) {
    detail::throw_outside_box(point, box.first, box.end);
  }

  bsp::FieldView<T, D> points_;
};

/// A gpu::Field and how a kernel uses it: the result of `read`, `update` or `overwrite`.
template <class T, std::size_t D>
struct FieldAccess {
  /// For internal use.
  detail::DeviceAccess raw;
  /// The points that the kernel may touch, which are those of `Grid::ghosted`.
  Box<D> box;

  /// For internal use.
  [[nodiscard]] FieldView<T, D> view(std::byte* data) const {
    return FieldView<T, D>({reinterpret_cast<T*>(data), box});
  }
};

/// A Field whose values live on a device. Its Grid exchanges its ghosts from there.
///
///     bsp::gpu::Field<double, 2> u(device, grid), v(device, grid);
///     bsp::Pending<void> ghosts = grid.start_fill_ghosts(u);
///     device.launch({.name = "interior"}, grid.interior(), read(u), update(v), smooth);
///     ghosts.wait();
///     device.launch({.name = "boundary"}, grid.boundary(), read(u), update(v), smooth);
///
/// Making, moving and swapping one do not communicate; it cannot be copied. The messages are those
/// of a bsp::Field, so a rank without a GPU may pass one of those in its place.
///
/// An exchange sends what the launches before its start leave, and those after its wait see the new
/// ghosts. In between the ghosts are undefined, and on the emulated device NaN or -1.
///
/// - Neither the start nor `wait` waits for the kernels in between, so the copies and the messages
///   overlap with those. Start all exchanges before you launch them, since a `wait` also sends the
///   messages of later exchanges.
/// - The start returns before the messages have left. They do so at `wait`, or sooner at a `test`,
///   a sync, the `wait` of any other exchange, or a wait for the device. So call `test` before long
///   work on the host, and `wait` before MPI calls of your own that a neighbour answers only after
///   its `wait`.
/// - With a ledger, `wait` also waits for the device, so that the kernels stand in the exchange's
///   line.
///
/// Cost: that of `Grid::fill_ghosts`, and work on the device. The start queues one kernel that
/// packs all messages, for up to 16 fields, and one copy to the host on a second stream. `wait`
/// waits for that copy, trades the messages, and queues one copy back and one kernel that unpacks.
/// With `Options::cuda_aware_mpi`, MPI is given the device's buffers instead, and there are no
/// copies. Ghosts that a rank has of itself never leave the device.
template <class T, std::size_t D>
class Field {
 public:
  /// The type of the value at each point.
  using Element = T;
  /// The number of axes, for generic code.
  static constexpr std::size_t dimensions = D;

  /// All bytes start as zero, in the ghosts too. Throws Error if it exceeds the device's memory.
  Field(Device& device, const Grid<D>& grid,
        std::source_location location = std::source_location::current())
      : handle_(device, grid.erased().layout(), detail::element_type<T>(), location),
        box_(grid.ghosted()) {}
  /// Takes over the values, without copying them.
  Field(Field&&) noexcept = default;
  /// Gives up this Field's values and takes over the other's, so `std::swap` copies nothing.
  Field& operator=(Field&&) noexcept = default;
  ~Field() = default;

  /// Returns all points, with the ghosts, for reading on the host. It waits and copies as
  /// `Elements::host_read` does, and the view is valid until the next launch, exchange or sync.
  [[nodiscard]] bsp::FieldView<const T, D> host_read() const {
    return {reinterpret_cast<T*>(handle_.on_host(detail::AccessMode::read).values), box_};
  }
  /// As `host_read`, but the points may be changed, so the device's copy becomes out of date.
  [[nodiscard]] bsp::FieldView<T, D> host_update() {
    return {reinterpret_cast<T*>(handle_.on_host(detail::AccessMode::update).values), box_};
  }

  /// For internal use.
  [[nodiscard]] detail::FieldData erased() const { return handle_.erased(); }
  /// For internal use.
  [[nodiscard]] detail::FieldData erased_on_host(bool is_written) const {
    return handle_.on_host(is_written ? detail::AccessMode::update : detail::AccessMode::read);
  }
  /// For internal use.
  template <class Viewed>
  [[nodiscard]] FieldAccess<Viewed, D> access(detail::AccessMode intent) const {
    return {handle_.elements().access(intent), box_};
  }
  /// For internal use.
  template <class Op>
  Pending<void> start_reduce_on(const Grid<D>& grid, const Op& op, const Site& site) {
    return Pending<void>(
        handle_.start_reduce(grid.erased().exchange(), detail::ghost_combiner<T>(op), site));
  }

 private:
  detail::DeviceFieldHandle handle_;
  Box<D> box_;
};

/// Declares that a kernel reads a field, which it gets as a `FieldView<const T, D>`.
template <class T, std::size_t D>
[[nodiscard]] FieldAccess<const T, D> read(const Field<T, D>& field) {
  return field.template access<const T>(detail::AccessMode::read);
}

/// Declares that a kernel writes a field, and perhaps reads it. It gets a `FieldView<T, D>`.
template <class T, std::size_t D>
[[nodiscard]] FieldAccess<T, D> update(Field<T, D>& field) {
  return field.template access<T>(detail::AccessMode::update);
}

/// Declares that a kernel only writes a field. All points that it does not write are then
/// undefined, the ghosts too; with `update` they stay, at no cost if the field is on the device.
template <class T, std::size_t D>
[[nodiscard]] FieldAccess<T, D> overwrite(Field<T, D>& field) {
  return field.template access<T>(detail::AccessMode::overwrite);
}

/// Copies a field to a grid that is cut in another way, as `bsp::redistribute` does.
///
/// Cost: that of `bsp::redistribute`, and of copying both fields through the host.
template <class T, std::size_t D>
void redistribute(World& world, const Field<T, D>& from, Field<T, D>& to,
                  Site site = std::source_location::current()) {
  detail::redistribute_field(world, from.erased_on_host(false), to.erased_on_host(true), site);
}

}  // namespace bsp::gpu
