#include <bsp/interop/eigen.hpp>

#include "support/parallel.hpp"

namespace {

using bsp::World;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using WithEigen = test::Parallel;

MatrixXd matrix_of(int rank) {
  return VectorXd::LinSpaced(20, 100 * rank, (100 * rank) + 19).reshaped(4, 5);
}

TEST_ON_RANKS(WithEigen, AnArrayIsAMapWithNoCopy) {
  on_all_ranks([](World& world) {
    bsp::Array<double> array(world, 6);
    EXPECT_EQ(bsp::as_vector(array).data(), array.data());
    bsp::as_matrix(array, 2, 3)(1, 0) = 1;
    bsp::as_matrix<Eigen::RowMajor>(array, 2, 3)(1, 0) = 2;
    EXPECT_THAT(test::to_vector(array), testing::ElementsAre(0, 1, 0, 2, 0, 0));
    EXPECT_EQ(bsp::as_vector(std::as_const(array)).sum(), 3);
    EXPECT_THROW(std::ignore = bsp::as_matrix(array, 2, 4), bsp::UsageError);
  });
}

TEST_ON_RANKS(WithEigen, PutsMatricesBlocksRowsAndExpressions) {
  on_all_ranks([](World& world) {
    const MatrixXd own = matrix_of(world.rank());
    bsp::Array<double> array(world, 100);
    const int next = world.next_rank();
    array.put(next, 0, own);
    array.put(next, 20, own.row(2));
    array.put(next, 25, 2 * own.col(1));
    array.put(next, 31, own.block(1, 2, 2, 3), 10);
    array.accumulate(next, 70, own.block(1, 2, 2, 3));
    array.accumulate(next, 70, own.block(0, 0, 2, 3));
    world.sync();
    const MatrixXd sent = matrix_of(world.prev_rank());
    const auto all = bsp::as_vector(array);
    EXPECT_EQ(bsp::as_matrix(array, 4, 5), sent);
    EXPECT_EQ(all.segment(20, 5), sent.row(2).transpose());
    EXPECT_EQ(all.segment(25, 4), 2 * sent.col(1));
    EXPECT_EQ(bsp::as_matrix(array, 10, 10).block(1, 3, 2, 3), sent.block(1, 2, 2, 3));
    EXPECT_EQ(all.segment(70, 6).reshaped(2, 3), sent.block(1, 2, 2, 3) + sent.block(0, 0, 2, 3));
  });
}

TEST_ON_RANKS(WithEigen, GetsIntoMatricesBlocksAndRows) {
  on_all_ranks([](World& world) {
    bsp::Array<double> array(world, 20);
    bsp::as_matrix(array, 4, 5) = matrix_of(world.rank());
    MatrixXd whole(4, 5);
    MatrixXd parts = MatrixXd::Zero(6, 6);
    array.get(world.next_rank(), 0, whole);
    array.get(world.next_rank(), 5, parts.block(2, 2, 3, 2), 4);
    array.get(world.next_rank(), 0, parts.row(0));
    world.sync();
    const MatrixXd theirs = matrix_of(world.next_rank());
    MatrixXd expected = MatrixXd::Zero(6, 6);
    expected.block(2, 2, 3, 2) = theirs.block(1, 1, 3, 2);
    expected.row(0) = theirs.reshaped().head(6).transpose();
    EXPECT_EQ(whole, theirs);
    EXPECT_EQ(parts, expected);
  });
}

TEST_ON_RANKS(WithEigen, MapsThePlanesAndRowsOfAField) {
  on_all_ranks([](World& world) {
    const bsp::Grid<3> grid(world, {2 * world.size(), 4, 5}, {.ghosts = 2, .ranks = {0, 1, 1}});
    bsp::Field<double, 3> u(grid);
    const int i = (2 * world.rank()) + 1;
    bsp::as_matrix(u.owned()[i]) = matrix_of(i);
    EXPECT_EQ(u(i, 3, 2), matrix_of(i)(3, 2));
    EXPECT_EQ(bsp::as_vector(std::as_const(u).owned()[i][3]), matrix_of(i).row(3).transpose());
    EXPECT_EQ(bsp::as_matrix(u.view()[i]).block(2, 2, 4, 5), matrix_of(i));
    EXPECT_EQ(bsp::as_matrix(u.view()[i]).sum(), matrix_of(i).sum());
  });
}

TEST_ON_RANKS(WithEigen, ReducesInPlaceOrIntoACopyAndSendsWholeMatrices) {
  on_all_ranks([](World& world) {
    MatrixXd sum = MatrixXd::Zero(4, 5);
    for (int rank = 0; rank < world.size(); ++rank) sum += matrix_of(rank);
    MatrixXd values = matrix_of(world.rank());
    EXPECT_EQ(bsp::all_reduce(world, 2 * values, std::plus{}), 2 * sum);
    bsp::all_reduce(world, values.topRows(2), std::plus{});
    EXPECT_EQ(values.topRows(2), sum.topRows(2));
    EXPECT_EQ(values.bottomRows(2), matrix_of(world.rank()).bottomRows(2));
    bsp::broadcast(world, values);
    EXPECT_EQ(values.bottomRows(2), matrix_of(0).bottomRows(2));

    bsp::Var<MatrixXd> cell(world);
    cell.put(world.next_rank(), matrix_of(world.rank()));
    EXPECT_EQ(bsp::all_gather(world, Eigen::Vector2i(world.rank(), 1)).back()[0], world.size() - 1);
    EXPECT_EQ(cell.value(), matrix_of(world.prev_rank()));
  });
}

}  // namespace
