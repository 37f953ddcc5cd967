#include "grid/strided_box.hpp"

namespace bsp::detail {

void StridedBox::copy_to(const StridedBox& to) const {
  if (box_.empty()) return;
  const Index planes = box_.extent(0);
  const Index rows = box_.extent(1);
  const std::size_t row_bytes = box_.extent(2) * element_bytes_;
  // Locals, since a store of bytes could change any member.
  const auto copy_rows = [planes, source = *this, target = to](Index count, auto length) {
    for (Index i = 0; i < planes; ++i) {
      const std::byte* from = source.values_ + (i * source.plane_stride_bytes_);
      std::byte* into = target.values_ + (i * target.plane_stride_bytes_);
#pragma GCC unroll 4
      for (Index j = 0; j < count; ++j) {
        std::memcpy(into + (j * target.row_stride_bytes_), from + (j * source.row_stride_bytes_),
                    length);
      }
    }
  };
  if (row_bytes == row_stride_bytes_ && row_bytes == to.row_stride_bytes_)
    return copy_rows(1, rows * row_bytes);
  // A face across the last axis has short rows. With a constant length, each is a few moves.
  const auto has_copied = [&]<std::size_t... Length>() {
    return ((row_bytes == Length &&
             (copy_rows(rows, std::integral_constant<std::size_t, Length>()), true)) ||
            ...);
  };
  if (!has_copied.operator()<8, 4, 16, 12, 24, 32, 40, 48>()) copy_rows(rows, row_bytes);
}

StridedBox StridedBox::leading_part(std::size_t first, std::size_t count) const {
  Box<3> box = box_;
  auto offset = static_cast<Index>(first);
  auto left = static_cast<Index>(count);
  // From the last axis up, the part spans whole axes for as long as it starts at their first point.
  bool spans_further = true;
  for (std::size_t axis = 3; axis-- > 0;) {
    const Index extent = box_.extent(axis);
    const Index at = offset % extent;
    const Index taken = spans_further ? std::min(left, extent - at) : 1;
    box.first[axis] += at;
    box.end[axis] = box.first[axis] + taken;
    spans_further = spans_further && taken == extent;
    offset /= extent;
    left /= extent;
  }
  return part(box);
}

void StridedBox::pack_range(std::size_t first, MutableBytes to) const {
  while (!to.empty()) {
    const StridedBox next = leading_part(first, to.size() / element_bytes_);
    next.pack(to.data());
    first += next.box_.size();
    to = to.subspan(next.size_bytes());
  }
}

void StridedBox::unpack_range(std::size_t first, Bytes from) const {
  while (!from.empty()) {
    const StridedBox next = leading_part(first, from.size() / element_bytes_);
    next.unpack(from.data());
    first += next.box_.size();
    from = from.subspan(next.size_bytes());
  }
}

}  // namespace bsp::detail
