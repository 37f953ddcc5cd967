#pragma once

#include <bsp/core/bytes.hpp>
#include <bsp/grid/layout.hpp>

namespace bsp::detail {

/// A box of elements in memory, described by strides. Its last axis is contiguous. It does not own
/// them. Packed, they are in row-major order with no gaps.
class StridedBox {
 public:
  /// All of `box`, packed at `values`.
  StridedBox(std::byte* values, const Box<3>& box, std::size_t element_bytes)
      : values_(values),
        box_(box),
        element_bytes_(element_bytes),
        row_stride_bytes_(box.extent(2) * element_bytes),
        plane_stride_bytes_(box.extent(1) * row_stride_bytes_) {}
  /// All that a rank holds of a field.
  explicit StridedBox(const FieldData& field)
      : StridedBox(field.values, field.layout->ghosted(field.layout->rank),
                   field.type->size_bytes) {}

  [[nodiscard]] std::size_t size_bytes() const { return box_.size() * element_bytes_; }
  [[nodiscard]] std::byte* address_of(const Point<3>& point) const {
    return values_ + ((point[0] - box_.first[0]) * plane_stride_bytes_) +
           ((point[1] - box_.first[1]) * row_stride_bytes_) +
           ((point[2] - box_.first[2]) * element_bytes_);
  }
  /// `box` must lie inside this one, or be empty.
  [[nodiscard]] StridedBox part(const Box<3>& box) const {
    StridedBox inner = *this;
    inner.box_ = box;
    if (!box.empty()) inner.values_ = address_of(box.first);
    return inner;
  }

  /// `to` has the same extents, and does not overlap this box.
  void copy_to(const StridedBox& to) const;
  /// These return the address after the packed elements.
  std::byte* pack(std::byte* to) const {
    copy_to({to, box_, element_bytes_});
    return to + size_bytes();
  }
  const std::byte* unpack(const std::byte* from) const {
    StridedBox(const_cast<std::byte*>(from), box_, element_bytes_).copy_to(*this);
    return from + size_bytes();
  }
  /// The same for as many elements as fit the bytes, from number `first` in packed order on.
  void pack_range(std::size_t first, MutableBytes to) const;
  void unpack_range(std::size_t first, Bytes from) const;

 private:
  /// The largest box that starts with element number `first`, and holds at most the next `count`.
  [[nodiscard]] StridedBox leading_part(std::size_t first, std::size_t count) const;

  std::byte* values_;
  Box<3> box_;
  std::size_t element_bytes_;
  std::size_t row_stride_bytes_;
  std::size_t plane_stride_bytes_;
};

}  // namespace bsp::detail
