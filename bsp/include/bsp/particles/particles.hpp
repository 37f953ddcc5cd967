#pragma once

#include <initializer_list>
#include <source_location>

#include <bsp/distribution/accumulator.hpp>
#include <bsp/distribution/per_axis.hpp>
#include <bsp/grid/grid.hpp>
#include <bsp/particles/property.hpp>
#include <bsp/runtime/world.hpp>

namespace bsp {

/// The box in which Particles move, and how it is cut.
///
///     bsp::Domain<3> box{.high = {40, 40, 80}, .periodic = true};
///     box.ghost_width = cutoff + skin;
///     bsp::Particles<3> atoms(world, box);
template <std::size_t D>
struct Domain {
  static_assert(D >= 1 && D <= 3, "a domain has 1, 2 or 3 dimensions");

  /// The low corner of the box. Like the other settings by axis, it takes one value for all axes or
  /// one for each.
  PerAxis<double, D> low = 0;
  /// The high corner of the box, which must lie above `low` along every axis.
  PerAxis<double, D> high = 1;
  /// Whether an axis wraps round. Beyond a bounded axis, a particle belongs to the nearest block.
  PerAxis<bool, D> periodic = false;
  /// A rank has ghosts of all particles within this distance of its block, along each axis. It may
  /// be wider than a block, or than the box.
  double ghost_width = 0;
  /// The number of ranks along each axis. Where it is 0, bsp chooses it, as in GridOptions.
  PerAxis<int, D> ranks = 0;
};

namespace detail {

class ParticleSet;

/// A Domain, whatever its D.
struct DomainAxes {
  std::span<const double> low;
  std::span<const double> high;
  std::span<const bool> periodic;
  double ghost_width;
  std::span<const int> ranks;
  /// The points of the Grid whose blocks it has. Empty for equal blocks.
  std::span<const Index> cells;
};

/// The part of Particles that does not depend on D.
class ParticlesHandle {
 public:
  ParticlesHandle(World& world, const DomainAxes& domain, ParticleColumn positions,
                  const Site& site);
  // There are no moves, so that no Particles is ever empty.
  ParticlesHandle(const ParticlesHandle&) = default;
  ParticlesHandle& operator=(const ParticlesHandle&) = default;
  ~ParticlesHandle() = default;

  [[nodiscard]] ParticleSet& set() const { return *set_; }
  [[nodiscard]] std::shared_ptr<ParticleColumn> ids() const;
  [[nodiscard]] std::shared_ptr<ParticleColumn> positions() const;
  [[nodiscard]] std::shared_ptr<ParticleColumn> add_column(ParticleColumn column,
                                                           bool needs_name) const;
  [[nodiscard]] double edge(std::size_t axis, int side) const;
  [[nodiscard]] int owner(std::span<const double> position) const;

  [[nodiscard]] std::size_t add(std::int64_t id, std::span<const double> position) const;
  void select(const IndexList& indices) const;
  void migrate(const Site& site) const;
  void build_ghosts(const Site& site) const;
  /// With an `accumulator`, the exchange is a reverse one, and `op` keeps that alive.
  Pending<void> start(std::span<const PropertyHandle> properties, const Site& site,
                      const Accumulator& accumulator = {}, std::shared_ptr<void> op = {}) const;

 private:
  std::shared_ptr<ParticleSet> set_;
};

}  // namespace detail

/// Particles in a box of 1 to 3 dimensions that is cut into blocks, one for each rank.
///
///     bsp::Particles<3> atoms(world, {.high = side, .periodic = true, .ghost_width = 2.8});
///     bsp::Property<std::array<double, 3>> velocity(atoms, "velocity");
///     velocity[atoms.add(id, {x, y, z})] = {vx, vy, vz};  // on any rank
///     atoms.migrate();                                    // to their owners
///     atoms.build_ghosts();
///     atoms.fill_ghosts(atoms.positions());               // after each small move
///
/// Each particle has an id, a position, and a value of each Property. A rank holds its own at the
/// indices below `size()`, and its ghosts after them. Their order depends only on p and on the
/// calls that were made. The blocks are equal in volume, so a system that fills only part of its
/// box is unbalanced.
///
/// The object keeps a pointer to the World, which must outlive it and must not be moved. A copy is
/// the same Particles.
template <std::size_t D>
class Particles {
 public:
  /// A point in the coordinates of the Domain.
  using Position = std::array<double, D>;

  /// Starts with no particles, in equal blocks. Collective; ends the superstep. Throws UsageError
  /// if the box is empty or not finite, the ghost width is negative, `domain.ranks` does not fit,
  /// or the ranks' arguments differ.
  ///
  /// Cost: one superstep with two barriers.
  Particles(World& world, const Domain<D>& domain, Site site = std::source_location::current())
      : Particles(world, domain, std::span<const Index>(), site) {}

  /// Starts with no particles, in the blocks of `grid`, as particle-in-cell codes need. The box is
  /// divided into a cell for each point, and a rank owns the particles in the cells of its points.
  /// An axis is periodic if it is in either, and `domain.ranks` is not used. Also throws UsageError
  /// if the grid has an empty block. Equal blocks would not line up with the grid's unless the
  /// sizes divide. A deposit that reaches a corner's ghost needs `Stencil::box`.
  Particles(World& world, const Grid<D>& grid, const Domain<D>& domain,
            Site site = std::source_location::current())
      : Particles(world, cut_like(grid, domain), grid.size(), site) {}

  /// The number of particles that this rank owns.
  [[nodiscard]] std::size_t size() const { return ids_.owned().size(); }
  /// The number of this rank's ghosts. It is 0 after `add`, `select` or `migrate`, until
  /// `build_ghosts`.
  [[nodiscard]] std::size_t ghost_count() const { return ids_.all().size() - size(); }
  /// The ids that `add` was given, of the owned particles and then of the ghosts.
  [[nodiscard]] const Property<std::int64_t>& ids() const { return ids_; }
  /// The positions, which the program may change. A ghost across a periodic border has the position
  /// of the image that is near this rank.
  [[nodiscard]] const Property<Position>& positions() const { return positions_; }

  /// The low corner of this rank's block, which belongs to the block.
  [[nodiscard]] Position low() const { return corner(0); }
  /// The high corner of this rank's block, which does not belong to it.
  [[nodiscard]] Position high() const { return corner(1); }
  /// The rank that a particle there belongs to. Beyond a bounded axis, that is the nearest block's.
  /// Throws UsageError if `position` is not finite.
  [[nodiscard]] int owner(const Position& position) const { return handle_.owner(position); }

  /// Adds a particle to this rank, wherever it lies, and returns its index. A checkpoint lists the
  /// particles in order of `id`. Like `select`, it drops this rank's ghosts and does not
  /// communicate.
  std::size_t add(std::int64_t id, const Position& position) { return handle_.add(id, position); }
  /// Keeps the particles at `indices`, in that order: it sorts, removes or copies. Throws
  /// UsageError for an index that is not below `size()`.
  template <IndexSpan Indices>
  void select(const Indices& indices) {
    handle_.select(detail::IndexList(indices));
  }

  /// Wraps the positions into the periodic axes, and moves each particle to its owner, however far.
  /// It drops the ghosts. The order is as in `bsp::migrate`. Collective; ends the superstep. Throws
  /// UsageError, which names the particle, if a position is not finite.
  ///
  /// Cost: one superstep, in which h counts the particles that change rank.
  void migrate(Site site = std::source_location::current()) { handle_.migrate(site); }

  /// Makes ghosts, with all named properties, of the particles near this rank's block, and keeps
  /// the plan for `fill_ghosts` and `reduce_ghosts`. Like these it follows the rules of
  /// `Halo::start`: it concerns only the neighbours, and does not end the World's superstep. Throws
  /// UsageError if a particle has left its block since `migrate`.
  ///
  /// Cost: one message to each neighbour; each ghost counts towards h.
  void build_ghosts(Site site = std::source_location::current()) { handle_.build_ghosts(site); }

  /// Sets the ghosts' values of some properties to their owners', as in
  /// `fill_ghosts({density, pressure})`. The particles may have moved any distance, and the ghosts
  /// stay the same ones. Throws UsageError if they have been dropped.
  ///
  /// Cost: one message to each neighbour, with no indices; each ghost counts towards h.
  void fill_ghosts(std::initializer_list<detail::PropertyHandle> properties,
                   Site site = std::source_location::current()) {
    start_fill_ghosts(properties, site).wait();
  }
  /// Fills the ghosts of one property, as in `fill_ghosts(atoms.positions())`.
  template <class T>
  void fill_ghosts(const Property<T>& property, Site site = std::source_location::current()) {
    start_fill_ghosts(property, site).wait();
  }
  /// Starts a `fill_ghosts` of some properties. Until the result's `wait`, do not write these
  /// properties, and do not read their ghosts.
  Pending<void> start_fill_ghosts(std::initializer_list<detail::PropertyHandle> properties,
                                  Site site = std::source_location::current()) {
    return handle_.start(properties, site);
  }
  /// Starts a `fill_ghosts` of one property, under the same rules.
  template <class T>
  Pending<void> start_fill_ghosts(const Property<T>& property,
                                  Site site = std::source_location::current()) {
    return handle_.start({static_cast<const detail::PropertyHandle*>(&property), 1}, site);
  }

  /// The reverse of `fill_ghosts`, as for the forces on ghosts: each owned value becomes
  /// `op(value, ghost)` for every ghost of it, in order of source rank. The default adds, also
  /// arrays element by element.
  ///
  /// Cost: that of `fill_ghosts`.
  template <class T, class Op = detail::ElementwisePlus>
  void reduce_ghosts(const Property<T>& property, Op op = {},
                     Site site = std::source_location::current()) {
    start_reduce_ghosts(property, std::move(op), site).wait();
  }
  /// Starts to do the same. Do not write the ghosts' values until `wait`, which combines them with
  /// what the owned ones are then.
  template <class T, class Op = detail::ElementwisePlus>
  Pending<void> start_reduce_ghosts(const Property<T>& property, Op op = {},
                                    Site site = std::source_location::current()) {
    const auto kept = std::make_shared<Op>(std::move(op));
    return handle_.start({static_cast<const detail::PropertyHandle*>(&property), 1}, site,
                         detail::accumulator_for<T>(*kept), kept);
  }

  /// For internal use.
  [[nodiscard]] const detail::ParticlesHandle& erased() const { return handle_; }

 private:
  template <class>
  friend class Property;

  Particles(World& world, const Domain<D>& domain, std::span<const Index> cells, const Site& site)
      : handle_(world,
                {domain.low, domain.high, domain.periodic, domain.ghost_width, domain.ranks, cells},
                detail::column_of<Position>("position"), site),
        ids_(handle_.ids()),
        positions_(handle_.positions()) {}

  [[nodiscard]] static Domain<D> cut_like(const Grid<D>& grid, Domain<D> domain) {
    domain.ranks = grid.ranks();
    for (std::size_t axis = 0; axis < D; ++axis) domain.periodic[axis] |= grid.periodic()[axis];
    return domain;
  }

  [[nodiscard]] Position corner(int side) const {
    Position point{};
    for (std::size_t axis = 0; axis < D; ++axis) point[axis] = handle_.edge(axis, side);
    return point;
  }

  detail::ParticlesHandle handle_;
  Property<std::int64_t> ids_;
  Property<Position> positions_;
};

}  // namespace bsp
