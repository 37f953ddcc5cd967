#pragma once

#include <bsp/gpu/gpu.hpp>

#include "md/cells.hpp"

namespace apps::md {

namespace gpu = bsp::gpu;

/// For each owned atom, all atoms within the cut-off and skin of it, on a device.
struct GpuNeighbourList {
  GpuNeighbourList(gpu::Device& device, const gpu::Particles<3>& atoms);

  /// Collective: moves the atoms to their owners, sorts them, makes their ghosts, and lists the
  /// pairs.
  void rebuild(gpu::Device& device, gpu::Particles<3>& atoms);

  /// So many atoms come first that have no ghost among their partners.
  std::size_t inner_count = 0;
  /// Of all owned atoms together, and of the inner ones.
  std::size_t pair_count = 0;
  std::size_t inner_pair_count = 0;
  gpu::Array<std::uint32_t> partner_counts;
  /// The k-th partners of all owned atoms, and then the next, so that a warp reads them together.
  gpu::Array<std::uint32_t> partners;

 private:
  void sort_owned(gpu::Device& device, gpu::Particles<3>& atoms);
  void list_pairs(gpu::Device& device, const gpu::Particles<3>& atoms);

  Cells cells_;
  std::size_t most_partners_;
  gpu::Array<std::size_t> keys_;
  gpu::Array<std::size_t> order_;
  gpu::Array<std::size_t> starts_;
};

}  // namespace apps::md
