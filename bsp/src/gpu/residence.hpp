#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "runtime/records.hpp"

namespace bsp::detail {

/// Which side holds the present value of each element of an array, in runs.
class Residence {
 public:
  enum class Side : std::uint8_t { both, host, device };

  Residence(std::size_t size, Side side) : size_(size), runs_{{0, side}} {}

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
  /// By first element. Neighbours differ.
  std::map<std::size_t, Side> runs_;
};

}  // namespace bsp::detail
