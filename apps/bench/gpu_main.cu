// Times a GPU stencil through bsp against a plain copy and a hand-written version in CUDA and MPI.
// It prints the kernels' shares of the copy's bandwidth, and the supersteps as multiples of the
// hand-written one.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <memory>
#include <stdexcept>

#include <mpi.h>

#include <bsp/core/time.hpp>
#include <bsp/gpu/gpu.hpp>

namespace {

namespace gpu = bsp::gpu;

constexpr int steps_per_trial = 50;
constexpr int trials = 9;

void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

/// Zeros would flatter a card that saves power on bits that do not flip.
BSP_KERNEL double start_value(std::size_t i) {
  return 2 + std::sin(0.01 * static_cast<double>(i));
}

BSP_KERNEL double diffused(const double* u, std::size_t i, std::size_t width) {
  return (0.2 * u[i]) + (0.2 * (u[i - width] + u[i + width] + u[i - 1] + u[i + 1]));
}

/// The stencil in bsp: n x n points with a ghost layer, whose first and last rows come from the
/// neighbours on a ring.
class WithBsp {
 public:
  WithBsp(bsp::World& world, gpu::Device& device, std::size_t n)
      : world_(world),
        device_(device),
        n_(n),
        u_(device, (n + 2) * (n + 2)),
        v_(device, u_.size()) {}

  void fill() {
    device_.launch({.name = "fill"}, u_.size(), gpu::overwrite(u_),
                   [] BSP_KERNEL(std::size_t i, gpu::View<double> u) { u[i] = start_value(i); });
  }

  void compute() {
    const std::size_t width = n_ + 2;
    device_.launch({.name = "stencil"}, {n_, n_}, gpu::read(u_), gpu::update(v_),
                   [width] BSP_KERNEL(std::size_t x, std::size_t y, gpu::View<const double> u,
                                      gpu::View<double> v) {
                     const std::size_t i = ((y + 1) * width) + x + 1;
                     v[i] = diffused(u.data(), i, width);
                   });
    std::swap(u_, v_);
  }

  void superstep() {
    compute();
    const std::size_t width = n_ + 2;
    u_.put(world_.next_rank(), 0, u_.slice(n_ * width, width));
    u_.put(world_.prev_rank(), (n_ + 1) * width, u_.slice(width, width));
    world_.sync();
  }

 private:
  bsp::World& world_;
  gpu::Device& device_;
  std::size_t n_;
  gpu::Array<double> u_;
  gpu::Array<double> v_;
};

struct Diffuse {
  BSP_KERNEL void operator()(bsp::Index i, bsp::Index j, gpu::FieldView<const double, 2> u,
                             gpu::FieldView<double, 2> v) const {
    v(i, j) = (0.2 * u(i, j)) + (0.2 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)));
  }
};

/// The same on a Grid, whose exchange overlaps with the interior.
class WithGrid {
 public:
  WithGrid(bsp::World& world, gpu::Device& device, bsp::Index n)
      : device_(device),
        grid_(world, {n * world.size(), n}, {.periodic = {true, false}, .ranks = {0, 1}}),
        u_(device, grid_),
        v_(device, grid_) {}

  void fill() {
    device_.launch({.name = "fill"}, grid_.ghosted(), gpu::update(u_),
                   [] BSP_KERNEL(bsp::Index i, bsp::Index j, gpu::FieldView<double, 2> u) {
                     u(i, j) = start_value(&u(i, j) - u.data());
                   });
  }

  void compute() {
    diffuse(grid_.owned());
    std::swap(u_, v_);
  }

  void superstep() {
    bsp::Pending<void> ghosts = grid_.start_fill_ghosts(u_);
    diffuse(grid_.interior());
    ghosts.wait();
    diffuse(grid_.boundary());
    std::swap(u_, v_);
  }

 private:
  template <class Points>
  void diffuse(const Points& points) {
    const gpu::Kernel kernel{.name = "field stencil"};
    device_.launch(kernel, points, gpu::read(u_), gpu::update(v_), Diffuse{});
  }

  gpu::Device& device_;
  bsp::Grid<2> grid_;
  gpu::Field<double, 2> u_;
  gpu::Field<double, 2> v_;
};

__global__ void fill(double* u, std::size_t count) {
  const std::size_t i = (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  if (i < count) u[i] = start_value(i);
}

__global__ void store_one(double* value) {
  *value = 1;
}

/// A thread takes two rows, so n must be even. On an H100 that beats 1, 4 and 8.
__global__ void stencil(const double* __restrict__ u, double* __restrict__ v, unsigned n) {
  const unsigned x = (blockIdx.x * blockDim.x) + threadIdx.x;
  const unsigned y = 2 * ((blockIdx.y * blockDim.y) + threadIdx.y);
  if (x >= n || y >= n) return;
  const std::size_t i = (std::size_t{y + 1} * (n + 2)) + x + 1;
  v[i] = diffused(u, i, n + 2);
  v[i + n + 2] = diffused(u, i + n + 2, n + 2);
}

/// The same stencil in plain CUDA and MPI.
class ByHand {
 public:
  ByHand(const bsp::World& world, unsigned n)
      : next_(world.next_rank()), previous_(world.prev_rank()), n_(n), width_(n + 2) {
    check(cudaStreamCreate(&stream_));
    check(cudaMallocHost(&rows_, 4 * row_bytes()));
    for (double** array : {&u_, &v_}) {
      check(cudaMalloc(array, width_ * row_bytes()));
      fill<<<((width_ * width_) + 255) / 256, 256, 0, stream_>>>(*array, width_ * width_);
    }
  }
  ByHand(const ByHand&) = delete;
  ByHand& operator=(const ByHand&) = delete;

  void release() {
    for (double* array : {u_, v_}) check(cudaFree(array));
    check(cudaFreeHost(rows_));
    check(cudaStreamDestroy(stream_));
  }

  void copy_all() { check(cudaMemcpyAsync(v_, u_, n_ * row_bytes(), cudaMemcpyDefault, stream_)); }

  void superstep() {
    stencil<<<dim3((n_ + 63) / 64, (n_ + 7) / 8), dim3(64, 4), 0, stream_>>>(u_, v_, n_);
    check(cudaGetLastError());
    std::swap(u_, v_);
    copy_row(rows_, u_ + (n_ * width_));
    copy_row(rows_ + width_, u_ + width_);
    wait();
    std::array<MPI_Request, 4> requests{};
    const int count = static_cast<int>(width_);
    MPI_Irecv(rows_ + (2 * width_), count, MPI_DOUBLE, previous_, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(rows_ + (3 * width_), count, MPI_DOUBLE, next_, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(rows_, count, MPI_DOUBLE, next_, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(rows_ + width_, count, MPI_DOUBLE, previous_, 1, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE);
    copy_row(u_, rows_ + (2 * width_));
    copy_row(u_ + ((n_ + 1) * width_), rows_ + (3 * width_));
  }

  void wait() { check(cudaStreamSynchronize(stream_)); }

 private:
  [[nodiscard]] std::size_t row_bytes() const { return width_ * sizeof(double); }
  void copy_row(double* to, const double* from) {
    check(cudaMemcpyAsync(to, from, row_bytes(), cudaMemcpyDefault, stream_));
  }

  int next_;
  int previous_;
  unsigned n_;
  std::size_t width_;
  cudaStream_t stream_ = nullptr;
  double* rows_ = nullptr;
  double* u_ = nullptr;
  double* v_ = nullptr;
};

/// The median seconds per step for each of `steps`. Their trials are interleaved.
template <std::size_t Count>
std::array<double, Count> race(bsp::World& world, bsp::FunctionRef<void()> wait,
                               const std::array<bsp::FunctionRef<void()>, Count>& steps) {
  std::array<std::array<double, trials>, Count> times{};
  for (int trial = 0; trial < trials; ++trial) {
    for (std::size_t side = 0; side < Count; ++side) {
      steps[side]();
      wait();
      world.sync();
      const double start = bsp::clock_seconds();
      for (int step = 0; step < steps_per_trial; ++step) steps[side]();
      wait();
      times[side][trial] = (bsp::clock_seconds() - start) / steps_per_trial;
    }
  }
  std::array<double, Count> medians{};
  for (std::size_t side = 0; side < Count; ++side) {
    std::sort(times[side].begin(), times[side].end());
    medians[side] = times[side][trials / 2];
  }
  return medians;
}

void compare(bsp::World& world, gpu::Device& device, unsigned n) {
  WithBsp ours(world, device, n);
  ours.fill();
  WithGrid grid(world, device, n);
  grid.fill();
  ByHand theirs(world, n);
  const auto wait = [&] {
    device.wait();
    theirs.wait();
  };
  const auto [copy, on_array, on_field, by_hand, with_puts, with_grid] =
      race<6>(world, wait,
              {[&] { theirs.copy_all(); }, [&] { ours.compute(); }, [&] { grid.compute(); },
               [&] { theirs.superstep(); }, [&] { ours.superstep(); }, [&] { grid.superstep(); }});
  theirs.release();
  if (world.rank() != 0) return;
  std::printf("%6u %10.0f %5.0f%% %5.0f%% %12.1f %10.3f %12.3f\n", n, 16e-9 * n * n / copy,
              100 * copy / on_array, 100 * copy / on_field, 1e6 * by_hand, with_puts / by_hand,
              with_grid / by_hand);
}

/// The cost of a superstep that launches one kernel of one thread, against a launch, a wait for the
/// stream and a barrier.
void compare_phase(bsp::World& world, gpu::Device& device) {
  auto value = gpu::Array<double>::local(device, 1);
  double* bare_value = nullptr;
  cudaStream_t stream = nullptr;
  check(cudaMalloc(&bare_value, sizeof(double)));
  check(cudaStreamCreate(&stream));
  const auto bare = [&] {
    store_one<<<1, 1, 0, stream>>>(bare_value);
    check(cudaStreamSynchronize(stream));
    MPI_Barrier(MPI_COMM_WORLD);
  };
  const auto phase = [&] {
    device.launch({.name = "store"}, 1, gpu::overwrite(value),
                  [] BSP_KERNEL(std::size_t i, gpu::View<double> v) { v[i] = 1; });
    world.sync();
  };
  const auto [by_hand, with_bsp] = race<2>(world, [] {}, {bare, phase});
  check(cudaStreamDestroy(stream));
  check(cudaFree(bare_value));
  if (world.rank() != 0) return;
  std::printf("a phase of one launch: %.2f us by hand, %.2f us in bsp, %+.2f us\n", 1e6 * by_hand,
              1e6 * with_bsp, 1e6 * (with_bsp - by_hand));
}

}  // namespace

int main(int argc, char** argv) {
  bsp::Environment environment(argc, argv, {.device = bsp::Backend::cuda});
  environment.spawn([](bsp::World& world) {
    gpu::Device device(world);
    world.log_once(device.name(), ", ", world.size(), " ranks\n",
                   "     n  copy GB/s  Array  Field  by hand, us  with puts  with a Grid");
    for (const unsigned n : {1024U, 4096U, 16384U}) compare(world, device, n);
    compare_phase(world, device);
  });
}
