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
  explicit FieldView(const bsp::FieldView<T, D>& points) : points_(points) {}

  template <std::integral... Coordinates>
    requires(sizeof...(Coordinates) == D)
  BSP_KERNEL T& operator()(Coordinates... coordinates) const {
    return (*this)(Point<D>{static_cast<Index>(coordinates)...});
  }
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

  /// `Grid::ghosted`, and the address of its first point. The points are in row-major order.
  [[nodiscard]] BSP_KERNEL const Box<D>& box() const { return points_.box(); }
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
  detail::DeviceAccess raw;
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
/// An exchange sends what the launches before its start leave, and those after its wait see the new
/// ghosts, which are undefined in between. A rank without a GPU may pass a bsp::Field in its place.
/// Making, moving and swapping one do not communicate; it cannot be copied.
template <class T, std::size_t D>
class Field {
 public:
  using Element = T;
  static constexpr std::size_t dimensions = D;

  /// All bytes start as zero, in the ghosts too. Throws Error if it exceeds the device's memory.
  Field(Device& device, const Grid<D>& grid,
        std::source_location location = std::source_location::current())
      : handle_(device, grid.erased().layout(), detail::element_type<T>(), location),
        box_(grid.ghosted()) {}
  Field(Field&&) noexcept = default;
  Field& operator=(Field&&) noexcept = default;
  ~Field() = default;

  /// All points, with the ghosts, on the host. They wait and copy as those of a gpu::Array do, and
  /// the view is valid until the next launch, exchange or sync.
  [[nodiscard]] bsp::FieldView<const T, D> host_read() const {
    return {reinterpret_cast<T*>(handle_.on_host(detail::AccessMode::read).values), box_};
  }
  [[nodiscard]] bsp::FieldView<T, D> host_update() {
    return {reinterpret_cast<T*>(handle_.on_host(detail::AccessMode::update).values), box_};
  }

  /// These are for internal use.
  [[nodiscard]] detail::FieldData erased() const { return handle_.erased(); }
  [[nodiscard]] detail::FieldData erased_on_host(bool is_written) const {
    return handle_.on_host(is_written ? detail::AccessMode::update : detail::AccessMode::read);
  }
  template <class Viewed>
  [[nodiscard]] FieldAccess<Viewed, D> access(detail::AccessMode intent) const {
    return {handle_.elements().access(intent), box_};
  }
  template <class Op>
  Pending<void> start_reduce_on(const Grid<D>& grid, const Op& op, const Site& site) {
    return Pending<void>(
        handle_.start_reduce(grid.erased().exchange(), detail::ghost_combiner<T>(op), site));
  }

 private:
  detail::DeviceFieldHandle handle_;
  Box<D> box_;
};

/// Declares that a kernel reads a field, which it gets as a FieldView<const T, D>.
template <class T, std::size_t D>
[[nodiscard]] FieldAccess<const T, D> read(const Field<T, D>& field) {
  return field.template access<const T>(detail::AccessMode::read);
}

/// Declares that a kernel writes a field, and perhaps reads it. It gets a FieldView<T, D>.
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

/// As `bsp::redistribute`. Cost: also that of copying both fields through the host.
template <class T, std::size_t D>
void redistribute(World& world, const Field<T, D>& from, Field<T, D>& to,
                  Site site = std::source_location::current()) {
  detail::redistribute_field(world, from.erased_on_host(false), to.erased_on_host(true), site);
}

}  // namespace bsp::gpu
