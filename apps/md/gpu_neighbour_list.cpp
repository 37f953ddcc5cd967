#include "md/gpu_neighbour_list.hpp"

#include <numbers>

#include <bsp/gpu/algorithms.hpp>

#include "common/application.hpp"

namespace apps::md {
namespace {

using Positions = gpu::View<const Vector>;

constexpr double list_range = cutoff + skin;
constexpr double mean_partners =
    4 * std::numbers::pi / 3 * list_range * squared_list_range * density;
/// The atoms in the cells around one.
constexpr double mean_candidates = 125.0 / 8 * list_range * squared_list_range * density;

/// Sorts by cell, and with `separates_border` puts the atoms that can have ghosts as partners last.
struct SortKey {
  Cells cells;
  std::size_t owned_count;
  bool separates_border;
  Vector low;
  Vector high;

  BSP_KERNEL void operator()(std::size_t atom, Positions positions, gpu::View<std::size_t> keys,
                             gpu::View<std::size_t> order) const {
    const Vector position = positions[atom];
    bool is_border = false;
    for (std::size_t axis = 0; axis < 3; ++axis)
      is_border |=
          position[axis] - low[axis] <= list_range || high[axis] - position[axis] <= list_range;
    keys[atom] = cells.cell_of(position, atom >= owned_count) +
                 (separates_border && is_border ? cells.cell_count() : 0);
    order[atom] = atom;
  }
};

struct PairCounts {
  std::size_t all = 0;
  std::size_t inner = 0;
  std::size_t most = 0;
};

struct AddPairCounts {
  BSP_KERNEL PairCounts operator()(const PairCounts& one, const PairCounts& other) const {
    return {one.all + other.all, one.inner + other.inner, std::max(one.most, other.most)};
  }
};

/// Counts all partners of an atom, and lists as many as there is room for.
struct ListPartners {
  Cells cells;
  std::size_t inner_count;

  BSP_KERNEL PairCounts operator()(std::size_t atom, Positions positions,
                                   gpu::View<const std::size_t> order,
                                   gpu::View<const std::size_t> starts,
                                   gpu::View<std::uint32_t> counts,
                                   gpu::View<std::uint32_t> partners) const {
    constexpr int reach = Cells::reach;
    const Vector position = positions[atom];
    const std::ptrdiff_t cell = cells.cell_of(position, false);
    std::size_t count = 0;
    for (int i = -reach; i <= reach; ++i) {
      for (int j = -reach; j <= reach; ++j) {
        const std::ptrdiff_t middle = cell + cells.row_offset(i, j);
        for (std::size_t at = starts[middle - reach]; at < starts[middle + reach + 1]; ++at) {
          const std::size_t other = order[at];
          if (other == atom || squared_distance(position, positions[other]) >= squared_list_range)
            continue;
          const std::size_t place = (count++ * counts.size()) + atom;
          if (place < partners.size()) partners[place] = static_cast<std::uint32_t>(other);
        }
      }
    }
    counts[atom] = static_cast<std::uint32_t>(count);
    return {count, atom < inner_count ? count : 0, count};
  }
};

/// Sorts the first `count` atoms into `order`.
void sort_atoms(gpu::Device& device, const gpu::Particles<3>& atoms, std::size_t count,
                const SortKey& key, gpu::Array<std::size_t>& keys, gpu::Array<std::size_t>& order,
                gpu::Array<std::size_t>& starts) {
  const auto key_count =
      static_cast<std::size_t>((key.separates_border ? 2 : 1) * key.cells.cell_count());
  keys.resize(count);
  order.resize(count);
  starts.resize(key_count + 1);
  device.launch({.name = "find cells", .bytes = 40 * static_cast<double>(count)}, count,
                gpu::read(atoms.positions()), gpu::overwrite(keys), gpu::overwrite(order), key);
  gpu::sort_by_key(device, gpu::update(keys), gpu::update(order), gpu::KeysBelow{key_count});
  gpu::find_starts(device, gpu::read(keys), gpu::overwrite(starts));
}

}  // namespace

GpuNeighbourList::GpuNeighbourList(gpu::Device& device, const gpu::Particles<3>& atoms)
    : partner_counts(gpu::Array<std::uint32_t>::local(device, 0)),
      partners(gpu::Array<std::uint32_t>::local(device, 0)),
      cells_(atoms.low(), atoms.high()),
      most_partners_(static_cast<std::size_t>(1.25 * mean_partners)),
      keys_(gpu::Array<std::size_t>::local(device, 0)),
      order_(gpu::Array<std::size_t>::local(device, 0)),
      starts_(gpu::Array<std::size_t>::local(device, 0)) {}

void GpuNeighbourList::sort_owned(gpu::Device& device, gpu::Particles<3>& atoms) {
  sort_atoms(device, atoms, atoms.size(), {cells_, atoms.size(), true, atoms.low(), atoms.high()},
             keys_, order_, starts_);
  inner_count = starts_.host_read(cells_.cell_count(), 1)[0];
  atoms.select(gpu::read(order_));
}

void GpuNeighbourList::list_pairs(gpu::Device& device, const gpu::Particles<3>& atoms) {
  const std::size_t all_count = atoms.size() + atoms.ghost_count();
  if (all_count > std::numeric_limits<std::uint32_t>::max())
    throw Refusal("a rank can have at most 2^32 atoms and ghosts; use more ranks");
  sort_atoms(device, atoms, all_count, {cells_, atoms.size(), false, {}, {}}, keys_, order_,
             starts_);
  partner_counts.resize(atoms.size());
  const auto owned = static_cast<double>(atoms.size());
  const gpu::Kernel kernel{
      .name = "list pairs",
      .flops = flops_per_distance * mean_candidates * owned,
      .bytes = (32 * static_cast<double>(all_count)) + (4 * mean_partners * owned)};
  for (;;) {
    partners.resize(most_partners_ * atoms.size());
    const PairCounts counts = device.reduce(
        kernel, atoms.size(), PairCounts{}, AddPairCounts{}, gpu::read(atoms.positions()),
        gpu::read(order_), gpu::read(starts_), gpu::overwrite(partner_counts),
        gpu::overwrite(partners), ListPartners{cells_, inner_count});
    pair_count = counts.all;
    inner_pair_count = counts.inner;
    if (counts.most <= most_partners_) return;
    most_partners_ = counts.most + (counts.most / 8);
  }
}

void GpuNeighbourList::rebuild(gpu::Device& device, gpu::Particles<3>& atoms) {
  atoms.migrate("migrate");
  sort_owned(device, atoms);
  atoms.build_ghosts("ghosts");
  list_pairs(device, atoms);
}

}  // namespace apps::md
