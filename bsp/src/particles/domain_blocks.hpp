#pragma once

#include <array>
#include <string>
#include <vector>

#include <bsp/particles/particles.hpp>

#include "distribution/block_split.hpp"

namespace bsp::detail {

/// One axis of a Domain, cut into blocks.
struct DomainAxis {
  double low = 0;
  double high = 1;
  bool is_periodic = false;
  int blocks = 1;
  /// The block of this rank.
  int own = 0;
  /// The blocks share this many equal cells, as those of a Grid share its points.
  std::int64_t cells = 1;

  [[nodiscard]] double length() const { return high - low; }
  /// Where a block from 0 to `blocks` starts. All ranks get the same bits.
  [[nodiscard]] double edge(int block) const {
    const std::int64_t first = first_of_block(cells, blocks, block);
    return block == blocks
               ? high
               : low + (length() * static_cast<double>(first) / static_cast<double>(cells));
  }
  /// Brings a finite `x` into a periodic axis.
  [[nodiscard]] double wrapped(double x) const;
  /// The block that has a wrapped `x`, or the nearest.
  [[nodiscard]] int block_of(double x) const;
};

/// The geometry of Particles, as one rank sees it. It does not communicate.
class DomainBlocks {
 public:
  /// Throws UsageError for an invalid domain.
  DomainBlocks(World& world, const DomainAxes& domain, const Site& site);

  [[nodiscard]] std::span<const DomainAxis> axes() const { return axes_; }
  [[nodiscard]] double ghost_width() const { return ghost_width_; }
  /// How many blocks away along `axis` a rank may need ghosts from.
  [[nodiscard]] int reach(const DomainAxis& axis) const;

  /// Whether a position is this rank's as it stands, without wrapping. False unless it is finite.
  [[nodiscard]] bool is_own(const double* position) const {
    bool is_inside = true;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis)
      is_inside &= position[axis] >= own_low_[axis] && position[axis] < own_high_[axis];
    return is_inside;
  }
  [[nodiscard]] const std::array<double, 3>& own_low() const { return own_low_; }
  [[nodiscard]] const std::array<double, 3>& own_high() const { return own_high_; }
  /// `position` must be finite.
  [[nodiscard]] int owner(const double* position) const;
  [[nodiscard]] std::string description() const;

 private:
  std::vector<DomainAxis> axes_;
  double ghost_width_;
  /// This rank's block, which reaches on for ever where it ends a bounded axis.
  std::array<double, 3> own_low_{};
  std::array<double, 3> own_high_{};
};

}  // namespace bsp::detail
