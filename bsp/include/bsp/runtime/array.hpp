#pragma once

#include <cstddef>
#include <functional>
#include <source_location>
#include <span>

#include <bsp/runtime/detail/array_handle.hpp>

namespace bsp {

/// An array on every rank, whose elements the other ranks can write (put) and read (get).
///
///     bsp::Array<double> u(world, 100);
///     u[98] = world.rank();
///     u.put(world.next_rank(), 0, u[98]);  // rank, index there, value
///     world.sync();                        // u[0] is the previous rank's u[98]
///
/// T must be Sendable. The size may differ from rank to rank, and sizes and indices have 64 bits.
/// Every rank must construct a World's containers in the same order, between the same two syncs;
/// construction does not communicate, and the Array can be used at once. An Array can be moved but
/// not copied, and remote requests follow it through a move or swap.
///
/// Timing: puts, accumulates and gets take effect in the next sync, even if `rank` is the caller.
/// All gets read first. Then puts and accumulates are applied, in order of source rank and then of
/// issue, so the last write to an element wins.
///
/// Failure: a remote call throws UsageError at once if `rank` does not exist or the World is gone.
/// The target checks bounds in the sync, against the size it has on entering it; a request out of
/// bounds, or to a destroyed Array, makes that sync throw UsageError and fails the World.
///
/// Cost: the bytes of the values towards h, unless `rank` is the caller. Indices are not counted.
template <class T>
class Array {
 public:
  /// Allocates `size` elements on this rank, with all bytes zero. If it throws, as it may with
  /// `std::bad_alloc`, no container has been made, so this rank alone may try again with a smaller
  /// size. A large array lies in shared memory; see `Options::shared_memory`.
  Array(World& world, std::size_t size,
        std::source_location location = std::source_location::current())
      : handle_(world, detail::ContainerKind::array, detail::element_type<T>(), size, location) {
    if constexpr (detail::Addable<T>) {
      static constexpr std::plus<> add;
      handle_.set_accumulator(detail::combiner_for<T>(add), nullptr, typeid(add));
    }
  }

  /// Uses the caller's `memory` as this rank's elements, without copying it. The memory must stay
  /// valid during every sync in the Array's lifetime. Sync before the Array is destroyed at the end
  /// of the block: a put that arrives after that is an error.
  Array(World& world, std::span<T> memory,
        std::source_location location = std::source_location::current())
      : Array(world, 0, location) {
    rebind(memory);
  }

  /// An element of this rank's array. Throws UsageError if `index` is out of range, so prefer
  /// `data` or `span` in inner loops.
  [[nodiscard]] T& operator[](std::size_t index) { return handle_.at<T>(index); }
  /// The same element, read-only and also checked.
  [[nodiscard]] const T& operator[](std::size_t index) const { return handle_.at<T>(index); }

  /// The number of elements on this rank.
  [[nodiscard]] std::size_t size() const { return handle_.endpoint().size; }
  /// The address of this rank's first element. It stays valid until `resize` or `rebind`.
  [[nodiscard]] T* data() { return reinterpret_cast<T*>(handle_.endpoint().data); }
  /// The same address, read-only.
  [[nodiscard]] const T* data() const { return reinterpret_cast<T*>(handle_.endpoint().data); }
  /// This rank's elements, without bounds checks. The span stays valid until `resize` or `rebind`.
  [[nodiscard]] std::span<T> span() { return {data(), size()}; }
  /// The same elements, read-only.
  [[nodiscard]] std::span<const T> span() const { return {data(), size()}; }
  /// The start of this rank's elements, for a range-based `for`. Valid as long as `data()`.
  [[nodiscard]] T* begin() { return data(); }
  /// The address after this rank's last element.
  [[nodiscard]] T* end() { return data() + size(); }
  /// The start of this rank's elements, read-only.
  [[nodiscard]] const T* begin() const { return data(); }
  /// The address after this rank's last element, read-only.
  [[nodiscard]] const T* end() const { return data() + size(); }

  /// Changes this rank's size at once, without communication. Keeps the elements that fit and
  /// zeroes new ones; the elements may move in memory. An Array over the caller's memory can only
  /// shrink, and throws UsageError if asked to grow.
  void resize(std::size_t size) { handle_.resize(size); }

  /// Makes the caller's `memory` this rank's elements, at once and without communication. The old
  /// elements are not copied. `memory` must stay valid as for the constructor that takes a span.
  void rebind(std::span<T> memory) { handle_.rebind(std::as_writable_bytes(memory)); }

  /// Writes `value` to element `index` of `rank`'s array, at the next sync. It is copied at the
  /// call.
  void put(int rank, std::size_t index, const T& value) { handle_.put_one(rank, index, value); }
  /// Writes `values` into `rank`'s array from `index` on, at the next sync. They are copied at the
  /// call, so the caller may reuse them at once.
  void put(int rank, std::size_t index, std::span<const T> values) {
    handle_.put(rank, index, std::as_bytes(values));
  }

  /// Writes `values[i]` to element `indices[i]` of `rank`'s array, at the next sync. Both lists are
  /// copied at the call. Throws UsageError if their lengths differ.
  template <IndexSpan Indices>
  void put_indexed(int rank, const Indices& indices, std::span<const T> values) {
    handle_.put_indexed(rank, detail::IndexList(indices), std::as_bytes(values));
  }

  /// A put that may read `values` as late as the sync, which saves a copy. Until the sync returns,
  /// `values` must stay valid, and neither they nor the target elements may be touched. From 128
  /// KiB on (512 KiB in a job on several nodes) it needs no buffer at all.
  void put_unbuffered(int rank, std::size_t index, std::span<const T> values) {
    handle_.put_unbuffered(rank, index, std::as_bytes(values));
  }
  /// Rejects a temporary container at compile time.
  template <Span R>
    requires(!detail::OutlivesCall<R>)
  void put_unbuffered(int /*rank*/, std::size_t /*index*/, R&& /*values*/) {
    static_assert(
        detail::OutlivesCall<R>,
        "put_unbuffered reads its values in the sync, when a temporary is gone; give them "
        "a variable, or call put");
  }

  /// Writes `values[0]`, `values[local_stride]` and so on, up to the end of `values`, to the
  /// elements `index`, `index + stride` and so on of `rank`'s array, at the next sync, as for a
  /// column of a matrix. The values are copied at the call. Throws UsageError if a stride is 0.
  void put_strided(int rank, std::size_t index, std::size_t stride, std::span<const T> values,
                   std::size_t local_stride = 1) {
    handle_.put_strided(rank, index, stride, std::as_bytes(values), local_stride);
  }

  /// Makes accumulates set an element to `op(element, value)` instead of adding, as with
  /// `std::ranges::min`, starting with those that the next sync delivers. The Array keeps `op`.
  /// This does not communicate, but every rank must call it with the same type of `op`, at the same
  /// place in its sequence of container constructions.
  template <class Op>
  void accumulate_with(Op op) {
    const auto kept = std::make_shared<Op>(std::move(op));
    handle_.set_accumulator(detail::combiner_for<T>(*kept), kept, typeid(Op));
  }

  /// Adds `value` to element `index` of `rank`'s array, at the next sync. It is copied at the call.
  /// The order is fixed, so floating-point sums are reproducible. If T has no `operator+`, call
  /// `accumulate_with` first, or the sync throws UsageError.
  void accumulate(int rank, std::size_t index, const T& value) {
    handle_.accumulate_one(rank, index, value);
  }
  /// Likewise adds `values` to the elements from `index` on, one to each.
  void accumulate(int rank, std::size_t index, std::span<const T> values) {
    handle_.accumulate(rank, index, std::as_bytes(values));
  }

  /// Reads the element that `rank` holds on entering the next sync. The Future must live until that
  /// sync, and has the value afterwards. Each Future allocates, so give bulk gets a destination.
  Future<T> get(int rank, std::size_t index) { return handle_.get_future<T>(rank, index); }

  /// Reads the element that `rank` holds on entering the next sync. That sync writes it to `into`,
  /// which must stay valid until the sync returns.
  void get(int rank, std::size_t index, T& into) { handle_.get_one(rank, index, into); }
  /// Likewise reads as many elements as `into` has, from `index` on.
  void get(int rank, std::size_t index, std::span<T> into) {
    handle_.get(rank, index, std::as_writable_bytes(into));
  }

  /// Reads element `indices[i]` of `rank`'s array into `into[i]`, in the next sync. The indices are
  /// copied at the call; `into` must stay valid until the sync returns. Throws UsageError if the
  /// lengths differ.
  template <IndexSpan Indices>
  void get_indexed(int rank, const Indices& indices, std::span<T> into) {
    handle_.get_indexed(rank, detail::IndexList(indices), std::as_writable_bytes(into));
  }

  /// Reads the elements `index`, `index + stride` and so on of `rank`'s array into `into[0]`,
  /// `into[local_stride]` and so on, up to the end of `into`, in the next sync. `into` must stay
  /// valid until the sync returns. Throws UsageError if a stride is 0.
  void get_strided(int rank, std::size_t index, std::size_t stride, std::span<T> into,
                   std::size_t local_stride = 1) {
    handle_.get_strided(rank, index, stride, std::as_writable_bytes(into), local_stride);
  }

  /// Puts an Eigen vector, matrix, block or expression, in its storage order; include
  /// `<bsp/interop/eigen.hpp>`. The timing is that of a span.
  ///
  /// In the remote array the columns (rows, if it is row-major) start `leading_dimension` elements
  /// apart, as for a block of a larger matrix there; 0 means no gaps. Throws UsageError if it is
  /// positive but less than the length of such a column or row.
  template <detail::Dense M>
  void put(int rank, std::size_t index, const M& values, std::size_t leading_dimension = 0) {
    detail::DenseAccess<M>::put(*this, rank, index, values, leading_dimension);
  }
  /// Accumulates an Eigen vector, matrix, block or expression, laid out as for its `put`.
  template <detail::Dense M>
  void accumulate(int rank, std::size_t index, const M& values, std::size_t leading_dimension = 0) {
    detail::DenseAccess<M>::accumulate(*this, rank, index, values, leading_dimension);
  }
  /// Gets into an Eigen matrix, or a block or Map of one, laid out as for its `put`. The elements
  /// must stay valid until the sync returns.
  template <detail::Dense M>
  void get(int rank, std::size_t index, M&& into, std::size_t leading_dimension = 0) {
    static_assert(!std::is_same_v<M, typename std::remove_cvref_t<M>::PlainObject>,
                  "a get needs a destination that is still there at the sync, not a temporary");
    detail::DenseAccess<std::remove_cvref_t<M>>::get(*this, rank, index, into, leading_dimension);
  }

  /// A get that may transfer straight from the owner's array to `into`, which saves a copy. Until
  /// the sync returns, `into` must stay valid, and neither it nor the source elements may be
  /// touched. It needs no buffer from the same size on as `put_unbuffered`.
  void get_unbuffered(int rank, std::size_t index, std::span<T> into) {
    handle_.get_unbuffered(rank, index, std::as_writable_bytes(into));
  }

 private:
  detail::ArrayHandle handle_;
};

}  // namespace bsp
