#pragma once

#include "distribution/gather_list.hpp"
#include "particles/domain_blocks.hpp"
#include "particles/particle_table.hpp"

namespace bsp::detail {

/// Which of a rank's particles each neighbour needs as ghosts. It does not communicate.
///
/// An *image* is a block near this rank's, seen across any periodic borders. One neighbour may have
/// several, and so may the rank itself.
class GhostSelection {
 public:
  struct Image {
    /// What a position gains on its way there.
    std::array<double, 3> shift{};
    std::vector<std::size_t> rows{};
  };
  struct Neighbour {
    int rank;
    /// Indices for `image`.
    std::vector<std::size_t> images{};
    /// The rows of all those, in their order.
    std::vector<std::size_t> lent{};
    GatherList lent_list{};
  };

  /// The blocks along one axis, from `reach` below this rank's to `reach` above it.
  struct NearBlocks {
    int reach = 0;
    /// Element k is the highest position that the block k + 1 below needs, or the lowest that the
    /// block k + 1 above does. They stop at the end of a bounded axis.
    std::vector<double> below{};
    std::vector<double> above{};
  };

  explicit GhostSelection(const DomainBlocks& domain);

  /// Sorted by rank. They never change.
  [[nodiscard]] std::span<const Neighbour> neighbours() const { return neighbours_; }
  /// Those past the domain's dimensions are empty. Images are numbered by their offsets along
  /// these, in row-major order.
  [[nodiscard]] const std::array<NearBlocks, 3>& axes() const { return axes_; }
  [[nodiscard]] std::size_t image_count() const { return images_.size(); }
  [[nodiscard]] const Image& image(std::size_t index) const { return images_[index]; }

  /// Chooses anew among the owned particles, which must all lie in this rank's block.
  void select(const ParticleTable& table);

 private:
  [[nodiscard]] std::size_t image_index(const std::array<int, 3>& offsets) const;
  void add_image(const DomainBlocks& domain, const std::array<int, 3>& offsets);

  std::size_t dimensions_;
  std::array<NearBlocks, 3> axes_;
  std::vector<Image> images_;
  std::vector<Neighbour> neighbours_;
};

}  // namespace bsp::detail
