#include "particles/ghost_selection.hpp"

#include <cmath>

namespace bsp::detail {
namespace {

/// A block that may lie beyond the ends of a periodic axis.
struct UnwrappedBlock {
  int block;
  /// How far it lies from that block of the box.
  double distance;
};

UnwrappedBlock block_at(const DomainAxis& axis, int offset) {
  const int unwrapped = axis.own + offset;
  const int block = ((unwrapped % axis.blocks) + axis.blocks) % axis.blocks;
  const int turns = (unwrapped - block) / axis.blocks;
  return {block, turns * axis.length()};
}

/// Calls `visit` with all offsets from -below to +above along each axis, but for (0, 0, 0).
template <class Visit>
void for_each_offset(const std::array<int, 3>& below, const std::array<int, 3>& above,
                     Visit visit) {
  for (int i = -below[0]; i <= above[0]; ++i) {
    for (int j = -below[1]; j <= above[1]; ++j) {
      for (int k = -below[2]; k <= above[2]; ++k) {
        if (i != 0 || j != 0 || k != 0) visit(std::array{i, j, k});
      }
    }
  }
}

}  // namespace

GhostSelection::GhostSelection(const DomainBlocks& domain) : dimensions_(domain.axes().size()) {
  std::array<int, 3> below{};
  std::array<int, 3> above{};
  std::size_t image_count = 1;
  for (std::size_t at = 0; at < dimensions_; ++at) {
    const DomainAxis& axis = domain.axes()[at];
    const int reach = axes_[at].reach = domain.reach(axis);
    below[at] = axis.is_periodic ? reach : std::min(reach, axis.own);
    above[at] = axis.is_periodic ? reach : std::min(reach, axis.blocks - 1 - axis.own);
    for (int offset = 1; offset <= below[at]; ++offset) {
      const auto [block, distance] = block_at(axis, -offset);
      axes_[at].below.push_back(axis.edge(block + 1) + distance + domain.ghost_width());
    }
    for (int offset = 1; offset <= above[at]; ++offset) {
      const auto [block, distance] = block_at(axis, offset);
      axes_[at].above.push_back(axis.edge(block) + distance - domain.ghost_width());
    }
    image_count *= (2 * reach) + 1;
  }
  images_.resize(image_count);
  for_each_offset(below, above, [&](const auto& offsets) { add_image(domain, offsets); });
}

std::size_t GhostSelection::image_index(const std::array<int, 3>& offsets) const {
  std::size_t index = 0;
  for (std::size_t at = 0; at < 3; ++at)
    index = (index * ((2 * axes_[at].reach) + 1)) + (offsets[at] + axes_[at].reach);
  return index;
}

void GhostSelection::add_image(const DomainBlocks& domain, const std::array<int, 3>& offsets) {
  const std::size_t index = image_index(offsets);
  int rank = 0;
  for (std::size_t at = 0; at < dimensions_; ++at) {
    const auto [block, distance] = block_at(domain.axes()[at], offsets[at]);
    rank = (rank * domain.axes()[at].blocks) + block;
    images_[index].shift[at] = -distance;
  }
  auto neighbour = std::ranges::lower_bound(neighbours_, rank, {}, &Neighbour::rank);
  if (neighbour == neighbours_.end() || neighbour->rank != rank)
    neighbour = neighbours_.insert(neighbour, {rank});
  neighbour->images.push_back(index);
}

void GhostSelection::select(const ParticleTable& table) {
  for (Image& image : images_) image.rows.clear();
  for (std::size_t row = 0, count = table.owned_count(); row < count; ++row) {
    const double* position = table.position(row);
    std::array<int, 3> below{};
    std::array<int, 3> above{};
    for (std::size_t at = 0; at < dimensions_; ++at) {
      for (const double highest : axes_[at].below) below[at] += position[at] <= highest ? 1 : 0;
      for (const double lowest : axes_[at].above) above[at] += position[at] >= lowest ? 1 : 0;
    }
    for_each_offset(below, above, [&](const auto& offsets) {
      images_[image_index(offsets)].rows.push_back(row);
    });
  }
  for (Neighbour& neighbour : neighbours_) {
    neighbour.lent.clear();
    for (const std::size_t index : neighbour.images) {
      const std::vector<std::size_t>& rows = images_[index].rows;
      neighbour.lent.insert(neighbour.lent.end(), rows.begin(), rows.end());
    }
    neighbour.lent_list = GatherList(neighbour.lent);
  }
}

}  // namespace bsp::detail
