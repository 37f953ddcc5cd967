#include "cg/problem.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <bsp/bsp.hpp>

#include "common/application.hpp"

namespace apps::cg {
namespace {

using io::MatrixEntry;
using Entries = std::vector<MatrixEntry>;

/// How far A(i,j) and A(j,i) may differ through rounding in assembly, relative to the larger of
/// them and the row's diagonal entry.
constexpr double symmetry_tolerance = 1e-10;

auto place_of(const MatrixEntry& entry) {
  return std::pair(entry.row, entry.column);
}

/// Sorts by row and column, and adds duplicates in the order of the file.
Entries assembled(std::span<MatrixEntry> entries) {
  std::ranges::stable_sort(entries, {}, place_of);
  Entries sums;
  for (const MatrixEntry& entry : entries) {
    if (!sums.empty() && place_of(sums.back()) == place_of(entry)) {
      sums.back().value += entry.value;
    } else {
      sums.push_back(entry);
    }
  }
  std::erase_if(sums, [](const MatrixEntry& entry) { return entry.value == 0; });
  return sums;
}

double value_at(const Entries& entries, std::pair<std::int64_t, std::int64_t> place) {
  const auto found = std::ranges::lower_bound(entries, place, {}, place_of);
  return found != entries.end() && place_of(*found) == place ? found->value : 0;
}

/// This rank's rows of the stored entries, and of their transpose without the diagonal.
struct Halves {
  Entries stored;
  Entries mirrored;
};

Halves distribute(bsp::World& world, const Rows& rows, Entries entries) {
  bsp::Queue<MatrixEntry> stored(world);
  bsp::Queue<MatrixEntry> mirrored(world);
  for (const auto& [row, column, value] : std::exchange(entries, {})) {
    stored.send(rows.distribution.owner(row), {row, column, value});
    if (row != column) mirrored.send(rows.distribution.owner(column), {column, row, value});
  }
  world.sync("distribute");
  return {assembled(stored.receive()), assembled(mirrored.receive())};
}

std::string find_asymmetry(const Halves& halves) {
  for (const Entries* entries : {&halves.stored, &halves.mirrored}) {
    for (const MatrixEntry& entry : *entries) {
      if (entry.row == entry.column) continue;
      const double here = value_at(halves.stored, place_of(entry));
      const double there = value_at(halves.mirrored, place_of(entry));
      if (here == there) continue;
      const double diagonal = value_at(halves.stored, {entry.row, entry.row});
      const double scale = std::max({std::abs(here), std::abs(there), std::abs(diagonal)});
      if (std::abs(here - there) <= symmetry_tolerance * scale) continue;
      return fmt::format("the matrix is not symmetric: A({0},{1}) = {2}, but A({1},{0}) = {3}",
                         entry.row + 1, entry.column + 1, here, there);
    }
  }
  return "";
}

std::string find_entry_stored_twice(const Halves& halves) {
  for (const MatrixEntry& entry : halves.mirrored) {
    if (value_at(halves.stored, place_of(entry)) == 0) continue;
    return fmt::format(
        "both A({0},{1}) and A({1},{0}) are stored, but a symmetric file holds one "
        "triangle; if it holds the whole matrix, write 'general' in the banner",
        entry.row + 1, entry.column + 1);
  }
  return "";
}

/// Stops at the first bad entry, so a file that declares a huge size but has few entries fails
/// fast.
std::string find_bad_diagonal(const Entries& entries, const Rows& rows) {
  for (std::int64_t row = rows.first; row < rows.end; ++row) {
    const double value = value_at(entries, {row, row});
    if (value > 0) continue;
    return fmt::format("the matrix is not positive definite: its diagonal entry A({0},{0}) is {1}",
                       row + 1, value);
  }
  return "";
}

}  // namespace

Matrix poisson_matrix(const bsp::World& world, std::int64_t side) {
  const Rows rows(side * side, world);
  Entries entries;
  entries.reserve(5 * (rows.end - rows.first));
  for (std::int64_t row = rows.first; row < rows.end; ++row) {
    if (row >= side) entries.push_back({row, row - side, -1});
    if (row % side > 0) entries.push_back({row, row - 1, -1});
    entries.push_back({row, row, 4});
    if (row % side < side - 1) entries.push_back({row, row + 1, -1});
    if (row + side < rows.n) entries.push_back({row, row + side, -1});
  }
  return {rows, entries};
}

Matrix load_matrix(bsp::World& world, const std::string& path) {
  auto [header, entries] = io::read_matrix_market(world, path);
  if (header.rows != header.columns) {
    throw Refusal(fmt::format("{}: the matrix is not square: it has {} rows and {} columns", path,
                              header.rows, header.columns));
  }
  if (header.rows == 0) throw Refusal(path + ": the matrix has no rows");
  if (header.symmetry == io::Symmetry::skew_symmetric) {
    throw Refusal(path + ": the matrix is not symmetric, but skew-symmetric");
  }
  const auto refuse_any = [&](const std::string& cause) {
    refuse_if_any(world, cause.empty() ? "" : path + ": " + cause);
  };

  const Rows rows(header.rows, world);
  Halves halves = distribute(world, rows, std::move(entries));
  const bool is_whole = header.symmetry == io::Symmetry::general;
  refuse_any(is_whole ? find_asymmetry(halves) : find_entry_stored_twice(halves));
  refuse_any(find_bad_diagonal(halves.stored, rows));
  if (is_whole) return {rows, halves.stored};

  Entries whole;
  whole.reserve(halves.stored.size() + halves.mirrored.size());
  std::ranges::merge(halves.stored, halves.mirrored, std::back_inserter(whole), {}, place_of,
                     place_of);
  halves = {};
  return {rows, whole};
}

Eigen::VectorXd load_vector(bsp::World& world, const std::string& path, const Rows& rows) {
  const auto [header, entries] = io::read_matrix_market(world, path);
  if (std::min(header.rows, header.columns) != 1 ||
      std::max(header.rows, header.columns) != rows.n) {
    throw Refusal(fmt::format("{}: the right-hand side is {} x {}, but the matrix needs {} x 1",
                              path, header.rows, header.columns, rows.n));
  }
  Eigen::VectorXd part = Eigen::VectorXd::Zero(rows.end - rows.first);
  bsp::Array<double> target(world, std::span(part.data(), part.size()));
  for (const auto& [row, column, value] : entries) {
    const auto [owner, place] = rows.distribution.locate(row + column);
    target.accumulate(owner, place, value);
  }
  world.sync("distribute");
  return part;
}

Eigen::VectorXd row_sums(const Matrix& matrix) {
  return matrix.local * Eigen::VectorXd::Ones(matrix.local.cols());
}

}  // namespace apps::cg
