#include "io/matrix_market.hpp"

#include <cmath>
#include <numeric>

#include "common/application.hpp"
#include "support/parallel.hpp"

namespace {

using bsp::World;
using testing::ElementsAre;
using testing::HasSubstr;
using Dense = std::vector<double>;

/// By rows, with the symmetry expanded and duplicates added.
Dense read_dense(World& world, const std::string& path) {
  using apps::io::Symmetry;
  const auto [header, entries] = apps::io::read_matrix_market(world, path);
  Dense dense(header.rows * header.columns);
  for (const auto& [row, column, value] : entries) {
    dense.at((row * header.columns) + column) += value;
    if (header.symmetry == Symmetry::general || row == column) continue;
    dense.at((column * header.columns) + row) +=
        header.symmetry == Symmetry::symmetric ? value : -value;
  }
  bsp::all_reduce(world, dense, std::plus{});
  return dense;
}

std::string refusal_of(World& world, const std::string& path) {
  try {
    return std::to_string(read_dense(world, path).size()) + " elements and no refusal";
  } catch (const apps::Refusal& refusal) {
    return refusal.what();
  }
}

using MatrixMarket = test::Parallel;
using RealDataMatrixMarket = test::ParallelOnRealData;

TEST_ON_RANKS(MatrixMarket, ReadsOneMatrixInAllItsSpellings) {
  on_all_ranks([&](World& world) {
    for (const char* text :
         {"%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 4\n2 1 -1\n2 2 0.5\n",
          "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 4\n1 2 -1\n2 2 .5",
          "\xEF\xBB\xBF%%matrixmarket MATRIX Coordinate REAL Symmetric\r\n%\r\n\r\n 2\t2  3 \r\n"
          "1 1 +4.0D+00\r\n% remark\r\n2 1 -1.0d0 % another\r\n\r\n2.0 2e0 5E-1\r\n\r\n",
          "%%MatrixMarket matrix coordinate double general\n2 2 7\n1 1 1\n1 1 3\n1 2 -1\n2 1 -1\n"
          "2 2 0.5\n2 2 1e-400\n1 1 -1D-9999\n",
          "%%MatrixMarket matrix array real symmetric\r2 2\r4\r-1\r0.5\r",
          "%%MatrixMarket matrix array real symmetric\n2 2\n4\n-1\n0.5\n",
          "%%MatrixMarket matrix array real general\n2 2\n4 -1\n-1 0.5\n"}) {
      EXPECT_THAT(read_dense(world, shared_file("a.mtx", text)), ElementsAre(4, -1, -1, 0.5))
          << text;
    }
  });
}

TEST_ON_RANKS(MatrixMarket, ArraysRunDownTheirColumns) {
  on_all_ranks([&](World& world) {
    const auto path = shared_file(
        "a.mtx", "%%MatrixMarket matrix array integer general\n2 3\n1\n2\n3\n4\n5\n6\n");
    EXPECT_THAT(read_dense(world, path), ElementsAre(1, 3, 5, 2, 4, 6));
  });
}

TEST_ON_RANKS(MatrixMarket, BadFileIsNamedWithItsFirstBadLine) {
  const std::string start = "%%MatrixMarket matrix coordinate real general\n% remark\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "1: not a Matrix Market file"},
      {"1 1 1\n1 1 1\n", "1: not a Matrix Market file"},
      {"%%MatrixMarket matrix coordinate complex general\n", "1: the matrix is complex"},
      {"%%MatrixMarket matrix coordinate real symetric\n",
       "1: the banner's symmetry is 'symetric'"},
      {start, "2: the file ends before its size line"},
      {start + "2 2\n", "3: expected the size line"},
      {start + "2 2 99999999999\n1 1 1\n", "3: the size line promises 99999999999 entries"},
      {start + "2 2 3\n1 1 1\n2 2 1\n",
       "3: the size line promises 3 entries, but the file holds 2"},
      {start + "2 2 1\n1 1 1\n2 2 1\n",
       "3: the size line promises 1 entries, but the file holds 2"},
      {start + "2 2 4\n1 1 1\n\n2 2 1\n3 1 1\n0 0 0\n", "7: row 3 is outside 1..2"},
      {start + "2 2 2\n1 1 1\n1 0 1\n", "5: column 0 is outside 1..2; Matrix Market counts from 1"},
      {start + "2 2 2\n1 1 1\n2 2 1,5\n", "5: the value, '1,5', is not a finite number"},
      {start + "2 2 2\n1 1 nan\n2 2 1\n", "4: the value, 'nan', is not a finite number"},
      {start + "1 1 1\n1 1 1e9999\n", "4: the value, '1e9999', is not a finite number"},
      {start + "2 2 2\n1 1 1\n2 2\n", "5: the value is missing"},
      {start + "2 2 2\n1 1 1 0\n2 2 1 0\n", "4: '0' follows a complete entry"}};
  on_all_ranks([&](World& world) {
    for (const auto& [text, cause] : cases) {
      EXPECT_THAT(refusal_of(world, shared_file("a.mtx", text)), HasSubstr("a.mtx:" + cause));
    }
    EXPECT_THAT(refusal_of(world, "missing.mtx"), HasSubstr("missing.mtx: cannot read"));
  });
}

TEST_ON_RANKS(RealDataMatrixMarket, FormsHaveTheSumsAndNormsThatSciPyGives) {
  const std::vector<std::tuple<std::string, std::size_t, double, double>> forms{
      {"nist_ex1", 25, 33.335, 377.56},
      {"nist_ex1_more_freeformat", 25, 33.335, 377.56},
      {"windows_lineendings_nist_ex1_more_freeformat", 25, 33.335, 377.56},
      {"matrix_coordinate_integer_general", 9, 3, 1.73205},
      {"matrix_coordinate_pattern_general", 9, 3, 1.73205},
      {"permissive_banner_one_percent_eye3", 9, 3, 1.73205},
      {"permissive_lines_indented", 1, 1, 1},
      {"coordinate_symmetric_row", 9, 90, 43.589},
      {"coordinate_symmetric_row_general_zero", 9, 90, 43.589},
      {"coordinate_symmetric_row_general_dup", 9, 120, 67.8233},
      {"coordinate_skew_symmetric_row", 9, 0, 31.6228},
      {"array_skew-symmetric", 9, 0, 83.7735},
      {"2col_array", 6, 96, 41.1096},
      {"lagraph_full_symmetric", 16, 282.204, 75.6048},
      {"lagraph_A", 49, 30, 5.47723},
      {"lagraph_empty", 12, 0, 0},
      {"karate", 34 * 34, 156, 12.49},
      {"lp_afiro", 27 * 51, 44.37, 11.1935},
      {"olafu_b", 16146, 200, 141.421}};
  const auto path_of = [](const std::string& name) {
    return test::real_data("mtx-forms/" + name + ".mtx");
  };
  on_all_ranks([&](World& world) {
    for (const auto& [name, elements, sum, norm] : forms) {
      const Dense dense = read_dense(world, path_of(name));
      EXPECT_EQ(dense.size(), elements) << name;
      EXPECT_NEAR(std::reduce(dense.begin(), dense.end()), sum, 2e-5 * norm) << name;
      const double squares = std::inner_product(dense.begin(), dense.end(), dense.begin(), 0.0);
      EXPECT_NEAR(std::sqrt(squares), norm, 2e-5 * norm) << name;
    }
    for (const char* name : {"eye3_complex", "coordinate_hermitian_row", "array_hermitian"}) {
      EXPECT_THAT(refusal_of(world, path_of(name)), HasSubstr("the matrix is complex"));
    }
  });
}

}  // namespace
