#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <bsp/distribution/distribution.hpp>
#include <bsp/grid/box.hpp>
#include <bsp/runtime/pending.hpp>
#include <bsp/runtime/sendable.hpp>
#include <bsp/runtime/site.hpp>

namespace bsp {

/// Which ghosts of a Grid an exchange fills.
enum class Stencil : std::uint8_t {
  /// Those across the faces of a rank's block, as a 5-point or 7-point stencil needs.
  star,
  /// Those across its edges and corners too, as a 9-point or 27-point stencil needs.
  box
};

namespace detail {

/// The geometry of a Grid, as one rank sees it. Fewer than three dimensions are the last axes of
/// three, and the others have one point.
struct GridLayout {
  std::size_t dimensions = 3;
  Point<3> size{1, 1, 1};
  Point<3> ghosts{};
  std::array<bool, 3> periodic{};
  std::array<int, 3> ranks{1, 1, 1};
  Stencil stencil = Stencil::star;
  int rank = 0;

  /// Where the block with that coordinate starts along `axis`. Blocks are as in
  /// Distribution::block.
  [[nodiscard]] Index first_of(std::size_t axis, int coordinate) const;
  /// The coordinate of the block that has `index` along `axis`.
  [[nodiscard]] int block_of(std::size_t axis, Index index) const;
  [[nodiscard]] std::array<int, 3> coordinates_of(int any_rank) const;
  [[nodiscard]] int rank_at(const std::array<int, 3>& coordinates) const;

  /// These are as in Grid.
  [[nodiscard]] Box<3> owned(int any_rank) const;
  [[nodiscard]] Box<3> ghosted(int any_rank) const;
  [[nodiscard]] Box<3> interior() const;
  [[nodiscard]] std::vector<Box<3>> boundary() const;
  [[nodiscard]] int owner(Point<3> point) const;
  [[nodiscard]] Distribution distribution() const;

  /// As in "64 x 64 points", and "(3, 5)".
  [[nodiscard]] std::string size_text() const;
  [[nodiscard]] std::string point_text(const Point<3>& point) const;
  [[nodiscard]] std::string description() const;
  [[noreturn]] void throw_outside_field(const Point<3>& point) const;

  bool operator==(const GridLayout&) const = default;
};

class GridExchange;
struct FieldData;

/// A field's values in device memory, which exchange their ghosts by themselves.
class FieldOnDevice {
 public:
  /// Starts to fill the ghosts of `fields`, which are all on devices and fit `grid`.
  [[nodiscard]] virtual PendingHandle start_fill(const std::shared_ptr<GridExchange>& grid,
                                                 std::span<const FieldData> fields,
                                                 const Site& site) const = 0;

 protected:
  ~FieldOnDevice() = default;
};

/// A type-erased reference to a Field.
struct FieldData {
  /// Null if `on_device` is not.
  std::byte* values;
  const ElementType* type;
  const GridLayout* layout;
  const FieldOnDevice* on_device = nullptr;
};

/// A Field or a gpu::Field of D dimensions.
template <class F, std::size_t D>
concept FieldOf = F::dimensions == D && !std::is_const_v<F> && requires(const F& field) {
  { field.erased() } -> std::same_as<FieldData>;
};

/// A gpu::Field.
template <class F>
concept DeviceField = requires(F& field) {
  { field.erased_on_host(true) } -> std::same_as<FieldData>;
};

template <class T, std::size_t D>
[[nodiscard]] std::array<T, 3> as_three_axes(const std::array<T, D>& values, T filler) {
  std::array<T, 3> all{filler, filler, filler};
  std::ranges::copy(values, all.end() - D);
  return all;
}

template <std::size_t D, class T>
[[nodiscard]] std::array<T, D> last_axes(const std::array<T, 3>& all) {
  std::array<T, D> values{};
  std::copy(all.end() - D, all.end(), values.begin());
  return values;
}

template <std::size_t D>
[[nodiscard]] Box<D> last_axes(const Box<3>& box) {
  return {last_axes<D>(box.first), last_axes<D>(box.end)};
}

}  // namespace detail
}  // namespace bsp
