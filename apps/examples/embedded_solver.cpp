// A time-stepping code in Boost.MPI that keeps a BSP solver between its steps. Heat spreads on a
// ring: the host adds it and keeps the books, and the solver takes each implicit step.
#include <iostream>

#include <bsp/interop/boost.hpp>
#include <bsp/interop/eigen.hpp>
//
#include <boost/mpi/collectives.hpp>
#include <boost/mpi/environment.hpp>

constexpr Eigen::Index n = 1000;  // points of each rank

// Solves (1 + 2c) x[i] - c (x[i - 1] + x[i + 1]) = b[i] by Jacobi's method, from the last solution.
class Solver {
 public:
  explicit Solver(const boost::mpi::communicator& ranks)
      : context_(bsp::attach(ranks).open()), x_(context_.world(), n + 2) {}

  void solve(Eigen::VectorXd& b) {
    constexpr double c = 0.5;
    auto x = bsp::as_vector(x_);
    context_.run([&](bsp::World& world) {
      for (double change = 1; change > 1e-13;) {
        x_.put(world.next_rank(), 0, x[n]);
        x_.put(world.prev_rank(), n + 1, x[1]);
        world.sync("halo");
        const Eigen::VectorXd next = (b + c * (x.head(n) + x.tail(n))) / (1 + (2 * c));
        world.work(6 * n);
        change = bsp::all_reduce(world, (next - x.segment(1, n)).cwiseAbs().maxCoeff(),
                                 std::ranges::max);
        x.segment(1, n) = next;
      }
    });
    b = x.segment(1, n);
  }

  void close() { context_.close(); }

 private:
  bsp::Context context_;
  bsp::Array<double> x_;
};

int main(int argc, char** argv) {
  const boost::mpi::environment mpi(argc, argv);
  const boost::mpi::communicator ranks;
  Solver solver(ranks);

  Eigen::VectorXd temperature = Eigen::VectorXd::Zero(n);
  for (int step = 1; step <= 20; ++step) {
    if (ranks.rank() == 0) temperature[0] += 1;
    solver.solve(temperature);
    const double heat = boost::mpi::all_reduce(ranks, temperature.sum(), std::plus<>());
    if (ranks.rank() == 0 && step % 10 == 0)
      std::cout << "step " << step << ": heat " << heat << ", peak " << temperature[0] << '\n';
  }
  solver.close();
}
