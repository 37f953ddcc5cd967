#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <bsp/core/bytes.hpp>
#include <bsp/runtime/sendable.hpp>

namespace bsp {
namespace detail {

/// The end offset of each rank's part. Ranks after the last non-empty part are not stored, so a
/// gather allocates no offsets except on its root.
class PartEnds {
 public:
  PartEnds() = default;
  explicit PartEnds(int rank_count) : rank_count_(rank_count) {}

  /// Appends `rank`'s part. Calls must come in increasing order of rank.
  void add(int rank, std::size_t size);
  [[nodiscard]] std::size_t total() const { return ends_.empty() ? 0 : ends_.back(); }
  /// Returns `rank`'s part of `all`. Throws UsageError if there is no such rank.
  template <class T>
  [[nodiscard]] std::span<T> part_of(std::span<T> all, int rank) const {
    if (rank < 0 || rank >= rank_count_) [[unlikely]]
      throw_no_such_rank(rank);
    if (static_cast<std::size_t>(rank) >= ends_.size()) return all.last(0);
    return all.first(ends_[rank]).subspan(rank == 0 ? 0 : ends_[rank - 1]);
  }

 private:
  [[noreturn]] void throw_no_such_rank(int rank) const;

  int rank_count_ = 0;
  std::vector<std::size_t> ends_;
};

/// The type-erased storage of Parts: one aligned allocation, and the offsets of the parts in it.
class PartsStorage {
 public:
  PartsStorage() = default;
  /// Allocates the bytes and leaves them uninitialised.
  PartsStorage(PartEnds ends_in_bytes, const ElementType& type);

  [[nodiscard]] MutableBytes all() const { return {data_.get(), ends_.total()}; }
  [[nodiscard]] MutableBytes from(int rank) const { return ends_.part_of(all(), rank); }

 private:
  struct Release {
    std::size_t alignment;
    void operator()(std::byte* block) const;
  };

  PartEnds ends_;
  std::unique_ptr<std::byte, Release> data_;
};

}  // namespace detail

/// The result of a gather or an all-to-all: the values from each rank, contiguous and in rank
/// order.
///
///     const std::vector<int> own(world.rank(), 7);  // a different length on each rank
///     const bsp::Parts<int> parts = bsp::all_gather(world, own);
///     for (int rank = 0; rank < world.size(); ++rank) world.log(parts.from(rank).size());
///
/// Parts owns the values, and its spans are valid while it lives. No call communicates. Parts of a
/// Sendable type can be moved but not copied.
template <class T>
class Parts {
 public:
  /// Makes a placeholder to assign to, which has no values and no ranks.
  Parts() = default;
  /// For internal use.
  explicit Parts(detail::PartsStorage storage) : storage_(std::move(storage)) {}

  /// The values of all ranks, concatenated in rank order.
  [[nodiscard]] std::span<T> values() { return typed(storage_.all()); }
  /// The same values, read-only.
  [[nodiscard]] std::span<const T> values() const { return typed(storage_.all()); }

  /// The values that `rank` sent, which may be none. Throws UsageError if there is no such rank.
  [[nodiscard]] std::span<T> from(int rank) { return typed(storage_.from(rank)); }
  /// The same part, read-only.
  [[nodiscard]] std::span<const T> from(int rank) const { return typed(storage_.from(rank)); }

  /// Returns a copy of `values()`.
  [[nodiscard]] std::vector<T> to_vector() const { return {values().begin(), values().end()}; }

 private:
  static std::span<T> typed(detail::MutableBytes bytes) {
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  detail::PartsStorage storage_;
};

/// Parts of a type that must be serialized, such as `std::string`. It has the same calls.
template <class T>
  requires(!Sendable<T>)
class Parts<T> {
 public:
  /// Makes a placeholder to assign to, which has no values and no ranks.
  Parts() = default;
  /// For internal use.
  Parts(std::vector<T> values, detail::PartEnds ends)
      : values_(std::move(values)), ends_(std::move(ends)) {}

  /// The values of all ranks, concatenated in rank order.
  [[nodiscard]] std::span<T> values() { return values_; }
  /// The same values, read-only.
  [[nodiscard]] std::span<const T> values() const { return values_; }
  /// The values that `rank` sent, which may be none. Throws UsageError if there is no such rank.
  [[nodiscard]] std::span<T> from(int rank) { return ends_.part_of(values(), rank); }
  /// The same part, read-only.
  [[nodiscard]] std::span<const T> from(int rank) const { return ends_.part_of(values(), rank); }
  /// Returns a copy of `values()`.
  [[nodiscard]] std::vector<T> to_vector() const& { return values_; }
  /// Moves the values out of a temporary, without copying them.
  [[nodiscard]] std::vector<T> to_vector() && { return std::move(values_); }

 private:
  std::vector<T> values_;
  detail::PartEnds ends_;
};

}  // namespace bsp
