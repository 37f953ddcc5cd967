#include "matmul/summa.hpp"

#include <bsp/bsp.hpp>

#include "common/hash.hpp"
#include "matmul/product.hpp"

namespace apps::matmul {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

/// Wide enough for Eigen's kernel to reach full speed, and narrow enough to need little memory.
constexpr std::size_t widest_panel = 256;

std::span<double> elements_of(MatrixXd& matrix) {
  return {matrix.data(), static_cast<std::size_t>(matrix.size())};
}

class CpuProduct final : public Product {
 public:
  CpuProduct(bsp::World& world, Index rows, Index columns)
      : world_(world), c_(MatrixXd::Zero(rows, columns)) {}

  void add(const MatrixXd& a, const MatrixXd& b) override {
    c_.noalias() += a * b;
    world_.work(flops_of(a, b), bytes_of(a, b));
  }
  [[nodiscard]] MatrixXd take() override { return std::move(c_); }

 private:
  bsp::World& world_;
  MatrixXd c_;
};

}  // namespace

Grid::Grid(bsp::World& world, std::size_t n)
    : rows(bsp::Distribution::block(n, bsp::balanced_grid(world.size())[0])),
      columns(bsp::Distribution::block(n, world.size() / rows.ranks())),
      row(world.split(world.rank() / columns.ranks(), "grid rows")),
      column(world.split(world.rank() % columns.ranks(), "grid columns")) {}

MatrixXd Grid::tile(double (*element)(std::size_t, std::size_t)) const {
  const std::size_t top = rows.first(column.rank());
  const std::size_t left = columns.first(row.rank());
  return MatrixXd::NullaryExpr(static_cast<Index>(rows.local_size(column.rank())),
                               static_cast<Index>(columns.local_size(row.rank())),
                               [&](Index i, Index j) { return element(top + i, left + j); });
}

MatrixXd multiply(Grid& grid, const MatrixXd& a, const MatrixXd& b, Processor processor) {
  const std::unique_ptr<Product> c =
      processor == Processor::gpu ? make_gpu_product(grid.row, a.rows(), b.cols(), widest_panel)
                                  : std::make_unique<CpuProduct>(grid.row, a.rows(), b.cols());
  MatrixXd a_panel;
  MatrixXd b_panel;
  for (std::size_t k = 0; k < grid.rows.size();) {
    // A panel ends where the owner of A's columns or of B's rows changes.
    const auto [a_owner, a_first] = grid.columns.locate(k);
    const auto [b_owner, b_first] = grid.rows.locate(k);
    const std::size_t end =
        std::min({k + widest_panel, grid.columns.first(a_owner + 1), grid.rows.first(b_owner + 1)});
    const auto width = static_cast<Index>(end - k);

    a_panel.resize(a.rows(), width);
    b_panel.resize(width, b.cols());
    if (grid.row.rank() == a_owner) a_panel = a.middleCols(static_cast<Index>(a_first), width);
    if (grid.column.rank() == b_owner) b_panel = b.middleRows(static_cast<Index>(b_first), width);
    bsp::broadcast(grid.row, elements_of(a_panel), a_owner, "panel of A");
    bsp::broadcast(grid.column, elements_of(b_panel), b_owner, "panel of B");

    c->add(a_panel, b_panel);
    k = end;
  }
  return c->take();
}

double element_of_a(std::size_t row, std::size_t column) {
  return (2 * scrambled_fraction(splitmix64(2 * row) + column)) - 1;
}

double element_of_b(std::size_t row, std::size_t column) {
  return (2 * scrambled_fraction(splitmix64((2 * row) + 1) + column)) - 1;
}

}  // namespace apps::matmul
