#pragma once

#include <memory>

#include <Eigen/Core>

#include <bsp/runtime/world.hpp>

namespace apps::matmul {

/// Accumulates one rank's tile of the product C, which starts as zero.
class Product {
 public:
  Product() = default;
  Product(const Product&) = delete;
  Product& operator=(const Product&) = delete;
  virtual ~Product() = default;

  /// C += A B.
  virtual void add(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) = 0;
  [[nodiscard]] virtual Eigen::MatrixXd take() = 0;

 protected:
  [[nodiscard]] static double flops_of(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) {
    return 2.0 * static_cast<double>(a.size() * b.cols());
  }
  [[nodiscard]] static double bytes_of(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) {
    return 8.0 * static_cast<double>((2 * a.rows() * b.cols()) + a.size() + b.size());
  }
};

[[nodiscard]] std::unique_ptr<Product> make_gpu_product(bsp::World& world, Eigen::Index rows,
                                                        Eigen::Index columns,
                                                        Eigen::Index widest_panel);

}  // namespace apps::matmul
