#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "runtime/requests/wire_format.hpp"

namespace bsp::detail {

/// Tracks, in runs of elements, whether an array's present values are on the host, the device or
/// both.
class Residence {
 public:
  enum class Side : std::uint8_t { both, host, device };

  Residence(std::size_t size, Side side) : size_(size), runs_{{0, side}} {}

  /// New elements have no side until they are `set`.
  void resize(std::size_t size);
  void set(Range range, Side side);
  /// Appends the parts of `range` that are on that side.
  void find(Range range, Side side, std::vector<Range>& parts) const;
  [[nodiscard]] std::vector<Range> parts(Range range, Side side) const {
    std::vector<Range> found;
    find(range, side, found);
    return found;
  }

 private:
  [[nodiscard]] Side side_of(std::size_t index) const {
    return std::prev(runs_.upper_bound(index))->second;
  }

  std::size_t size_;
  /// Maps each run's first element to its side. Adjacent runs have different sides.
  std::map<std::size_t, Side> runs_;
};

}  // namespace bsp::detail
