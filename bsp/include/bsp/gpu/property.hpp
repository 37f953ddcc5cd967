#pragma once

#include <source_location>

#include <bsp/gpu/elements.hpp>
#include <bsp/particles/property.hpp>

namespace bsp::detail {

/// The type-erased storage of a gpu::Property.
struct DeviceColumn {
  /// Its name and type, and the rows that are on their way between ranks or to a file.
  std::shared_ptr<ParticleColumn> on_host;
  DeviceElements values;
};

/// The part of a gpu::Property that does not depend on its type.
struct DevicePropertyHandle {
  std::shared_ptr<DeviceColumn> column;
};

}  // namespace bsp::detail

namespace bsp::gpu {

template <std::size_t D>
class Particles;

/// A Property whose values live on a device: those of a rank's particles, then those of its ghosts.
///
///     bsp::gpu::Property<double> mass(atoms, "mass");
///     device.launch({.name = "double"}, atoms.size(), bsp::gpu::update(mass),
///                   [] BSP_KERNEL(std::size_t i, bsp::gpu::View<double> m) { m[i] *= 2; });
///
/// Kernels and the host reach it as they do a gpu::Array. All else is as for bsp::Property: a copy
/// is the same Property, and every rank makes the same ones in the same order.
template <class T>
class Property : public Elements<T>, public detail::DevicePropertyHandle {
  using Location = std::source_location;

 public:
  /// Makes a Property that travels with its particle. Throws UsageError if `name` is empty or
  /// taken.
  template <std::size_t D>
  Property(Particles<D>& particles, std::string_view name, Location location = Location::current())
      : Property(particles.handle_.add_column(detail::column_of<T>(name), true, location)) {}
  /// Makes a Property that stays behind: it is zero after `migrate`, and in new ghosts.
  template <std::size_t D>
  Property(Particles<D>& particles, Recomputed /*tag*/, Location location = Location::current())
      : Property(particles.handle_.add_column(detail::column_of<T>(""), false, location)) {}
  /// For internal use.
  explicit Property(const std::shared_ptr<detail::DeviceColumn>& stored)
      : Elements<T>(stored->values), DevicePropertyHandle{stored} {}
  /// Makes another handle on the same values. There are no moves, so that no Property is ever
  /// empty.
  Property(const Property&) = default;
  /// Makes this a handle on the other's values, without copying them.
  Property& operator=(const Property&) = default;
  ~Property() = default;
};

}  // namespace bsp::gpu
