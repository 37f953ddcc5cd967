/* A plain MPI program, which knows nothing of bsp: diffusion on a periodic grid of n x n points,
 * cut into strips of rows. Usage: diffusion N */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { steps = 50 };

/* Rows 1 to `rows` are this rank's own. Row 0 and the last one are copies of its neighbours'. */
static void exchange_rows(double* u, long rows, long n, int up, int down) {
  MPI_Sendrecv(u + n, (int)n, MPI_DOUBLE, up, 0, u + ((rows + 1) * n), (int)n, MPI_DOUBLE, down, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(u + (rows * n), (int)n, MPI_DOUBLE, down, 1, u, (int)n, MPI_DOUBLE, up, 1,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Returns the largest new value. */
static double diffuse(const double* u, double* next, long rows, long n) {
  double peak = 0;
  for (long i = n; i <= rows * n; i += n) {
    for (long j = 0; j < n; ++j) {
      const double beside = u[i + ((j + 1) % n)] + u[i + ((j + n - 1) % n)];
      next[i + j] = 0.2 * (u[i + j] + beside + u[i + j - n] + u[i + j + n]);
      if (next[i + j] > peak) peak = next[i + j];
    }
  }
  return peak;
}

static double largest_of_all(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return value;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int p = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &p);
  const long n = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
  const long rows = (n * (rank + 1) / p) - (n * rank / p);
  double* memory = rows < 1 || n < 1 ? NULL : calloc(2 * (rows + 2) * n, sizeof(double));
  if (memory == NULL) {
    fprintf(stderr,
            "usage: diffusion N, for a grid that has a row for each rank and fits in memory\n");
    return MPI_Abort(MPI_COMM_WORLD, 2);
  }

  double* u[2] = {memory, memory + ((rows + 2) * n)};
  if (rank == 0) u[0][n] = 1;
  double peak = 0;
  for (int step = 0; step < steps; ++step) {
    exchange_rows(u[step % 2], rows, n, (rank + p - 1) % p, (rank + 1) % p);
    peak = largest_of_all(diffuse(u[step % 2], u[1 - (step % 2)], rows, n));
  }
  if (rank == 0) printf("peak %.6f\n", peak);
  free(memory);
  return MPI_Finalize();
}
