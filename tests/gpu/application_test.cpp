#include "cg/problem.hpp"
#include "cg/solver.hpp"
#include "heat/diffusion.hpp"
#include "matmul/summa.hpp"
#include "md/cpu_dynamics.hpp"
#include "md/gpu_dynamics.hpp"
#include "support/parallel.hpp"

namespace {

using apps::Processor;
using bsp::World;
using OnTheGpu = test::Parallel;

template <std::size_t D>
void expect_the_same_heat(World& world, int n) {
  apps::heat::Diffusion<D> cpu(world, n);
  apps::heat::Diffusion<D> gpu(world, n, Processor::gpu);
  for (int step = 0; step < 9; ++step) {
    cpu.step();
    gpu.step();
  }
  EXPECT_NEAR(gpu.deviation_from(gpu.amplitude_after(9)),
              cpu.deviation_from(cpu.amplitude_after(9)), 1e-14)
      << n;
}

TEST_ON_RANKS(OnTheGpu, HeatAgreesWithTheCpu) {
  on_all_ranks([](World& world) {
    for (const int n : {2, 5, 70}) expect_the_same_heat<2>(world, n);
    for (const int n : {1, 5, 21}) expect_the_same_heat<3>(world, n);
  });
}

TEST_ON_RANKS(OnTheGpu, MolecularDynamicsAgreesWithTheCpu) {
  using namespace apps::md;
  on_all_ranks([](World& world) {
    for (const int cells : {1, 5}) {
      CpuDynamics cpu(world, {cells}, 3);
      const std::unique_ptr<Dynamics> gpu = make_gpu_dynamics(world, {cells}, 3);
      for (int step = 0; step < 20; ++step) {
        cpu.step();
        gpu->step();
      }
      EXPECT_NEAR(gpu->energies().potential, cpu.energies().potential, 1e-10) << cells;
      EXPECT_NEAR(gpu->energies().kinetic, cpu.energies().kinetic, 1e-10) << cells;
    }
  });
}

TEST_ON_RANKS(OnTheGpu, ConjugateGradientsAgreeWithTheCpu) {
  using namespace apps::cg;
  on_all_ranks([](World& world) {
    for (const int side : {1, 2, 30}) {
      const Matrix matrix = poisson_matrix(world, side);
      const Stopping stopping{.max_iterations = 1000};
      const Solution cpu = solve(world, matrix, row_sums(matrix), stopping);
      const Solution gpu = solve(world, matrix, row_sums(matrix), stopping, Processor::gpu);
      EXPECT_TRUE(gpu.converged) << side;
      EXPECT_EQ(gpu.iterations, cpu.iterations) << side;
      EXPECT_TRUE(gpu.x.isApprox(cpu.x, 1e-10)) << side;
    }
  });
}

TEST_ON_RANKS(OnTheGpu, SummaAgreesWithTheCpu) {
  using namespace apps::matmul;
  on_all_ranks([](World& world) {
    for (const int n : {1, 5, 300}) {
      Grid grid(world, n);
      const Eigen::MatrixXd a = grid.tile(element_of_a);
      const Eigen::MatrixXd b = grid.tile(element_of_b);
      const Eigen::MatrixXd gpu = multiply(grid, a, b, Processor::gpu);
      EXPECT_TRUE(gpu.isApprox(multiply(grid, a, b), 1e-12)) << n;
    }
  });
}

}  // namespace
