#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <bsp/core/bytes.hpp>
#include <bsp/runtime/sendable.hpp>

namespace bsp {
namespace detail {

void require_part(int rank, std::size_t rank_count);

/// Parts, without the element type.
class PartsStorage {
 public:
  PartsStorage() = default;
  /// `ends[k]` is the offset in bytes at which rank k's part ends. The bytes start unwritten.
  PartsStorage(std::vector<std::size_t> ends, const ElementType& type);

  [[nodiscard]] MutableBytes all() const { return {data_.get(), ends_.empty() ? 0 : ends_.back()}; }
  [[nodiscard]] MutableBytes from(int rank) const;

 private:
  struct Release {
    std::size_t alignment;
    void operator()(std::byte* block) const;
  };

  std::vector<std::size_t> ends_;
  std::unique_ptr<std::byte, Release> data_;
};

}  // namespace detail

/// What each rank sent in a collective, one after the other in rank order.
template <class T>
class Parts {
 public:
  Parts() = default;
  explicit Parts(detail::PartsStorage storage) : storage_(std::move(storage)) {}

  [[nodiscard]] std::span<T> values() { return typed(storage_.all()); }
  [[nodiscard]] std::span<const T> values() const { return typed(storage_.all()); }

  /// Throws UsageError if there is no such rank.
  [[nodiscard]] std::span<T> from(int rank) { return typed(storage_.from(rank)); }
  [[nodiscard]] std::span<const T> from(int rank) const { return typed(storage_.from(rank)); }

  [[nodiscard]] std::vector<T> to_vector() const { return {values().begin(), values().end()}; }

 private:
  static std::span<T> typed(detail::MutableBytes bytes) {
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  detail::PartsStorage storage_;
};

template <class T>
  requires(!Sendable<T>)
class Parts<T> {
 public:
  Parts() = default;
  /// Rank k's part ends before values[ends[k]].
  Parts(std::vector<T> values, std::vector<std::size_t> ends)
      : values_(std::move(values)), ends_(std::move(ends)) {}

  [[nodiscard]] std::span<T> values() { return values_; }
  [[nodiscard]] std::span<const T> values() const { return values_; }
  [[nodiscard]] std::span<T> from(int rank) { return part_of(values(), rank); }
  [[nodiscard]] std::span<const T> from(int rank) const { return part_of(values(), rank); }
  [[nodiscard]] std::vector<T> to_vector() const& { return values_; }
  [[nodiscard]] std::vector<T> to_vector() && { return std::move(values_); }

 private:
  template <class Element>
  [[nodiscard]] std::span<Element> part_of(std::span<Element> all, int rank) const {
    detail::require_part(rank, ends_.size());
    return all.first(ends_[rank]).subspan(rank == 0 ? 0 : ends_[rank - 1]);
  }

  std::vector<T> values_;
  std::vector<std::size_t> ends_;
};

}  // namespace bsp
