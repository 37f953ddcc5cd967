#pragma once

#include <initializer_list>
#include <memory>
#include <source_location>
#include <vector>

#include <bsp/distribution/accumulator.hpp>
#include <bsp/distribution/per_axis.hpp>
#include <bsp/grid/field.hpp>

namespace bsp {

/// How a Grid is cut, and which ghosts it has.
///
///     bsp::GridOptions<3> options{.ghosts = 2, .periodic = {true, false, true}};
///     options.stencil = bsp::Stencil::box;
///     bsp::Grid<3> channel(world, {512, 64, 64}, options);
///
/// Each option but `stencil` takes one value for all axes, or one for each.
template <std::size_t D>
struct GridOptions {
  /// The width of the ghost layer. It may be 0, or wider than a rank's block.
  PerAxis<Index, D> ghosts = 1;
  /// Whether the ghosts across edges and corners are filled too. By default they are not.
  Stencil stencil = Stencil::star;
  /// Whether an axis wraps round, so that the ghosts beyond one end are the points at the other.
  PerAxis<bool, D> periodic = false;
  /// The number of ranks along each axis. Where it is 0, bsp chooses it so that the blocks have the
  /// least surface. `{0, 1, 1}` gives slabs, and `{0, 0, 1}` pencils.
  PerAxis<int, D> ranks = 0;
};

namespace detail {

/// The fields of one exchange: a Field, several in braces, or a range of them.
template <std::size_t D>
struct FieldList {
  struct Item : FieldData {
    template <FieldOf<D> F>
    Item(F& field) : FieldData(field.erased()) {}
  };

  template <FieldOf<D> F>
  FieldList(F& field) : fields{field.erased()} {}
  FieldList(std::initializer_list<Item> items) : fields(items.begin(), items.end()) {}
  template <std::ranges::range R>
    requires std::constructible_from<Item, std::ranges::range_reference_t<R>> && OutlivesCall<R>
  FieldList(R&& range) {
    for (auto& field : range) fields.push_back(field.erased());
  }

  std::vector<FieldData> fields;
};

/// The part of a Grid that does not depend on D.
class GridHandle {
 public:
  /// Collective. Completes `layout`, whose `ranks` may be 0.
  GridHandle(World& world, GridLayout layout, const Site& site);

  [[nodiscard]] std::shared_ptr<const GridLayout> layout() const;
  [[nodiscard]] const std::shared_ptr<GridExchange>& exchange() const { return state_; }
  /// With an `accumulator`, the exchange is a reverse one, and `op` keeps that alive.
  Pending<void> start(std::span<const FieldData> fields, const Site& site,
                      const Accumulator& accumulator = {}, std::shared_ptr<void> op = {}) const;

 private:
  std::shared_ptr<GridExchange> state_;
};

}  // namespace detail

/// A structured grid of 1 to 3 dimensions, cut into one block for each rank, with ghost layers; the
/// counterpart of PETSc's DMDA.
///
///     bsp::Grid<2> grid(world, {n, n});
///     bsp::Field<double, 2> u(grid), v(grid);
///     bsp::Pending<void> ghosts = grid.start_fill_ghosts(u);
///     const auto smooth = [&](auto i, auto j) { v(i, j) = u(i - 1, j) + u(i + 1, j); };
///     grid.interior().for_each(smooth);
///     ghosts.wait();
///     for (const bsp::Box<2>& box : grid.boundary()) box.for_each(smooth);
///
/// Points have global coordinates from 0, and the last axis runs fastest, in memory and in the
/// numbering of the ranks. Any size works on any number of ranks: blocks differ by at most one
/// point along an axis, and with more ranks than points some are empty.
///
/// The ghosts beyond a bounded axis start with the Field's initial value and are never filled, so
/// by default they are a Dirichlet boundary of 0. For another condition, write them before the
/// exchange. If it depends on other ghosts, as in the corners of a box stencil, write them after
/// it.
///
/// The Grid keeps a pointer to the World, which must outlive it and must not be moved. A copy is
/// the same Grid.
template <std::size_t D>
class Grid {
 public:
  /// Cuts `size` points, one number for all axes or one for each, among the ranks of `world`.
  /// Collective; ends the superstep. Throws UsageError if a size is below 1, a ghost width is
  /// negative, `options.ranks` does not fit, or the ranks' arguments differ.
  ///
  /// Cost: one superstep with two barriers.
  Grid(World& world, PerAxis<Index, D> size, const GridOptions<D>& options = {},
       Site site = std::source_location::current())
      : handle_(world,
                {D, detail::as_three_axes(size, Index{1}),
                 detail::as_three_axes(options.ghosts, Index{0}),
                 detail::as_three_axes(options.periodic, false),
                 detail::as_three_axes(options.ranks, 1), options.stencil, world.rank()},
                site),
        layout_(handle_.layout()) {
    for (const Box<3>& box : layout_->boundary()) boundary_.push_back(detail::last_axes<D>(box));
  }
  /// Makes another handle on the same Grid, without communication. The two share one exchange at a
  /// time. There are no moves, so that no Grid is ever empty.
  Grid(const Grid&) = default;
  /// Makes this a handle on the other Grid, without communication.
  Grid& operator=(const Grid&) = default;
  ~Grid() = default;

  /// The number of points along each axis, on all ranks together and without ghosts.
  [[nodiscard]] Point<D> size() const { return detail::last_axes<D>(layout_->size); }
  /// The number of ranks along each axis, including those that bsp has chosen.
  [[nodiscard]] std::array<int, D> ranks() const { return detail::last_axes<D>(layout_->ranks); }
  /// Whether each axis wraps round.
  [[nodiscard]] std::array<bool, D> periodic() const {
    return detail::last_axes<D>(layout_->periodic);
  }

  /// The points that this rank owns, which may be none.
  [[nodiscard]] Box<D> owned() const { return owned(layout_->rank); }
  /// The points that `rank` owns. Throws UsageError if there is no such rank.
  [[nodiscard]] Box<D> owned(int rank) const { return detail::last_axes<D>(layout_->owned(rank)); }
  /// This rank's points with the ghost layer around them. An empty block has none.
  [[nodiscard]] Box<D> ghosted() const { return ghosted(layout_->rank); }
  /// The same for `rank`. Throws UsageError if there is no such rank.
  [[nodiscard]] Box<D> ghosted(int rank) const {
    return detail::last_axes<D>(layout_->ghosted(rank));
  }
  /// The owned points whose stencil reaches no ghost that an exchange fills.
  [[nodiscard]] Box<D> interior() const { return detail::last_axes<D>(layout_->interior()); }
  /// All other owned points, each in one of at most `2 * D` boxes.
  [[nodiscard]] const std::vector<Box<D>>& boundary() const { return boundary_; }
  /// The rank that owns `point`, which may lie beyond a periodic axis. Throws UsageError if it lies
  /// beyond a bounded one.
  [[nodiscard]] int owner(PerAxis<Index, D> point) const {
    return layout_->owner(detail::as_three_axes(point, Index{0}));
  }

  /// Sets the ghosts of `fields` to their owners' values. Write `fill_ghosts(u)`,
  /// `fill_ghosts({u, v, mask})` or `fill_ghosts(vector_of_fields)`. The fields may differ in type,
  /// and may also all be `gpu::Field` objects of one Device.
  ///
  /// It follows the rules of `Halo::start`: it concerns only the neighbours, which must pass fields
  /// of the same types, and it does not end the World's superstep. Throws UsageError for a Field of
  /// another grid, or while an exchange on this Grid is under way.
  ///
  /// Cost: one message to each neighbour, for all fields together; each ghost counts towards h.
  /// Faces are packed by strides, straight into the buffer that is sent.
  void fill_ghosts(const detail::FieldList<D>& fields,
                   Site site = std::source_location::current()) const {
    start_fill_ghosts(fields, site).wait();
  }
  /// Starts to do the same. Until the result's `wait`, do not write the `boundary` of these fields,
  /// and do not touch the ghosts that are being filled.
  Pending<void> start_fill_ghosts(const detail::FieldList<D>& fields,
                                  Site site = std::source_location::current()) const {
    return handle_.start(fields.fields, site);
  }

  /// The reverse of `fill_ghosts`, as for depositing charge: each owned point becomes
  /// `op(point, ghost)` for every ghost of it, in order of source rank. The default adds, also
  /// arrays element by element. The ghosts keep their values. It follows the rules of
  /// `fill_ghosts`.
  ///
  /// Cost: one message to each neighbour; each ghost counts towards h.
  template <class T, class Op = detail::ElementwisePlus>
  void reduce_ghosts(Field<T, D>& field, Op op = {},
                     Site site = std::source_location::current()) const {
    start_reduce_ghosts(field, std::move(op), site).wait();
  }
  /// Starts to do the same. Do not write the ghosts until `wait`, which combines them with what the
  /// owned points hold then.
  template <class T, class Op = detail::ElementwisePlus>
  Pending<void> start_reduce_ghosts(Field<T, D>& field, Op op = {},
                                    Site site = std::source_location::current()) const {
    const auto kept = std::make_shared<Op>(std::move(op));
    const detail::FieldData data = field.erased();
    return handle_.start({&data, 1}, site, detail::accumulator_for<T>(*kept), kept);
  }
  /// Reduces the ghosts of a `gpu::Field`, in the same order as on the host. `op` must be callable
  /// in a kernel.
  template <detail::DeviceField F, class Op = detail::ElementwisePlus>
  void reduce_ghosts(F& field, Op op = {}, Site site = std::source_location::current()) const {
    start_reduce_ghosts(field, op, site).wait();
  }
  /// Starts to reduce the ghosts of a `gpu::Field`.
  template <detail::DeviceField F, class Op = detail::ElementwisePlus>
  Pending<void> start_reduce_ghosts(F& field, Op op = {},
                                    Site site = std::source_location::current()) const {
    return field.start_reduce_on(*this, op, site);
  }

  /// For internal use.
  [[nodiscard]] const detail::GridHandle& erased() const { return handle_; }

 private:
  detail::GridHandle handle_;
  std::shared_ptr<const detail::GridLayout> layout_;
  std::vector<Box<D>> boundary_;
};

}  // namespace bsp
