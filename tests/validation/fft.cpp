// Advances the periodic heat equation on n^3 points spectrally, with a 3D FFT each way per step.
// Pencils are transposed within the rows and columns of a 2D grid of ranks. n is any size.
// Usage: fft [--n 48] [--steps 3]

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <span>
#include <vector>

#include <bsp/bsp.hpp>

#include "arguments.hpp"

namespace {

using Complex = std::complex<double>;
using Field = std::vector<Complex>;

constexpr double time_step = 0.01;

/// A mixed-radix Stockham transform of one contiguous line.
class LineTransform {
 public:
  LineTransform(std::size_t n, int sign) : n_(n), roots_(n), scratch_(n) {
    for (std::size_t k = 0; k < n; ++k)
      roots_[k] = std::polar(
          1.0, sign * 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n));
    for (std::size_t radix = 2, rest = n; rest > 1; ++radix)
      for (; rest % radix == 0; rest /= radix) radices_.push_back(radix);
  }

  void apply_to_lines(bsp::World& world, Field& field) {
    for (std::size_t first = 0; first < field.size(); first += n_) apply(&field[first]);
    double flops = 0;
    for (const std::size_t radix : radices_)
      flops += radix == 2 ? 5 : 8 * static_cast<double>(radix) + 6;
    const auto points = static_cast<double>(field.size());
    world.work(flops * points, 32 * points);
  }

 private:
  void apply(Complex* line) {
    Complex* from = line;
    Complex* to = scratch_.data();
    std::size_t stride = 1;
    for (const std::size_t radix : radices_) {
      const std::size_t span = n_ / radix;
      for (std::size_t group = 0; group < span; group += stride)
        for (std::size_t i = 0; i < stride; ++i)
          butterfly(radix, group, from + group + i, span, to + radix * group + i, stride);
      std::swap(from, to);
      stride *= radix;
    }
    if (from != line) std::copy_n(from, n_, line);
  }

  void butterfly(std::size_t radix, std::size_t twiddle, const Complex* in, std::size_t span,
                 Complex* out, std::size_t stride) const {
    if (radix == 2) {
      out[0] = in[0] + in[span];
      out[stride] = (in[0] - in[span]) * roots_[twiddle];
      return;
    }
    for (std::size_t k = 0; k < radix; ++k) {
      Complex sum;
      for (std::size_t j = 0; j < radix; ++j) sum += in[j * span] * roots_[j * k % radix * span];
      out[k * stride] = sum * roots_[twiddle * k];
    }
  }

  std::size_t n_;
  std::vector<std::size_t> radices_;
  Field roots_, scratch_;
};

/// Swaps the contiguous axis of a pencil with the axis that `group` shares out.
class Transpose {
 public:
  Transpose(bsp::World group, std::size_t n)
      : group_(std::move(group)), shares_(bsp::Distribution::block(n, group_.size())) {}

  [[nodiscard]] std::size_t first() const { return shares_.first(group_.rank()); }
  [[nodiscard]] std::size_t count() const { return shares_.local_size(group_.rank()); }

  /// Element (shared, other, k) lies at shared * shared_stride + other * other_stride + k.
  void apply(Field& field, std::size_t shared_stride, std::size_t other_stride,
             std::string_view label) {
    const std::size_t mine = count();
    const std::size_t others = field.size() / (mine * shares_.size());
    Field packed;
    packed.reserve(field.size());
    std::vector<std::size_t> counts;
    for (int rank = 0; rank < group_.size(); ++rank) {
      const std::size_t theirs = shares_.local_size(rank);
      counts.push_back(others * mine * theirs);
      for (std::size_t other = 0; other < others; ++other) {
        const Complex* tile = &field[other * other_stride + shares_.first(rank)];
        for (std::size_t k = 0; k < theirs; ++k)
          for (std::size_t shared = 0; shared < mine; ++shared)
            packed.push_back(tile[shared * shared_stride + k]);
      }
    }
    const double bytes = 32 * static_cast<double>(field.size());
    group_.work(0, bytes);
    const auto arrived = bsp::all_to_all(group_, packed, bsp::counts(counts),
                                         bsp::Site(label, std::source_location::current()));
    for (int rank = 0; rank < group_.size(); ++rank) {
      const std::size_t theirs = shares_.local_size(rank);
      Complex* columns = &field[shares_.first(rank)];
      const Complex* part = arrived.from(rank).data();
      for (std::size_t other = 0; other < others; ++other)
        for (std::size_t shared = 0; shared < mine; ++shared, part += theirs)
          std::copy_n(part, theirs, columns + other * other_stride + shared * shared_stride);
    }
    group_.work(0, bytes);
  }

 private:
  bsp::World group_;
  bsp::Distribution shares_;
};

/// In space a rank's axes are (x, y, z), and in the spectrum (ky, kz, kx). The last one is whole.
class PencilTransform {
 public:
  PencilTransform(bsp::World& world, std::size_t n, int columns)
      : world_(world),
        n_(n),
        row_(world.split(world.rank() / columns, "split rows"), n),
        column_(world.split(world.rank() % columns, "split columns"), n),
        forward_(n, -1),
        backward_(n, 1) {}

  [[nodiscard]] std::size_t local_size() const { return column_.count() * row_.count() * n_; }

  /// Calls visit(local index, global position) for each of this rank's points.
  template <class Visit>
  void for_each_point(Visit visit) const {
    std::size_t index = 0;
    for (std::size_t i = column_.first(); i < column_.first() + column_.count(); ++i)
      for (std::size_t j = row_.first(); j < row_.first() + row_.count(); ++j)
        for (std::size_t k = 0; k < n_; ++k) visit(index++, std::array{i, j, k});
  }

  void forward(Field& field) {
    forward_.apply_to_lines(world_, field);
    row_.apply(field, n_, row_.count() * n_, "transpose z to y");
    forward_.apply_to_lines(world_, field);
    column_.apply(field, row_.count() * n_, n_, "transpose y to x");
    forward_.apply_to_lines(world_, field);
  }

  /// The inverse of `forward`, times n^3.
  void backward(Field& field) {
    backward_.apply_to_lines(world_, field);
    column_.apply(field, row_.count() * n_, n_, "transpose x to y");
    backward_.apply_to_lines(world_, field);
    row_.apply(field, n_, row_.count() * n_, "transpose y to z");
    backward_.apply_to_lines(world_, field);
  }

 private:
  bsp::World& world_;
  std::size_t n_;
  Transpose row_, column_;
  LineTransform forward_, backward_;
};

/// Two decaying plane waves in a box of side 2 pi.
double exact(std::array<std::size_t, 3> point, int n, double time) {
  const auto [i, j, k] = point;
  const double spacing = 2 * std::numbers::pi / n;
  return std::exp(-14 * time) * std::sin(spacing * static_cast<double>(i + 2 * j + 3 * k)) +
         std::exp(-5 * time) * std::cos(spacing * static_cast<double>(2 * i + k));
}

void solve(bsp::World& world, int n, int steps) {
  world.parameter("n", n);
  const std::vector<int> grid = bsp::balanced_grid(world.size());
  if (n < std::max(grid[0], 8)) world.abort("n must be at least 8, and cover the grid of ranks");
  PencilTransform transform(world, n, grid[1]);
  Field field(transform.local_size());
  const auto points = static_cast<double>(field.size());
  transform.for_each_point([&](std::size_t i, auto point) { field[i] = exact(point, n, 0); });
  world.work(80 * points, 16 * points);
  std::vector<double> decay(n);
  for (int k = 0; k < n; ++k) decay[k] = std::exp(-time_step * std::pow(std::min(k, n - k), 2)) / n;

  for (int step = 0; step < steps; ++step) {
    transform.forward(field);
    transform.for_each_point(
        [&](std::size_t i, auto k) { field[i] *= decay[k[0]] * decay[k[1]] * decay[k[2]]; });
    world.work(4 * points, 32 * points);
    transform.backward(field);
  }

  double error = 0;
  transform.for_each_point([&](std::size_t i, auto point) {
    error += std::norm(field[i] - exact(point, n, steps * time_step));
  });
  world.work(85 * points, 16 * points);
  error = std::sqrt(bsp::all_reduce(world, error, std::plus<>{}, "error") / std::pow(n, 3));
  world.log_once("root mean square error ", error);
  if (!(error < 1e-11)) world.abort("the error is too large");
}

}  // namespace

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  const Arguments arguments(argc, argv);
  env.spawn([&](bsp::World& world) {
    solve(world, arguments.get("--n", 48), arguments.get("--steps", 3));
  });
}
