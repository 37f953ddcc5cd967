#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace bsp {

/// Says which rank owns each of n indices, and where among its own it keeps it. A rank keeps its
/// indices in rising order, and may have none. Every call throws UsageError for an argument out of
/// range. Nothing here communicates.
class Distribution {
 public:
  /// Consecutive indices. The first n % p ranks have one more than the others.
  [[nodiscard]] static Distribution block(std::size_t n, int p);
  /// Index i on rank i % p.
  [[nodiscard]] static Distribution cyclic(std::size_t n, int p) { return block_cyclic(n, p, 1); }
  /// Blocks of `block_size`, dealt out in turn.
  [[nodiscard]] static Distribution block_cyclic(std::size_t n, int p, std::size_t block_size);
  /// Consecutive indices, as many as each rank's weight is of the sum, to within one.
  [[nodiscard]] static Distribution weighted(std::size_t n, const std::vector<double>& weights);
  /// Consecutive indices, sizes[k] of them on rank k.
  [[nodiscard]] static Distribution with_sizes(const std::vector<std::size_t>& sizes);
  /// An array of several dimensions over a grid of ranks, each dimension distributed on its own.
  /// Indices, ranks and local indices all run row by row, the last axis fastest.
  [[nodiscard]] static Distribution product(const std::vector<Distribution>& axes);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] int ranks() const { return ranks_; }

  [[nodiscard]] int owner(std::size_t index) const { return locate(index).rank; }
  /// The place of `index` among its owner's.
  [[nodiscard]] std::size_t local(std::size_t index) const { return locate(index).local; }
  [[nodiscard]] std::size_t global(int rank, std::size_t local) const;
  [[nodiscard]] std::size_t local_size(int rank) const;

  struct Location {
    int rank;
    std::size_t local;
  };
  /// `owner` and `local` at the price of one.
  [[nodiscard]] Location locate(std::size_t index) const;

  /// Where `rank`'s consecutive indices start, even if it has none; for rank p, where the last end.
  /// For block, weighted and with_sizes only.
  [[nodiscard]] std::size_t first(int rank) const;

  [[nodiscard]] std::size_t dimensions() const { return axes_.size(); }
  [[nodiscard]] Distribution axis(std::size_t dimension) const;
  /// The index of the element at `position`, which has a number for each dimension.
  [[nodiscard]] std::size_t index_at(const std::vector<std::size_t>& position) const;
  /// The place of `rank` in the grid.
  [[nodiscard]] std::vector<int> coordinates(int rank) const;

  /// Equal for distributions that were made alike.
  [[nodiscard]] std::uint32_t signature() const;

 private:
  struct Axis {
    std::size_t size;
    int ranks;
    /// Above 0 for block-cyclic.
    std::size_t block_size;
    /// For uneven consecutive indices: `first` of every rank, and of p.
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

/// Factors of p for a grid of ranks, as near to each other as can be, the largest first.
[[nodiscard]] std::vector<int> balanced_grid(int p, int dimensions = 2);

}  // namespace bsp
