#pragma once

#include <cstddef>
#include <functional>
#include <source_location>
#include <span>

#include <bsp/runtime/detail/array_handle.hpp>

namespace bsp {

/// An array on every rank, of any size there, which the others can write and read.
/// Every rank makes a World's containers in the same order; making one does not communicate.
///
/// Remote calls take effect at the next sync: first all gets, then puts and accumulates in order of
/// source rank and of issue. They throw UsageError at once if there is no such rank. The owner
/// checks bounds in the sync, against its size on entering it, and throws UsageError there.
/// Cost: the bytes of the values towards h, unless `rank` is this one; indices are not counted.
template <class T>
class Array {
 public:
  /// `size` elements, all bytes zero. If it throws, as std::bad_alloc, no container has been made.
  Array(World& world, std::size_t size,
        std::source_location location = std::source_location::current())
      : handle_(world, detail::ContainerKind::array, detail::element_type<T>(), size, location) {
    if constexpr (detail::Addable<T>) {
      static constexpr std::plus<> add;
      handle_.set_accumulator(detail::combiner_for<T>(add), nullptr, typeid(add));
    }
  }

  /// Over the caller's memory, which must stay valid during every sync that the Array lives
  /// through. Sync before the block's end destroys it: a put that arrives later is a mistake.
  Array(World& world, std::span<T> memory,
        std::source_location location = std::source_location::current())
      : Array(world, 0, location) {
    rebind(memory);
  }

  /// This rank's element. Throws UsageError past the end; `data` and `span` do not check.
  [[nodiscard]] T& operator[](std::size_t index) { return handle_.at<T>(index); }
  [[nodiscard]] const T& operator[](std::size_t index) const { return handle_.at<T>(index); }

  [[nodiscard]] std::size_t size() const { return handle_.endpoint().size; }
  [[nodiscard]] T* data() { return reinterpret_cast<T*>(handle_.endpoint().data); }
  [[nodiscard]] const T* data() const { return reinterpret_cast<T*>(handle_.endpoint().data); }
  [[nodiscard]] std::span<T> span() { return {data(), size()}; }
  [[nodiscard]] std::span<const T> span() const { return {data(), size()}; }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] T* end() { return data() + size(); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size(); }

  /// Local. Keeps the elements that fit and zeroes new ones; they may move.
  /// Throws UsageError rather than grow past the caller's memory.
  void resize(std::size_t size) { handle_.resize(size); }

  /// Local. From now on the Array is `memory`.
  void rebind(std::span<T> memory) { handle_.rebind(std::as_writable_bytes(memory)); }

  /// Writes into `rank`'s array from `index` on. The values are copied now.
  void put(int rank, std::size_t index, const T& value) { handle_.put_one(rank, index, value); }
  void put(int rank, std::size_t index, std::span<const T> values) {
    handle_.put(rank, index, std::as_bytes(values));
  }

  /// Writes values[i] to indices[i]. Both are copied now, and must be equally long.
  template <IndexSpan Indices>
  void put_indexed(int rank, const Indices& indices, std::span<const T> values) {
    handle_.put_indexed(rank, detail::IndexList(indices), std::as_bytes(values));
  }

  /// A put without the copy: nobody may touch either end until the sync returns.
  void put_unbuffered(int rank, std::size_t index, std::span<const T> values) {
    handle_.put_unbuffered(rank, index, std::as_bytes(values));
  }
  template <Span R>
    requires(!detail::Lasting<R>)
  void put_unbuffered(int /*rank*/, std::size_t /*index*/, R&& /*values*/) {
    static_assert(
        detail::Lasting<R>,
        "put_unbuffered reads its values in the sync, when a temporary is gone; give them "
        "a variable, or call put");
  }

  /// Writes values[0], values[local_stride], ... to index, index + stride, ..., as for a column of
  /// a matrix. The values are copied now.
  void put_strided(int rank, std::size_t index, std::size_t stride, std::span<const T> values,
                   std::size_t local_stride = 1) {
    handle_.put_strided(rank, index, stride, std::as_bytes(values), local_stride);
  }

  /// From the next sync on, an accumulate sets an element to op(element, value), where it would
  /// add. Every rank calls it, in the order of the making of containers, with the same type of
  /// `op`.
  template <class Op>
  void accumulate_with(Op op) {
    const auto kept = std::make_shared<Op>(std::move(op));
    handle_.set_accumulator(detail::combiner_for<T>(*kept), kept, typeid(Op));
  }

  /// Like `put`, but adds to what is there.
  void accumulate(int rank, std::size_t index, const T& value) {
    handle_.accumulate_one(rank, index, value);
  }
  void accumulate(int rank, std::size_t index, std::span<const T> values) {
    handle_.accumulate(rank, index, std::as_bytes(values));
  }

  /// Reads what `rank` holds on entering the sync.
  Future<T> get(int rank, std::size_t index) { return handle_.get_future<T>(rank, index); }

  /// Likewise, without a Future's allocation. `into` must stay valid until the sync returns.
  void get(int rank, std::size_t index, T& into) { handle_.get_one(rank, index, into); }
  void get(int rank, std::size_t index, std::span<T> into) {
    handle_.get(rank, index, std::as_writable_bytes(into));
  }

  /// Reads indices[i] into into[i]. The indices are copied now.
  template <IndexSpan Indices>
  void get_indexed(int rank, const Indices& indices, std::span<T> into) {
    handle_.get_indexed(rank, detail::IndexList(indices), std::as_writable_bytes(into));
  }

  /// Reads index, index + stride, ... into into[0], into[local_stride], ...
  void get_strided(int rank, std::size_t index, std::size_t stride, std::span<T> into,
                   std::size_t local_stride = 1) {
    handle_.get_strided(rank, index, stride, std::as_writable_bytes(into), local_stride);
  }

  /// With <bsp/interop/eigen.hpp>: a vector, matrix, block or expression, in its storage order. In
  /// the array its columns, or its rows if it is row-major, start `leading_dimension` apart; by
  /// default they follow each other.
  template <detail::Dense M>
  void put(int rank, std::size_t index, const M& values, std::size_t leading_dimension = 0) {
    detail::DenseAccess<M>::put(*this, rank, index, values, leading_dimension);
  }
  template <detail::Dense M>
  void accumulate(int rank, std::size_t index, const M& values, std::size_t leading_dimension = 0) {
    detail::DenseAccess<M>::accumulate(*this, rank, index, values, leading_dimension);
  }
  template <detail::Dense M>
  void get(int rank, std::size_t index, M&& into, std::size_t leading_dimension = 0) {
    static_assert(!std::is_same_v<M, typename std::remove_cvref_t<M>::PlainObject>,
                  "a get needs a destination that is still there at the sync, not a temporary");
    detail::DenseAccess<std::remove_cvref_t<M>>::get(*this, rank, index, into, leading_dimension);
  }

  /// A get without the owner's copy: nobody may touch either end until the sync returns.
  void get_unbuffered(int rank, std::size_t index, std::span<T> into) {
    handle_.get_unbuffered(rank, index, std::as_writable_bytes(into));
  }

 private:
  detail::ArrayHandle handle_;
};

}  // namespace bsp
