#pragma once

#include <concepts>
#include <type_traits>

#include <bsp/grid/box.hpp>

namespace bsp {

/// A non-owning view of the values on a Box, addressed by global coordinates. The last axis is
/// contiguous.
///
///     const bsp::FieldView<double, 3> all = u.view();      // with the ghosts
///     const bsp::FieldView<double, 2> plane = u.owned()[i];  // for bsp::as_matrix
///     plane(j, k) = all(i - 1, j, k);
///
/// It is trivially copyable, and a GPU kernel may make and use one. Nothing here checks bounds.
template <class T, std::size_t D>
class FieldView {
 public:
  /// `values` holds all points of `box`, in row-major order.
  constexpr FieldView(T* values, const Box<D>& box) : values_(values), box_(box) {
    Index stride = 1;
    for (std::size_t axis = D; axis-- > 0; stride *= box.extent(axis)) strides_[axis] = stride;
  }
  /// `values` is the first point, and the last of `strides` is 1.
  constexpr FieldView(T* values, const Box<D>& box, const Point<D>& strides)
      : values_(values), box_(box), strides_(strides) {}

  /// Converts a writable view to a read-only one.
  template <class Writable>
    requires std::is_same_v<T, const Writable>
  constexpr FieldView(const FieldView<Writable, D>& other)
      : FieldView(other.data(), other.box(), other.strides()) {}

  /// The value at the global coordinates, which must lie in `box()`.
  template <std::integral... Coordinates>
    requires(sizeof...(Coordinates) == D)
  constexpr T& operator()(Coordinates... coordinates) const {
    return (*this)(Point<D>{static_cast<Index>(coordinates)...});
  }
  /// The same, with the coordinates in one Point.
  constexpr T& operator()(const Point<D>& point) const {
    Index offset = point[D - 1] - box_.first[D - 1];
    if constexpr (D > 1) offset += (point[0] - box_.first[0]) * strides_[0];
    if constexpr (D > 2) offset += (point[1] - box_.first[1]) * strides_[1];
    return values_[offset];
  }

  /// The plane or row whose first coordinate is `i`.
  constexpr auto operator[](Index i) const
    requires(D > 1)
  {
    Box<D - 1> box;
    Point<D - 1> strides{};
    for (std::size_t axis = 1; axis < D; ++axis) {
      box.first[axis - 1] = box_.first[axis];
      box.end[axis - 1] = box_.end[axis];
      strides[axis - 1] = strides_[axis];
    }
    return FieldView<T, D - 1>(values_ + ((i - box_.first[0]) * strides_[0]), box, strides);
  }

  /// The view of those points that are also in `box`.
  [[nodiscard]] constexpr FieldView part(const Box<D>& box) const {
    const Box<D> common = box_.intersection(box);
    return {common.empty() ? values_ : &(*this)(common.first), common, strides_};
  }

  /// The address of the first point.
  [[nodiscard]] constexpr T* data() const { return values_; }
  /// The points that the view covers, in global coordinates.
  [[nodiscard]] constexpr const Box<D>& box() const { return box_; }
  /// The distance between neighbouring points along each axis, in elements.
  [[nodiscard]] constexpr const Point<D>& strides() const { return strides_; }

 private:
  T* values_;
  Box<D> box_;
  Point<D> strides_{};
};

}  // namespace bsp
