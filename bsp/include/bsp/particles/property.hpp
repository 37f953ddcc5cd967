#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <bsp/core/number_format.hpp>
#include <bsp/runtime/sendable.hpp>

namespace bsp {

template <std::size_t D>
class Particles;

/// Marks a Property that is computed anew from others, such as a force.
inline constexpr struct Recomputed {
} recomputed;  ///< Pass it to a Property's constructor in place of a name.

namespace detail {

/// The type-erased storage of a Property: the values of the owned particles, then of the ghosts.
struct ParticleColumn {
  /// Empty if it is `recomputed`.
  std::string name;
  const ElementType* type;
  NumberFormat format;
  std::vector<std::byte> bytes{};
  std::size_t owned_count = 0;

  [[nodiscard]] bool is_carried() const { return !name.empty(); }
  [[nodiscard]] std::size_t width() const { return type->size_bytes; }
};

template <class T>
[[nodiscard]] ParticleColumn column_of(std::string_view name) {
  return {std::string(name), &element_type<T>(), number_format<T>()};
}

/// The part of a Property that does not depend on its type.
class PropertyHandle {
 public:
  explicit PropertyHandle(std::shared_ptr<ParticleColumn> column) : column_(std::move(column)) {}
  // There are no moves, so that no Property is ever empty.
  PropertyHandle(const PropertyHandle&) = default;
  PropertyHandle& operator=(const PropertyHandle&) = default;
  ~PropertyHandle() = default;

  [[nodiscard]] const std::shared_ptr<ParticleColumn>& column() const { return column_; }

 private:
  std::shared_ptr<ParticleColumn> column_;
};

}  // namespace detail

/// A value of type T for each of a rank's Particles, and after those for each of its ghosts.
///
///     bsp::Property<std::array<double, 3>> velocity(atoms, "velocity");
///     bsp::Property<std::array<double, 3>> force(atoms, bsp::recomputed);
///     for (std::size_t i = 0; i < atoms.size(); ++i) velocity[i][0] += dt * force[i][0];
///
/// Every rank makes the same properties in the same order, which does not communicate. New values
/// have all bytes zero. A copy is the same Property, and the values go with the last copy. Spans
/// and references are valid until the particles are added to, selected, migrated or get new ghosts.
template <class T>
class Property : public detail::PropertyHandle {
  static_assert(alignof(T) <= __STDCPP_DEFAULT_NEW_ALIGNMENT__,
                "a Property's type may be aligned to at most 16 bytes");

 public:
  /// Makes a Property that travels with its particle, to other ranks, into ghosts and into
  /// checkpoints. Throws UsageError if `name` is empty or taken.
  template <std::size_t D>
  Property(Particles<D>& particles, std::string_view name)
      : PropertyHandle(particles.handle_.add_column(detail::column_of<T>(name), true)) {}
  /// Makes a Property that stays behind: it is zero after `migrate`, and in new ghosts.
  template <std::size_t D>
  Property(Particles<D>& particles, Recomputed /*tag*/)
      : PropertyHandle(particles.handle_.add_column(detail::column_of<T>(""), false)) {}
  /// For internal use.
  explicit Property(std::shared_ptr<detail::ParticleColumn> column)
      : PropertyHandle(std::move(column)) {}

  /// The value of the particle or ghost at `index`. Bounds are not checked.
  T& operator[](std::size_t index) const { return data()[index]; }
  /// The values of the particles that this rank owns, without the ghosts'.
  [[nodiscard]] std::span<T> owned() const { return {data(), column()->owned_count}; }
  /// The owned values, followed by the ghosts'.
  [[nodiscard]] std::span<T> all() const { return {data(), column()->bytes.size() / sizeof(T)}; }

 private:
  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(column()->bytes.data()); }
};

}  // namespace bsp
