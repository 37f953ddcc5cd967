#pragma once

#include <memory>
#include <source_location>
#include <span>
#include <vector>

#include <bsp/grid/field_view.hpp>
#include <bsp/grid/layout.hpp>
#include <bsp/runtime/world.hpp>

namespace bsp {

template <std::size_t D>
class Grid;

/// One rank's values on a Grid, with their ghosts, addressed by global coordinates.
///
///     bsp::Grid<2> grid(world, {100, 80});
///     bsp::Field<double, 2> u(grid);
///     grid.owned().for_each([&](bsp::Index i, bsp::Index j) { u(i, j) = 0.5 * i + j; });
///
/// T is any Sendable type, such as `std::array<double, 5>`. A Field is a plain value: making,
/// copying and swapping one do not communicate, and it may outlive its Grid. It lives in host
/// memory; `gpu::Field` is the same on a device.
template <class T, std::size_t D>
class Field {
  static_assert(!std::is_same_v<T, bool>, "for a Field of flags, use std::uint8_t");

 public:
  /// The number of axes, for generic code.
  static constexpr std::size_t dimensions = D;

  /// Sets all points to `value`, the ghosts too.
  explicit Field(const Grid<D>& grid, const T& value = T{})
      : layout_(grid.erased().layout()),
        values_(grid.ghosted().size(), value),
        box_(grid.ghosted()),
        strides_(FieldView<T, D>(nullptr, box_).strides()) {}

  /// The value at a point that this rank owns, or at one of its ghosts. Bounds are not checked.
  template <class... Coordinates>
  T& operator()(const Coordinates&... coordinates) {
    return view()(coordinates...);
  }
  /// The same value, read-only and also unchecked.
  template <class... Coordinates>
  const T& operator()(const Coordinates&... coordinates) const {
    return view()(coordinates...);
  }
  /// The value at an owned point or a ghost. Throws UsageError for any other point.
  template <std::integral... Coordinates>
  T& at(Coordinates... coordinates) {
    return view()(checked({static_cast<Index>(coordinates)...}));
  }
  /// The same checked value, read-only.
  template <std::integral... Coordinates>
  [[nodiscard]] const T& at(Coordinates... coordinates) const {
    return view()(checked({static_cast<Index>(coordinates)...}));
  }
  /// The checked value, with the coordinates in one Point.
  T& at(const Point<D>& point) { return view()(checked(point)); }
  /// The checked value at a Point, read-only.
  [[nodiscard]] const T& at(const Point<D>& point) const { return view()(checked(point)); }

  /// A view of all points, with the ghosts. Views are valid while the values live; after a swap
  /// they are those of the other Field.
  [[nodiscard]] FieldView<T, D> view() { return {values_.data(), box_, strides_}; }
  /// The same view, read-only.
  [[nodiscard]] FieldView<const T, D> view() const { return {values_.data(), box_, strides_}; }
  /// A view of the points that this rank owns.
  [[nodiscard]] FieldView<T, D> owned() { return view().part(owned_box()); }
  /// The view of the owned points, read-only.
  [[nodiscard]] FieldView<const T, D> owned() const { return view().part(owned_box()); }
  /// The points of `Grid::ghosted`, in row-major order.
  [[nodiscard]] std::span<T> values() { return values_; }
  /// The same span, read-only.
  [[nodiscard]] std::span<const T> values() const { return values_; }

  /// For internal use.
  [[nodiscard]] detail::FieldData erased() const {
    return {reinterpret_cast<std::byte*>(const_cast<T*>(values_.data())),
            &detail::element_type<T>(), layout_.get()};
  }

 private:
  [[nodiscard]] Box<D> owned_box() const {
    return detail::last_axes<D>(layout_->owned(layout_->rank));
  }
  [[nodiscard]] Point<D> checked(const Point<D>& point) const {
    if (!box_.contains(point)) layout_->throw_outside_field(detail::as_three_axes(point, Index{0}));
    return point;
  }

  std::shared_ptr<const detail::GridLayout> layout_;
  std::vector<T> values_;
  Box<D> box_;
  Point<D> strides_;
};

namespace detail {

void redistribute_field(World& world, const FieldData& from, const FieldData& to, const Site& site);
/// Throws UsageError unless `field` lives, and is on a Grid of a World like this one.
void require_field_of(World& world, const FieldData& field, const Site& site);

}  // namespace detail

/// Copies a field to a grid of the same size that is cut in another way, as between the slabs,
/// pencils and blocks of an FFT. Collective; ends the superstep. It leaves the ghosts of `to` as
/// they are. It does not change the order of the axes, so give an FFT library the strides of
/// `to.owned()`. Throws UsageError if the sizes differ, or if either grid is of another World.
///
///     bsp::Grid<3> along_z(world, n, {.ghosts = 0, .ranks = {0, 0, 1}});
///     bsp::Grid<3> along_y(world, n, {.ghosts = 0, .ranks = {0, 1, 0}});
///     bsp::Field<std::complex<double>, 3> a(along_z), b(along_y);
///     bsp::redistribute(world, a, b);
///
/// Cost: one superstep, in which h counts the points that change rank. No indices are sent.
template <class T, std::size_t D>
void redistribute(World& world, const Field<T, D>& from, Field<T, D>& to,
                  Site site = std::source_location::current()) {
  detail::redistribute_field(world, from.erased(), to.erased(), site);
}

}  // namespace bsp
