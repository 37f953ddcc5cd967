#pragma once

#include <string>

#include <Eigen/Core>

#include <bsp/bsp.hpp>

/// \file
/// Lets Eigen's dense types be used in an Array's put, accumulate and get, in the collectives, and
/// as values of a Var or a Queue. Link to `bsp::eigen`.
///
///     bsp::Array<double> a(world, 16);
///     bsp::as_matrix(a, 4, 4).setIdentity();
///     a.put(world.next_rank(), 0, Eigen::Matrix2d::Ones(), 4);  // the top left 2 x 2 block
///     Eigen::VectorXd x = Eigen::VectorXd::Ones(8);
///     bsp::all_reduce(world, x, std::plus<>());  // in place; also delivers the put
///
/// A Var, a Queue and the gathers carry whole matrices, with their sizes.
///
/// The broadcast, the reductions and the scan here work element by element: the size must be the
/// same on all ranks, and `op` takes scalars. They change a writable matrix, block or Map in place,
/// and return it. They leave a const matrix, a temporary matrix or a read-only expression
/// unchanged, and return a new matrix.
///
/// Cost: that of the forms for a span, in broadcast.hpp and reduce.hpp, whose timing and failures
/// they also have.

namespace bsp {
namespace detail {

template <class Derived>
void take_dense(const Eigen::DenseBase<Derived>& values);

template <class M>
  requires requires(const M& values) { detail::take_dense(values); }
struct DenseAccess<M> {
  using Scalar = typename M::Scalar;
  using Plain = typename M::PlainObject;

  template <class T>
  static void put(Array<T>& array, int rank, std::size_t index, const M& values,
                  std::size_t leading) {
    const auto& lying = evaluated(values);
    for_each_line<T>(lying, index, leading, [&](std::size_t at, auto line, std::size_t stride) {
      if (stride == 1) return array.put(rank, at, line);
      array.put_strided(rank, at, 1, line, stride);
    });
  }

  template <class T>
  static void accumulate(Array<T>& array, int rank, std::size_t index, const M& values,
                         std::size_t leading) {
    const Plain& packed = values;
    for_each_line<T>(packed, index, leading, [&](std::size_t at, auto line, std::size_t) {
      array.accumulate(rank, at, line);
    });
  }

  template <class T>
  static void get(Array<T>& array, int rank, std::size_t index, M& into, std::size_t leading) {
    static_assert(has_address && (M::Flags & Eigen::LvalueBit) != 0,
                  "a get needs a matrix, or a block or Map of one, to write into");
    for_each_line<T>(into, index, leading, [&](std::size_t at, auto line, std::size_t stride) {
      if (stride == 1) return array.get(rank, at, line);
      array.get_strided(rank, at, 1, line, stride);
    });
  }

  /// Calls `change` with all elements as one contiguous span. If they are not contiguous, it works
  /// on a copy and writes that back.
  template <class Change>
  static void change_in_place(M& values, Change change) {
    if constexpr (has_address) {
      if (is_packed(values)) return change(std::span(values.data(), values.size()));
    }
    Plain copy = values;
    change(std::span(copy.data(), copy.size()));
    values = copy;
  }

 private:
  static constexpr bool has_address = (M::Flags & Eigen::DirectAccessBit) != 0;

  static decltype(auto) evaluated(const M& values) {
    if constexpr (has_address) {
      return values;
    } else {
      return Plain(values);
    }
  }

  template <class Evaluated>
  static bool is_packed(const Evaluated& values) {
    return values.innerStride() == 1 &&
           (values.outerSize() <= 1 || values.outerStride() == values.innerSize());
  }

  /// Calls `visit(index, line, stride)` for each column, or each row if `values` is row-major. If
  /// the elements are contiguous both here and in the Array, it makes one call for all of them.
  template <class T, class Evaluated, class Visit>
  static void for_each_line(Evaluated& values, std::size_t index, std::size_t leading,
                            Visit visit) {
    static_assert(std::is_same_v<T, Scalar>,
                  "the Array's elements must be of the matrix's scalar type");
    const auto length = static_cast<std::size_t>(values.innerSize());
    if (leading == 0) leading = length;
    if (leading < length)
      throw UsageError("the leading dimension " + std::to_string(leading) +
                       " is less than the matrix's own, " + std::to_string(length));
    if (values.size() == 0 || (leading == length && is_packed(values)))
      return visit(index, std::span(values.data(), values.size()), 1);
    const auto stride = static_cast<std::size_t>(values.innerStride());
    for (Eigen::Index line = 0; line < values.outerSize(); ++line) {
      visit(index + (line * leading),
            std::span(values.data() + (line * values.outerStride()), ((length - 1) * stride) + 1),
            stride);
    }
  }
};

/// Serializes a matrix as its numbers of rows and columns, followed by its elements.
template <class Plain>
struct DenseArchiver {
  using Shape = std::array<Eigen::Index, 2>;

  [[nodiscard]] static std::string save(const Plain& matrix) {
    const Bytes elements = std::as_bytes(std::span(matrix.data(), matrix.size()));
    std::string archive(sizeof(Shape) + elements.size(), '\0');
    copy_bytes(
        store(reinterpret_cast<std::byte*>(archive.data()), Shape{matrix.rows(), matrix.cols()}),
        elements);
    return archive;
  }

  [[nodiscard]] static Plain load(Bytes archive) {
    const auto [rows, columns] = detail::load<Shape>(archive.data());
    Plain matrix;
    matrix.resize(rows, columns);
    copy_bytes(reinterpret_cast<std::byte*>(matrix.data()), archive.subspan(sizeof(Shape)));
    return matrix;
  }
};

template <Sendable Scalar, int... Sizes>
struct Archiver<Eigen::Matrix<Scalar, Sizes...>> : DenseArchiver<Eigen::Matrix<Scalar, Sizes...>> {
};
template <Sendable Scalar, int... Sizes>
struct Archiver<Eigen::Array<Scalar, Sizes...>> : DenseArchiver<Eigen::Array<Scalar, Sizes...>> {};

template <class M>
concept OwnsElements =
    std::is_same_v<std::remove_cvref_t<M>, typename std::remove_cvref_t<M>::PlainObject>;

/// An argument whose modification the caller can see: not const, not a read-only expression, and
/// not a temporary matrix.
template <class M>
concept DenseInPlace = Dense<M> && !std::is_const_v<std::remove_reference_t<M>> &&
                       (std::remove_cvref_t<M>::Flags & Eigen::LvalueBit) != 0 &&
                       (std::is_lvalue_reference_v<M> || !OwnsElements<M>);

template <class M>
concept DenseCopied = Dense<M> && !DenseInPlace<M>;

/// Applies `change` to `values` if they are DenseInPlace, and otherwise to a copy. Returns
/// whichever it changed.
template <class M, class Change>
decltype(auto) changed(M&& values, Change change) {
  using Bare = std::remove_cvref_t<M>;
  using Plain = typename Bare::PlainObject;
  if constexpr (DenseCopied<M>) {
    Plain copy = std::forward<M>(values);
    DenseAccess<Plain>::change_in_place(copy, change);
    return copy;
  } else {
    DenseAccess<Bare>::change_in_place(values, change);
    return static_cast<M>(std::forward<M>(values));
  }
}

}  // namespace detail

/// Returns an `Eigen::Map` of this rank's elements, without copying them. It is valid until the
/// Array is resized, rebound or destroyed.
template <class T>
[[nodiscard]] Eigen::Map<Eigen::VectorX<T>> as_vector(Array<T>& array) {
  return {array.data(), static_cast<Eigen::Index>(array.size())};
}

/// The same Map, read-only.
template <class T>
[[nodiscard]] Eigen::Map<const Eigen::VectorX<T>> as_vector(const Array<T>& array) {
  return {array.data(), static_cast<Eigen::Index>(array.size())};
}

/// Returns an `Eigen::Map` of this rank's first `rows * columns` elements, valid as long as that of
/// `as_vector`. `Order` is `Eigen::ColMajor` or `Eigen::RowMajor`. Throws UsageError if an extent
/// is negative or the Array has too few elements.
template <int Order = Eigen::ColMajor, class A>
[[nodiscard]] auto as_matrix(A& array, Eigen::Index rows, Eigen::Index columns) {
  using T = std::remove_pointer_t<decltype(array.data())>;
  using Matrix = Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Order>;
  if (rows < 0 || columns < 0 || (rows > 0 && std::cmp_greater(columns, array.size() / rows))) {
    throw UsageError("as_matrix of " + std::to_string(rows) + " x " + std::to_string(columns) +
                     " on an Array of " + std::to_string(array.size()));
  }
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Matrix, Matrix>>(array.data(),
                                                                                  rows, columns);
}

/// Returns an `Eigen::Map` of a row of a Field, such as `u.owned()[i]` in 2D. Its element 0 is the
/// first point of the view's box.
template <class T>
[[nodiscard]] auto as_vector(const FieldView<T, 1>& view) {
  using Vector = Eigen::VectorX<std::remove_const_t<T>>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Vector, Vector>>(
      view.data(), view.box().extent(0));
}

/// Returns a row-major `Eigen::Map` of a plane of a Field, such as `u.owned()` in 2D or
/// `u.owned()[i]` in 3D. Its element (0, 0) is the first point of the view's box.
template <class T>
[[nodiscard]] auto as_matrix(const FieldView<T, 2>& view) {
  using Matrix =
      Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Matrix, Matrix>, Eigen::Unaligned,
                    Eigen::OuterStride<>>(view.data(), view.box().extent(0), view.box().extent(1),
                                          Eigen::OuterStride<>(view.strides()[0]));
}

/// Overwrites a writable matrix, block or Map with `root`'s, and returns it.
template <detail::DenseInPlace M>
decltype(auto) broadcast(World& world, M&& values, int root = 0,
                         Site site = std::source_location::current()) {
  return detail::changed(std::forward<M>(values),
                         [&](auto all) { broadcast(world, all, root, site); });
}

/// Overwrites a writable matrix, block or Map with the combination of all ranks', and returns it.
template <detail::DenseInPlace M, class Op>
decltype(auto) all_reduce(World& world, M&& values, Op op,
                          Site site = std::source_location::current()) {
  return detail::changed(std::forward<M>(values),
                         [&](auto all) { all_reduce(world, all, op, site); });
}

/// Overwrites a writable matrix, block or Map on `root` with the combination of all ranks', and
/// returns it. On the other ranks it is unchanged.
template <detail::DenseInPlace M, class Op>
decltype(auto) reduce(World& world, M&& values, Op op, int root = 0,
                      Site site = std::source_location::current()) {
  return detail::changed(std::forward<M>(values),
                         [&](auto all) { reduce(world, all, op, root, site); });
}

/// Overwrites a writable matrix, block or Map on rank k with the combination of those of ranks 0 to
/// k, and returns it.
template <detail::DenseInPlace M, class Op>
decltype(auto) inclusive_scan(World& world, M&& values, Op op,
                              Site site = std::source_location::current()) {
  return detail::changed(std::forward<M>(values),
                         [&](auto all) { inclusive_scan(world, all, op, site); });
}

/// Returns `root`'s constant, temporary or expression as a new matrix.
template <detail::DenseCopied M>
[[nodiscard]] auto broadcast(World& world, M&& values, int root = 0,
                             Site site = std::source_location::current()) {
  return detail::changed(std::forward<M>(values),
                         [&](auto all) { broadcast(world, all, root, site); });
}

/// Returns the combination of all ranks' constants, temporaries or expressions as a new matrix.
template <detail::DenseCopied M, class Op>
[[nodiscard]] auto all_reduce(World& world, M&& values, Op op,
                              Site site = std::source_location::current()) {
  return detail::changed(std::forward<M>(values),
                         [&](auto all) { all_reduce(world, all, op, site); });
}

/// Returns the combination of all ranks' constants, temporaries or expressions as a new matrix on
/// `root`, and a copy of the argument elsewhere.
template <detail::DenseCopied M, class Op>
[[nodiscard]] auto reduce(World& world, M&& values, Op op, int root = 0,
                          Site site = std::source_location::current()) {
  return detail::changed(std::forward<M>(values),
                         [&](auto all) { reduce(world, all, op, root, site); });
}

/// Returns on rank k the combination of the constants, temporaries or expressions of ranks 0 to k,
/// as a new matrix.
template <detail::DenseCopied M, class Op>
[[nodiscard]] auto inclusive_scan(World& world, M&& values, Op op,
                                  Site site = std::source_location::current()) {
  return detail::changed(std::forward<M>(values),
                         [&](auto all) { inclusive_scan(world, all, op, site); });
}

}  // namespace bsp
