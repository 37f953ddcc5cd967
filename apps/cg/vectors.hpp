#pragma once

#include <array>
#include <memory>
#include <span>

#include "cg/network.hpp"

namespace apps::cg {

/// One rank's part of the vectors of conjugate gradients, and the kernels on them. D is the
/// matrix's diagonal. Only `multiply` communicates; all declare their work.
class Vectors {
 public:
  Vectors() = default;
  Vectors(const Vectors&) = delete;
  Vectors& operator=(const Vectors&) = delete;
  virtual ~Vectors() = default;

  [[nodiscard]] virtual std::span<const double> x() const = 0;

  /// x = 0, r = b.
  virtual void reset() = 0;
  /// q = A p.
  virtual void multiply(Network& network, const char* label) = 0;
  /// p'q.
  [[nodiscard]] virtual double curvature(Network& network) = 0;
  /// r -= alpha q.
  virtual void lower_residual(Network& network, double alpha) = 0;
  /// x += alpha p. Calls `now_and_then`, if that takes long.
  virtual void advance(Network& network, double alpha, bsp::FunctionRef<void()> now_and_then) = 0;
  /// q = r / D. Returns r'q and r'r.
  [[nodiscard]] virtual std::array<double, 2> precondition(Network& network) = 0;
  /// p = q + beta p.
  virtual void turn(Network& network, double beta) = 0;

  virtual void set_p_to_q() = 0;
  virtual void set_p_to_x() = 0;
  virtual void set_r_to_b_minus_q(Network& network) = 0;
};

/// `matrix` must outlive the result.
[[nodiscard]] std::unique_ptr<Vectors> make_cpu_vectors(const Matrix& matrix,
                                                        std::span<const double> b);

/// A view of a Matrix in compressed sparse row (CSR) form, for code that does not include Eigen.
struct SparseRows {
  std::span<const int> starts;
  std::span<const int> columns;
  std::span<const double> values;
  std::span<const double> diagonal;
};

/// `halo` must outlive the result, which uses it in place of the Network's `fetch_ghosts`.
[[nodiscard]] std::unique_ptr<Vectors> make_gpu_vectors(bsp::World& world, bsp::Halo& halo,
                                                        const SparseRows& matrix,
                                                        std::span<const double> b);

}  // namespace apps::cg
