// A transport sweep in plain MPI, as in Sweep3D: a wavefront crosses a 2D grid of ranks in blocks
// of planes, once from each of two opposite corners, and a reduction ends the iteration. Usage:
// sweep [N = 128] [BLOCKS = 16] [ITERATIONS = 2], for N x N x 8 BLOCKS cells

#include <algorithm>
#include <array>
#include <cstdio>
#include <string>
#include <vector>

#include <mpi.h>

namespace {

constexpr int planes_in_block = 8;

struct Tile {
  MPI_Comm grid;
  std::array<int, 2> cells;
};

double sweep(const Tile& tile, int direction, int block_count) {
  std::array<int, 2> upstream{};
  std::array<int, 2> downstream{};
  std::array<std::vector<double>, 2> faces;
  for (const int axis : {0, 1}) {
    MPI_Cart_shift(tile.grid, axis, direction, &upstream[axis], &downstream[axis]);
    faces[axis].resize(std::size_t{planes_in_block} * tile.cells[1 - axis], 1);
  }
  double flux = 0;
  for (int block = 0; block < block_count; ++block) {
    for (const int axis : {0, 1}) {
      MPI_Recv(faces[axis].data(), static_cast<int>(faces[axis].size()), MPI_DOUBLE, upstream[axis],
               0, tile.grid, MPI_STATUS_IGNORE);
    }
    for (int plane = 0; plane < planes_in_block; ++plane) {
      for (int i = 0; i < tile.cells[0]; ++i) {
        for (int j = 0; j < tile.cells[1]; ++j) {
          double& along = faces[0][(plane * tile.cells[1]) + j];
          double& across = faces[1][(plane * tile.cells[0]) + i];
          along = across = (1 + along + across) / 3;
          flux += along;
        }
      }
    }
    for (const int axis : {0, 1}) {
      MPI_Send(faces[axis].data(), static_cast<int>(faces[axis].size()), MPI_DOUBLE,
               downstream[axis], 0, tile.grid);
    }
  }
  return flux;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const auto argument = [&](int place, int fallback) {
    return place < argc ? std::stoi(argv[place]) : fallback;
  };
  int p = 0;
  int rank = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &p);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::array<int, 2> extents{};
  std::array<int, 2> periodic{};
  MPI_Dims_create(p, 2, extents.data());
  const int n = argument(1, 128);
  Tile tile{MPI_COMM_NULL, {std::max(n / extents[0], 1), std::max(n / extents[1], 1)}};
  MPI_Cart_create(MPI_COMM_WORLD, 2, extents.data(), periodic.data(), 0, &tile.grid);
  double total = 0;
  for (int iteration = 0; iteration < argument(3, 2); ++iteration) {
    double flux = 0;
    for (const int direction : {1, -1}) flux += sweep(tile, direction, argument(2, 16));
    MPI_Allreduce(&flux, &total, 1, MPI_DOUBLE, MPI_SUM, tile.grid);
  }
  if (rank == 0) std::printf("flux %.6e\n", total);
  MPI_Finalize();
}
