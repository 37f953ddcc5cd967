#pragma once

#include <initializer_list>

#include <bsp/gpu/detail/ghost_combining.hpp>
#include <bsp/gpu/property.hpp>
#include <bsp/particles/particles.hpp>

namespace bsp::detail {

class DeviceParticleSet;

/// The part of gpu::Particles that does not depend on D.
class DeviceParticlesHandle {
 public:
  DeviceParticlesHandle(const gpu::Device& device, const ParticlesHandle& on_host,
                        std::source_location location);
  // There are no moves, so that no Particles is ever empty.
  DeviceParticlesHandle(const DeviceParticlesHandle&) = default;
  DeviceParticlesHandle& operator=(const DeviceParticlesHandle&) = default;
  ~DeviceParticlesHandle() = default;

  [[nodiscard]] std::shared_ptr<DeviceColumn> ids() const;
  [[nodiscard]] std::shared_ptr<DeviceColumn> positions() const;
  [[nodiscard]] std::shared_ptr<DeviceColumn> add_column(ParticleColumn column, bool needs_name,
                                                         std::source_location location) const;
  [[nodiscard]] std::size_t size() const;

  void add(std::size_t count) const;
  void select(gpu::Access<const std::size_t> indices) const;
  void migrate(const Site& site) const;
  void build_ghosts(const Site& site) const;
  /// With a `combiner`, the exchange is a reverse one.
  Pending<void> start(std::span<const DevicePropertyHandle> properties, const Site& site,
                      GhostCombiner combiner = {}) const;

 private:
  std::shared_ptr<DeviceParticleSet> set_;
};

}  // namespace bsp::detail

namespace bsp::gpu {

/// Particles that live on a device. Only those that change rank, and the ghosts, leave it.
///
///     bsp::gpu::Particles<3> atoms(device, world, {.high = side, .ghost_width = 2.8});
///     const std::size_t first = atoms.add(count);
///     device.launch({.name = "place"}, count, update(atoms.ids(), first),
///                   update(atoms.positions(), first), place);
///     atoms.migrate();
///     atoms.build_ghosts();
///
/// The calls mean and throw what those of bsp::Particles do, unless it is said here, and a rank
/// without a GPU may use those in its place. An exchange sends what the launches before its start
/// leave, and those after its wait see the result; `gpu::Field` says when its messages leave.
///
/// Cost: that of the same call of bsp::Particles, and of the copies between the device and the
/// host.
template <std::size_t D>
class Particles {
  using Handle = detail::DevicePropertyHandle;

 public:
  /// A point in the coordinates of the Domain.
  using Position = std::array<double, D>;

  /// Starts with no particles, in equal blocks. Collective; ends the superstep.
  Particles(Device& device, World& world, const Domain<D>& domain,
            Site site = std::source_location::current())
      : Particles(device, bsp::Particles<D>(world, domain, site), site) {}
  /// Starts with no particles, in the blocks of `grid`. Collective; ends the superstep.
  Particles(Device& device, World& world, const Grid<D>& grid, const Domain<D>& domain,
            Site site = std::source_location::current())
      : Particles(device, bsp::Particles<D>(world, grid, domain, site), site) {}

  /// The number of particles that this rank owns. It does not wait for the device.
  [[nodiscard]] std::size_t size() const { return handle_.size(); }
  /// The number of this rank's ghosts, which follow the owned particles in every Property.
  [[nodiscard]] std::size_t ghost_count() const { return ids_.size() - size(); }
  /// The ids, for a kernel or the host to write after `add`.
  [[nodiscard]] Property<std::int64_t>& ids() { return ids_; }
  /// The ids, for reading only.
  [[nodiscard]] const Property<std::int64_t>& ids() const { return ids_; }
  /// The positions. A ghost across a periodic border has that of the image that is near this rank.
  [[nodiscard]] Property<Position>& positions() { return positions_; }
  /// The positions, for reading only.
  [[nodiscard]] const Property<Position>& positions() const { return positions_; }

  /// The low corner of this rank's block, which belongs to the block.
  [[nodiscard]] Position low() const { return on_host_.low(); }
  /// The high corner of this rank's block, which does not belong to it.
  [[nodiscard]] Position high() const { return on_host_.high(); }
  /// The rank that a particle at `position` belongs to. It runs on the host, not in a kernel.
  [[nodiscard]] int owner(const Position& position) const { return on_host_.owner(position); }

  /// Adds `count` particles whose bytes are all zero, and returns the index of the first. A kernel,
  /// or the host, then writes their ids, positions and properties. It drops the ghosts, and waits
  /// for the device only if a property has to grow.
  std::size_t add(std::size_t count) {
    handle_.add(count);
    return size() - count;
  }
  /// Keeps the particles at `read(indices)`, in that order, such as the one that `sort_by_key`
  /// gives. It waits for the device. It needs room for a copy of all properties, which it keeps.
  void select(Access<const std::size_t> indices) { handle_.select(indices); }

  /// Moves each particle to its owner, and waits for the device. Only those that have left the
  /// block are copied to the host. They come after those that stay, even if a periodic border
  /// brings them back to this rank.
  void migrate(Site site = std::source_location::current()) { handle_.migrate(site); }
  /// Chooses the ghosts on the device, in the same order as on the host, and waits for the device.
  /// Their values travel through the host.
  void build_ghosts(Site site = std::source_location::current()) { handle_.build_ghosts(site); }

  /// Sets the ghosts' values of some properties to their owners', in one message to each neighbour.
  void fill_ghosts(std::initializer_list<Handle> properties,
                   Site site = std::source_location::current()) {
    start_fill_ghosts(properties, site).wait();
  }
  /// Fills the ghosts of one property.
  template <class T>
  void fill_ghosts(const Property<T>& property, Site site = std::source_location::current()) {
    start_fill_ghosts(property, site).wait();
  }
  /// Starts a `fill_ghosts` of some properties. Their ghosts are undefined until the result's
  /// `wait`.
  Pending<void> start_fill_ghosts(std::initializer_list<Handle> properties,
                                  Site site = std::source_location::current()) {
    return handle_.start(properties, site);
  }
  /// Starts a `fill_ghosts` of one property.
  template <class T>
  Pending<void> start_fill_ghosts(const Property<T>& property,
                                  Site site = std::source_location::current()) {
    return handle_.start({static_cast<const Handle*>(&property), 1}, site);
  }

  /// Combines the ghosts' values into their owners', in order of source rank. The default adds; any
  /// other `op` must be callable in a kernel.
  template <class T, class Op = detail::ElementwisePlus>
  void reduce_ghosts(const Property<T>& property, Op op = {},
                     Site site = std::source_location::current()) {
    start_reduce_ghosts(property, op, site).wait();
  }
  /// Starts a `reduce_ghosts`, which the result's `wait` completes.
  template <class T, class Op = detail::ElementwisePlus>
  Pending<void> start_reduce_ghosts(const Property<T>& property, Op op = {},
                                    Site site = std::source_location::current()) {
    return handle_.start({static_cast<const Handle*>(&property), 1}, site,
                         detail::ghost_combiner<T>(op));
  }

  /// For internal use.
  [[nodiscard]] const detail::ParticlesHandle& erased() const { return on_host_.erased(); }

 private:
  template <class>
  friend class Property;

  Particles(Device& device, const bsp::Particles<D>& on_host, const Site& site)
      : on_host_(on_host),
        handle_(device, on_host_.erased(), site.location),
        ids_(handle_.ids()),
        positions_(handle_.positions()) {}

  bsp::Particles<D> on_host_;
  detail::DeviceParticlesHandle handle_;
  Property<std::int64_t> ids_;
  Property<Position> positions_;
};

}  // namespace bsp::gpu
