#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <bsp/core/bytes.hpp>

namespace bsp::detail {

/// A list of indices, in the form from which its elements are packed fastest: as runs of even
/// stride if those are long, as on the faces of a grid, and else with 32 bits an index where that
/// suffices.
class GatherList {
 public:
  GatherList() = default;
  explicit GatherList(std::span<const std::size_t> indices);

  /// Sets packed[i] = from[indices[i]]. Neither need be aligned.
  void gather(std::byte* packed, const std::byte* from, std::size_t element_bytes) const;

 private:
  struct StridedRun {
    std::size_t first;
    std::size_t count;
    /// Negative strides wrap around.
    std::size_t stride;
  };

  template <class Width>
  void gather_as(std::byte* packed, const std::byte* from, Width width) const;

  /// At most one of these is not empty.
  std::vector<StridedRun> runs_;
  std::vector<std::uint32_t> narrow_;
  std::vector<std::size_t> wide_;
};

}  // namespace bsp::detail
