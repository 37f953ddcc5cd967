#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace bsp {

/// Maps each of n global indices to the rank that owns it, and to a local index on that rank.
///
///     const auto rows = bsp::Distribution::block(10, 4);  // 3, 3, 2 and 2 indices
///     const int owner = rows.owner(7);                    // 2
///     const std::size_t local = rows.local(7);            // 1
///     const std::size_t index = rows.global(2, 1);        // 7
///
/// A rank's local indices follow the order of its global ones, and a rank may own none. A
/// Distribution is a copyable value that needs no World and never communicates. Every call throws
/// UsageError for an argument out of range.
class Distribution {
 public:
  /// Gives each rank a range of consecutive indices. The first `n % p` ranks have one more than the
  /// others.
  [[nodiscard]] static Distribution block(std::size_t n, int p);
  /// Gives index i to rank `i % p`.
  [[nodiscard]] static Distribution cyclic(std::size_t n, int p) { return block_cyclic(n, p, 1); }
  /// Gives index i to rank `(i / block_size) % p`. `block_size` must be at least 1.
  [[nodiscard]] static Distribution block_cyclic(std::size_t n, int p, std::size_t block_size);
  /// Gives rank k a range of consecutive indices in proportion to `weights[k]`, to within one
  /// index. The weights must be finite, not negative, and not all zero.
  [[nodiscard]] static Distribution weighted(std::size_t n, const std::vector<double>& weights);
  /// Gives rank k a range of `sizes[k]` consecutive indices.
  [[nodiscard]] static Distribution with_sizes(const std::vector<std::size_t>& sizes);
  /// Distributes a multidimensional array over a grid of ranks, dimension d by `axes[d]`. Global
  /// indices, ranks and local indices are all numbered in row-major order: the last axis runs
  /// fastest.
  ///
  ///     const std::vector<int> grid = bsp::balanced_grid(world.size());
  ///     const auto tiles = bsp::Distribution::product(
  ///         {bsp::Distribution::block(100, grid[0]), bsp::Distribution::block(80, grid[1])});
  ///     const int owner = tiles.owner(tiles.index_at({42, 7}));
  [[nodiscard]] static Distribution product(const std::vector<Distribution>& axes);

  /// The number of global indices, n.
  [[nodiscard]] std::size_t size() const { return size_; }
  /// The number of ranks, p.
  [[nodiscard]] int ranks() const { return ranks_; }

  /// The rank that owns the global `index`.
  [[nodiscard]] int owner(std::size_t index) const { return locate(index).rank; }
  /// The local index, on its owner, of the global `index`.
  [[nodiscard]] std::size_t local(std::size_t index) const { return locate(index).local; }
  /// The global index of `rank`'s element `local`; the inverse of `locate`.
  [[nodiscard]] std::size_t global(int rank, std::size_t local) const;
  /// The number of indices that `rank` owns.
  [[nodiscard]] std::size_t local_size(int rank) const;

  /// Where a global index lies, as `locate` returns it.
  struct Location {
    /// The rank that owns it.
    int rank;
    /// Its index among that rank's elements.
    std::size_t local;
  };
  /// Computes `owner` and `local` together, at the cost of one of them.
  [[nodiscard]] Location locate(std::size_t index) const;

  /// A number of indices from `index` on, at least 1, that follow each other on its owner too.
  [[nodiscard]] std::size_t run_length(std::size_t index) const;

  /// Whether each rank has one range of consecutive global indices, as in blocks or slabs.
  [[nodiscard]] bool is_consecutive() const {
    return ranks_ == 1 || (axes_[0].block_size == 0 && axes_[0].ranks == ranks_);
  }

  /// The global index at which `rank`'s range starts, even if it is empty; `first(p)` is n. Throws
  /// UsageError for a cyclic, block-cyclic or multidimensional distribution.
  [[nodiscard]] std::size_t first(int rank) const;

  /// The number of axes, which is 1 unless the distribution is a product.
  [[nodiscard]] std::size_t dimensions() const { return axes_.size(); }
  /// The one-dimensional distribution along an axis.
  [[nodiscard]] Distribution axis(std::size_t dimension) const;
  /// The global index of the element at `position`, which has one coordinate for each dimension.
  [[nodiscard]] std::size_t index_at(const std::vector<std::size_t>& position) const;
  /// The coordinates of `rank` in the grid of ranks, one for each dimension.
  [[nodiscard]] std::vector<int> coordinates(int rank) const;

  /// A hash that is equal, in every process, for distributions made by the same calls.
  [[nodiscard]] std::uint32_t signature() const;

 private:
  struct Axis {
    std::size_t size;
    int ranks;
    /// Positive for a block-cyclic axis, and 0 for ranges of consecutive indices.
    std::size_t block_size;
    /// For `weighted` and `with_sizes`: first(0) to first(p). Otherwise empty.
    std::vector<std::size_t> firsts;

    [[nodiscard]] std::size_t first(int rank) const;
    [[nodiscard]] std::size_t local_size(int rank) const;
    [[nodiscard]] Location locate(std::size_t index) const;
    [[nodiscard]] std::size_t global(int rank, std::size_t local) const;
  };

  explicit Distribution(std::vector<Axis> axes);
  void require_rank(int rank) const;

  std::vector<Axis> axes_;
  std::size_t size_ = 1;
  int ranks_ = 1;
};

/// Factors p into the extents of a grid of ranks, as nearly equal as possible and the largest
/// first: `balanced_grid(12)` is `{4, 3}`, and `balanced_grid(12, 3)` is `{3, 2, 2}`. Throws
/// UsageError if an argument is less than 1.
[[nodiscard]] std::vector<int> balanced_grid(int p, int dimensions = 2);

}  // namespace bsp
