#include <bsp/gpu/gpu.hpp>

#include "cg/sliced_matrix.hpp"
#include "cg/vectors.hpp"

namespace apps::cg {
namespace {

namespace gpu = bsp::gpu;
using gpu::overwrite;
using gpu::read;
using gpu::update;
using In = gpu::View<const double>;
using Out = gpu::View<double>;
using Vector = gpu::Array<double>;

struct Sums {
  double rq;
  double rr;

  BSP_KERNEL Sums operator+(Sums other) const { return {rq + other.rq, rr + other.rr}; }
};

template <class Range>
auto copy_of(gpu::Device& device, const Range& values) {
  auto array = gpu::Array<std::ranges::range_value_t<Range>>::local(device, values.size());
  std::copy(values.begin(), values.end(), array.host_overwrite().begin());
  return array;
}

class GpuVectors final : public Vectors {
 public:
  GpuVectors(bsp::World& world, bsp::Halo& halo, const SparseRows& matrix,
             const SlicedMatrix& sliced, std::span<const double> b)
      : halo_(halo),
        n_(b.size()),
        entries_(static_cast<double>(matrix.values.size())),
        ghosts_(halo.ghost_count()),
        device_(world),
        starts_(copy_of(device_, sliced.starts)),
        columns_(copy_of(device_, sliced.columns)),
        lent_places_(copy_of(device_, halo.lent())),
        values_(copy_of(device_, sliced.values)),
        diagonal_(copy_of(device_, matrix.diagonal)),
        b_(copy_of(device_, b)),
        send_indices_(Vector::local(device_, halo.lent().size())),
        x_(Vector::local(device_, n_)),
        r_(Vector::local(device_, n_)),
        q_(Vector::local(device_, n_)),
        p_(Vector::local(device_, n_ + ghosts_.size())) {}

  [[nodiscard]] std::span<const double> x() const override { return x_.host_read(); }

  void reset() override {
    device_.launch(kernel("reset", 0, 3), n_, read(b_), overwrite(x_), overwrite(r_),
                   [] BSP_KERNEL(std::size_t i, In b, Out x, Out r) {
                     x[i] = 0;
                     r[i] = b[i];
                   });
  }

  void multiply(Network& /*network*/, const char* label) override {
    device_.launch({.name = "pack halo", .bytes = 24.0 * static_cast<double>(send_indices_.size())},
                   send_indices_.size(), read(lent_places_), read(p_, 0, n_),
                   overwrite(send_indices_),
                   [] BSP_KERNEL(std::size_t i, gpu::View<const std::size_t> places, In p,
                                 Out lent) { lent[i] = p[places[i]]; });
    halo_.exchange_packed(send_indices_.host_read(), ghosts_, label);
    std::copy(ghosts_.begin(), ghosts_.end(), p_.host_overwrite(n_).begin());

    const double bytes =
        (12.0 * static_cast<double>(values_.size())) + (16.0 * static_cast<double>(n_));
    device_.launch({.name = "multiply", .flops = 2 * entries_, .bytes = bytes}, n_, read(starts_),
                   read(columns_), read(values_), read(p_), overwrite(q_),
                   [] BSP_KERNEL(std::size_t row, gpu::View<const std::size_t> starts,
                                 gpu::View<const int> columns, In values, In p, Out q) {
                     constexpr std::size_t lanes = SlicedMatrix::slice_rows;
                     const std::size_t end = starts[(row / lanes) + 1];
                     double sum = 0;
                     for (std::size_t k = starts[row / lanes] + (row % lanes); k < end; k += lanes)
                       sum += values[k] * p[columns[k]];
                     q[row] = sum;
                   });
  }

  [[nodiscard]] double curvature(Network& /*network*/) override {
    return device_.reduce(kernel("curvature", 2, 2), n_, 0.0, std::plus<>{}, read(p_, 0, n_),
                          read(q_),
                          [] BSP_KERNEL(std::size_t i, In p, In q) { return p[i] * q[i]; });
  }

  void lower_residual(Network& /*network*/, double alpha) override {
    device_.launch(kernel("lower residual", 2, 3), n_, read(q_), update(r_),
                   [alpha] BSP_KERNEL(std::size_t i, In q, Out r) { r[i] -= alpha * q[i]; });
  }

  void advance(Network& /*network*/, double alpha,
               bsp::FunctionRef<void()> /*now_and_then*/) override {
    device_.launch(kernel("advance", 2, 3), n_, read(p_, 0, n_), update(x_),
                   [alpha] BSP_KERNEL(std::size_t i, In p, Out x) { x[i] += alpha * p[i]; });
  }

  [[nodiscard]] std::array<double, 2> precondition(Network& /*network*/) override {
    const Sums sums = device_.reduce(kernel("precondition", 5, 3), n_, Sums{0, 0}, std::plus<>{},
                                     read(diagonal_), read(r_), overwrite(q_),
                                     [] BSP_KERNEL(std::size_t i, In diagonal, In r, Out q) {
                                       const double z = r[i] / diagonal[i];
                                       q[i] = z;
                                       return Sums{r[i] * z, r[i] * r[i]};
                                     });
    return {sums.rq, sums.rr};
  }

  void turn(Network& /*network*/, double beta) override {
    device_.launch(kernel("turn", 2, 3), n_, read(q_), update(p_, 0, n_),
                   [beta] BSP_KERNEL(std::size_t i, In q, Out p) { p[i] = q[i] + (beta * p[i]); });
  }

  void set_p_to_q() override { set_p(q_); }
  void set_p_to_x() override { set_p(x_); }

  void set_r_to_b_minus_q(Network& /*network*/) override {
    device_.launch(kernel("residual", 1, 3), n_, read(b_), read(q_), overwrite(r_),
                   [] BSP_KERNEL(std::size_t i, In b, In q, Out r) { r[i] = b[i] - q[i]; });
  }

  // Public, since nvcc allows no kernel in a private function.
  void set_p(const Vector& source) {
    device_.launch(kernel("copy", 0, 2), n_, read(source), overwrite(p_, 0, n_),
                   [] BSP_KERNEL(std::size_t i, In from, Out p) { p[i] = from[i]; });
  }

 private:
  [[nodiscard]] gpu::Kernel kernel(const char* name, double flops_per_row,
                                   double words_per_row) const {
    const auto rows = static_cast<double>(n_);
    return {.name = name, .flops = flops_per_row * rows, .bytes = 8 * words_per_row * rows};
  }

  bsp::Halo& halo_;
  std::size_t n_;
  double entries_;
  std::vector<double> ghosts_;
  gpu::Device device_;
  gpu::Array<std::size_t> starts_;
  gpu::Array<int> columns_;
  gpu::Array<std::size_t> lent_places_;
  Vector values_;
  Vector diagonal_;
  Vector b_;
  Vector send_indices_;
  Vector x_;
  Vector r_;
  Vector q_;
  Vector p_;  // with the ghosts after this rank's entries
};

}  // namespace

std::unique_ptr<Vectors> make_gpu_vectors(bsp::World& world, bsp::Halo& halo,
                                          const SparseRows& matrix, std::span<const double> b) {
  return std::make_unique<GpuVectors>(world, halo, matrix, SlicedMatrix(matrix), b);
}

}  // namespace apps::cg
