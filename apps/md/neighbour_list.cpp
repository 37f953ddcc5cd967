#include "md/neighbour_list.hpp"

namespace apps::md {

void NeighbourList::sort_ghosts(const Atoms& atoms) {
  const std::span<const Vector> positions = atoms.positions().all().subspan(atoms.size());
  const std::span<const std::int64_t> ids = atoms.ids().all().subspan(atoms.size());
  ghost_cells_.sort(positions, true);
  ghost_positions_.clear();
  ghost_ids_.clear();
  for (const std::uint32_t ghost : ghost_cells_.order()) {
    ghost_positions_.push_back(positions[ghost]);
    ghost_ids_.push_back(ids[ghost]);
  }
}

std::size_t NeighbourList::find_runs(std::ptrdiff_t cell) {
  constexpr int reach = CellList::reach;
  std::size_t count = 0;
  const auto add = [&](std::vector<Run>& runs, const CellList& cells, std::ptrdiff_t first,
                       std::ptrdiff_t last) {
    const Run run{cells.start(first), cells.start(last + 1)};
    count += run.end - run.first;
    if (run.end > run.first) runs.push_back(run);
  };
  owned_runs_.clear();
  ghost_runs_.clear();
  // A pair of owned atoms is listed with the one that comes first, so half of the cells suffice.
  add(owned_runs_, owned_cells_, cell, cell + reach);
  for (int i = -reach; i <= reach; ++i) {
    for (int j = -reach; j <= reach; ++j) {
      const std::ptrdiff_t middle = cell + owned_cells_.row_offset(i, j);
      if (middle > cell) add(owned_runs_, owned_cells_, middle - reach, middle + reach);
      add(ghost_runs_, ghost_cells_, middle - reach, middle + reach);
    }
  }
  return count;
}

std::uint32_t* NeighbourList::list_ghosts(const Vector& position, std::int64_t id,
                                          std::size_t owned_count, std::uint32_t* next) const {
  std::uint32_t* const first = next;
  for (const Run run : ghost_runs_) {
    for (std::uint32_t ghost = run.first; ghost < run.end; ++ghost) {
      *next = ghost;
      next += squared_distance(position, ghost_positions_[ghost]) < squared_list_range ? 1 : 0;
    }
  }
  // Both owners see such a pair, and their cells may disagree, so the ids decide who lists it. The
  // parity shares the pairs out evenly. In a small box an atom meets its own images.
  std::uint32_t* kept = first;
  for (const std::uint32_t ghost : std::span(first, next)) {
    const std::int64_t other = ghost_ids_[ghost];
    const bool is_listed_here =
        id == other ? position < ghost_positions_[ghost] : (id < other) == ((id + other) % 2 == 0);
    *kept = static_cast<std::uint32_t>(owned_count) + ghost_cells_.order()[ghost];
    kept += is_listed_here ? 1 : 0;
  }
  return kept;
}

std::size_t NeighbourList::rebuild(bsp::World& world, Atoms& atoms) {
  atoms.migrate("migrate");
  owned_cells_.sort(atoms.positions().owned(), false);
  atoms.select(owned_cells_.order());
  atoms.build_ghosts("ghosts");
  const bsp::Region region = world.region("neighbours");
  sort_ghosts(atoms);

  const std::span<const Vector> positions = atoms.positions().owned();
  starts_.resize(positions.size() + 1);
  std::size_t distance_count = 0;
  for (std::ptrdiff_t cell = 0; cell < owned_cells_.cell_count(); ++cell) {
    const Run own{owned_cells_.start(cell), owned_cells_.start(cell + 1)};
    if (own.first == own.end) continue;
    const std::size_t candidates = find_runs(cell);
    for (std::uint32_t atom = own.first; atom < own.end; ++atom) {
      // Every candidate is written and only the near ones are kept, which needs no branch.
      if (const std::size_t most = starts_[atom] + candidates; partners_.size() < most)
        partners_.resize(most + (most / 8));
      std::uint32_t* next = &partners_[starts_[atom]];
      const Vector position = positions[atom];
      owned_runs_[0].first = atom + 1;
      for (const Run run : owned_runs_) {
        for (std::uint32_t other = run.first; other < run.end; ++other) {
          *next = other;
          next += squared_distance(position, positions[other]) < squared_list_range ? 1 : 0;
        }
      }
      if (!ghost_runs_.empty())
        next = list_ghosts(position, atoms.ids()[atom], positions.size(), next);
      starts_[atom + 1] = next - partners_.data();
      distance_count += candidates;
    }
  }
  return distance_count;
}

}  // namespace apps::md
