#include <algorithm>

#include <mpi.h>

#include "bench/cases.hpp"
#include "heat/stencil.hpp"
#include "heat/stepper.hpp"

namespace apps::bench {
namespace {

/// The time step of bsp-heat in plain MPI, with the same kernels and overlap. Rows travel from and
/// to where they lie, and columns are packed by hand.
class MpiStepper {
 public:
  explicit MpiStepper(const heat::Tile& tile)
      : tile_(tile),
        now_(tile.size()),
        next_(tile.size()),
        columns_(2 * tile.edges().size() * tile.rows()),
        requests_(2 * tile.edges().size()) {
    tile.fill_with_wave(now_);
  }

  void step(int rank) {
    const std::size_t edge_count = tile_.edges().size();
    for (std::size_t i = 0; i < edge_count; ++i) {
      const heat::Tile::Edge& edge = tile_.edges()[i];
      const auto count = static_cast<int>(edge.count);
      const bool is_row = edge.stride == 1;
      check_mpi(MPI_Irecv(is_row ? &now_[ghosts_of(edge, rank)] : column(edge_count + i), count,
                          MPI_DOUBLE, edge.rank, 0, MPI_COMM_WORLD, &requests_[edge_count + i]));
      for (std::size_t k = 0; !is_row && k < edge.count; ++k)
        column(i)[k] = now_[edge.first + (k * edge.stride)];
      check_mpi(MPI_Isend(is_row ? &now_[edge.first] : column(i), count, MPI_DOUBLE, edge.rank, 0,
                          MPI_COMM_WORLD, &requests_[i]));
    }
    const auto request_count = static_cast<int>(requests_.size());
    int is_done = 0;
    heat::diffuse_interior(tile_, now_, next_, [&] {
      if (is_done == 0)
        check_mpi(MPI_Testall(request_count, requests_.data(), &is_done, MPI_STATUSES_IGNORE));
    });
    check_mpi(MPI_Waitall(request_count, requests_.data(), MPI_STATUSES_IGNORE));
    for (std::size_t i = 0; i < edge_count; ++i) {
      const heat::Tile::Edge& edge = tile_.edges()[i];
      const std::size_t first = ghosts_of(edge, rank);
      for (std::size_t k = 0; edge.stride != 1 && k < edge.count; ++k)
        now_[first + (k * edge.stride)] = column(edge_count + i)[k];
    }
    heat::diffuse_rim(tile_, now_, next_);
    std::swap(now_, next_);
  }

  [[nodiscard]] std::span<const double> values() const { return now_; }

 private:
  /// The first of the ghosts that lie beside `edge`.
  [[nodiscard]] std::size_t ghosts_of(const heat::Tile::Edge& edge, int rank) const {
    const std::size_t across = edge.stride == 1 ? tile_.columns() + 2 : 1;
    return edge.rank < rank ? edge.first - across : edge.first + across;
  }
  [[nodiscard]] double* column(std::size_t number) { return &columns_[number * tile_.rows()]; }

  const heat::Tile& tile_;
  std::vector<double> now_;
  std::vector<double> next_;
  std::vector<double> columns_;
  std::vector<MPI_Request> requests_;
};

auto step_at(std::size_t n) {
  return [n](bsp::World& world, const Plan& plan) {
    const heat::Tile tile(world, n);
    const std::unique_ptr<heat::Stepper> ours = heat::make_cpu_stepper(world, tile);
    MpiStepper theirs(tile);
    const Contenders sides(repeating([&] { ours->step(); }),
                           repeating([&] { theirs.step(world.rank()); }));
    sides.ours(3);
    sides.baseline(3);
    require_correct(std::ranges::equal(ours->values(), theirs.values()), "steps of bsp-heat");
    return compare(plan, sides);
  };
}

}  // namespace

std::vector<Case> heat_cases() {
  return {{"bsp-heat step, --size 128", {.node = 1, .two_hosts = 1}, step_at(128)},
          {"bsp-heat step, --size 1024", {.node = 1, .two_hosts = 1}, step_at(1024)}};
}

}  // namespace apps::bench
