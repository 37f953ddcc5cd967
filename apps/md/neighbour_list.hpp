#pragma once

#include "md/cell_list.hpp"

namespace apps::md {

/// For each owned atom, atoms within the cut-off and skin of it. Over all ranks, each such pair is
/// listed once.
class NeighbourList {
 public:
  explicit NeighbourList(const Atoms& atoms)
      : owned_cells_(atoms.low(), atoms.high()), ghost_cells_(owned_cells_) {}

  /// Collective: moves the atoms to their owners, sorts them by cell, makes their ghosts, and lists
  /// the pairs. Returns the number of distances that it has computed.
  std::size_t rebuild(bsp::World& world, Atoms& atoms);

  [[nodiscard]] std::span<const std::uint32_t> of(std::size_t atom) const {
    return {partners_.data() + starts_[atom], partners_.data() + starts_[atom + 1]};
  }
  [[nodiscard]] std::size_t pair_count() const { return starts_.back(); }

 private:
  /// Atoms that are consecutive in the order of cells.
  struct Run {
    std::uint32_t first;
    std::uint32_t end;
  };

  void sort_ghosts(const Atoms& atoms);
  /// Finds the runs around `cell`, and returns how many atoms they have.
  std::size_t find_runs(std::ptrdiff_t cell);
  [[nodiscard]] std::uint32_t* list_ghosts(const Vector& position, std::int64_t id,
                                           std::size_t owned_count, std::uint32_t* next) const;

  CellList owned_cells_;
  CellList ghost_cells_;
  /// Copies in the order of cells.
  std::vector<Vector> ghost_positions_;
  std::vector<std::int64_t> ghost_ids_;
  std::vector<Run> owned_runs_;
  std::vector<Run> ghost_runs_;

  std::vector<std::size_t> starts_{0};
  std::vector<std::uint32_t> partners_;
};

}  // namespace apps::md
