#include <bsp/gpu/gpu.hpp>

#include "matmul/cublas.hpp"
#include "matmul/product.hpp"

namespace apps::matmul {
namespace {

namespace gpu = bsp::gpu;
using Eigen::Index;
using Eigen::MatrixXd;

void multiply_on_host(gpu::Stream /*stream*/, int m, int n, int k, const double* a, const double* b,
                      double* c) {
  Eigen::Map<MatrixXd>(c, m, n).noalias() +=
      Eigen::Map<const MatrixXd>(a, m, k) * Eigen::Map<const MatrixXd>(b, k, n);
}

class GpuProduct final : public Product {
 public:
  GpuProduct(bsp::World& world, Index rows, Index columns, Index widest_panel)
      : rows_(rows),
        columns_(columns),
        device_(world, {}, /*has_gpu_code=*/true),
        gemm_(device_.is_emulated() ? multiply_on_host : open_cublas()),
        a_(gpu::Array<double>::local(device_, rows * widest_panel)),
        b_(gpu::Array<double>::local(device_, columns * widest_panel)),
        c_(gpu::Array<double>::local(device_, rows * columns)) {}

  void add(const MatrixXd& a, const MatrixXd& b) override {
    if (c_.size() == 0) return;
    std::ranges::copy_n(a.data(), a.size(), a_.host_overwrite(0, a.size()).data());
    std::ranges::copy_n(b.data(), b.size(), b_.host_overwrite(0, b.size()).data());
    // cuBLAS does not say how it tiles a product; 128 x 128 is a common choice for large ones.
    device_.submit({.name = "dgemm",
                    .flops = flops_of(a, b),
                    .bytes = bytes_of(a, b),
                    .items = gpu::Extent<2>(rows_, columns_),
                    .tile = {128, 128}},
                   gpu::read(a_, 0, a.size()), gpu::read(b_, 0, b.size()), gpu::update(c_),
                   [&](gpu::Stream stream, const double* left, const double* right, double* sum) {
                     gemm_(stream, static_cast<int>(rows_), static_cast<int>(columns_),
                           static_cast<int>(a.cols()), left, right, sum);
                   });
  }

  [[nodiscard]] MatrixXd take() override {
    return Eigen::Map<const MatrixXd>(c_.host_read().data(), rows_, columns_);
  }

 private:
  Index rows_;
  Index columns_;
  gpu::Device device_;
  Gemm gemm_;
  gpu::Array<double> a_;
  gpu::Array<double> b_;
  gpu::Array<double> c_;
};

}  // namespace

std::unique_ptr<Product> make_gpu_product(bsp::World& world, Index rows, Index columns,
                                          Index widest_panel) {
  return std::make_unique<GpuProduct>(world, rows, columns, widest_panel);
}

}  // namespace apps::matmul
