#pragma once

#include <array>

#include <bsp/gpu/detail/dispatch.hpp>
#include <bsp/grid/box.hpp>

// Adapt a kernel's body that takes global coordinates to a launch whose items count from 0.
namespace bsp::detail {

/// The items of a launch on `box`. The last axis is x, since it is contiguous.
template <std::size_t D>
[[nodiscard]] gpu::Shape items_of(const Box<D>& box) {
  const auto extent = [&](std::size_t from_last) {
    return from_last < D ? static_cast<std::size_t>(box.extent(D - 1 - from_last)) : 1;
  };
  return {extent(0), extent(1), extent(2)};
}

template <std::size_t D, class Body, class... Views>
BSP_KERNEL auto call_at_point(const Body& body, const Point<D>& first, gpu::Shape at,
                              Views... views) {
  const Index last = first[D - 1] + static_cast<Index>(at.x);
  if constexpr (D == 1) {
    return body(last, views...);
  } else if constexpr (D == 2) {
    return body(first[0] + static_cast<Index>(at.y), last, views...);
  } else {
    return body(first[0] + static_cast<Index>(at.z), first[1] + static_cast<Index>(at.y), last,
                views...);
  }
}

template <std::size_t D, class Body>
struct BodyOnBox {
  Point<D> first;
  Body body;

  template <class... Views>
    requires(D == 1)
  BSP_KERNEL auto operator()(std::size_t x, Views... views) const {
    return call_at_point<D>(body, first, {x, 0, 0}, views...);
  }
  template <class... Views>
    requires(D == 2)
  BSP_KERNEL auto operator()(std::size_t x, std::size_t y, Views... views) const {
    return call_at_point<D>(body, first, {x, y, 0}, views...);
  }
  template <class... Views>
    requires(D == 3)
  BSP_KERNEL auto operator()(std::size_t x, std::size_t y, std::size_t z, Views... views) const {
    return call_at_point<D>(body, first, {x, y, z}, views...);
  }
};

/// The points of several boxes, numbered one box after the other.
template <std::size_t D>
struct BoxList {
  /// Enough for the faces of a block.
  static constexpr std::size_t most_boxes = 6;

  struct Entry {
    Point<D> first;
    gpu::Shape items;
    std::size_t first_item;
    std::size_t end_item;
  };
  std::array<Entry, most_boxes> entries{};
};

template <std::size_t D, class Body>
struct BodyOnBoxes {
  BoxList<D> boxes;
  Body body;

  template <class... Views>
  BSP_KERNEL void operator()(std::size_t item, Views... views) const {
    // With constant indices, the list stays among the kernel's parameters and is not copied.
    auto entry = boxes.entries[0];
    for (std::size_t i = 1; i < BoxList<D>::most_boxes; ++i) {
      if (item >= entry.end_item) entry = boxes.entries[i];
    }
    call_at_point<D>(body, entry.first, item_at<D>(item - entry.first_item, entry.items), views...);
  }
};

}  // namespace bsp::detail
