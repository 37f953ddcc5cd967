#pragma once

#include <vector>

#include <mpi.h>

#include <bsp/grid/grid.hpp>

namespace apps::bench {

/// The ghost exchange of a structured grid in plain MPI. Of the Grid it uses only the geometry. No
/// block may be narrower than the ghost layer.
class MpiGhosts {
 public:
  enum class Packing : std::uint8_t {
    /// A message for each field and direction, with MPI_Type_create_subarray.
    subarrays,
    /// One message for each direction, through buffers. A face that is contiguous travels from and
    /// to where it lies, and one that stays on its rank is copied directly.
    by_hand,
  };
  /// The values of each field, with their ghosts.
  using Fields = std::span<double* const>;

  /// With `by_axes`, a box stencil takes one stage for each axis, and the edges and corners travel
  /// with the faces.
  template <std::size_t D>
  MpiGhosts(const bsp::Grid<D>& grid, const bsp::GridOptions<D>& options, Packing packing,
            bool by_axes = false)
      : packing_(packing) {
    Geometry geometry{.is_box = options.stencil == bsp::Stencil::box};
    for (std::size_t axis = 0; axis < D; ++axis) {
      const std::size_t at = axis + 3 - D;
      geometry.owned[at] = static_cast<int>(grid.owned().extent(axis));
      geometry.ghosts[at] = static_cast<int>(options.ghosts[axis]);
      geometry.ranks[at] = grid.ranks()[axis];
      geometry.periodic[at] = options.periodic[axis];
    }
    plan(geometry, by_axes);
  }
  MpiGhosts(const MpiGhosts&) = delete;
  MpiGhosts& operator=(const MpiGhosts&) = delete;
  ~MpiGhosts();

  void exchange(Fields fields);
  /// The same in parts, for an exchange of one stage.
  void start(Fields fields) { start(stages_[0], fields); }
  void test();
  void wait(Fields fields) { wait(stages_[0], fields); }

 private:
  using Triple = std::array<int, 3>;
  struct Geometry {
    Triple owned{1, 1, 1};
    Triple ghosts{};
    Triple ranks{1, 1, 1};
    std::array<bool, 3> periodic{};
    bool is_box;
  };
  /// What goes in one direction, and what comes from the opposite one.
  struct Shift {
    int to;
    int from;
    int tag;
    Triple extents{};
    std::size_t sent_offset = 0;
    std::size_t received_offset = 0;
    MPI_Datatype sent_type = MPI_DATATYPE_NULL;
    MPI_Datatype received_type = MPI_DATATYPE_NULL;
    std::vector<double> sent{};
    std::vector<double> received{};

    [[nodiscard]] int count() const { return extents[0] * extents[1] * extents[2]; }
  };
  using Stage = std::vector<Shift>;

  void plan(const Geometry& geometry, bool by_axes);
  /// The faces include the ghosts of the first `whole_axes` axes.
  [[nodiscard]] Shift shift_along(const Geometry& geometry, const Triple& direction,
                                  int whole_axes) const;
  [[nodiscard]] bool is_in_place(const Shift& shift, Fields fields) const;
  void copy(const Shift& shift, const double* from, bool is_from_packed, double* to,
            bool is_to_packed) const;
  void start(Stage& stage, Fields fields);
  void start_by_hand(Stage& stage, Fields fields);
  void wait(Stage& stage, Fields fields);

  Packing packing_;
  int rank_ = 0;
  /// The extents of a field, with its ghosts.
  Triple sizes_{};
  std::vector<Stage> stages_;
  std::vector<MPI_Request> requests_;
};

}  // namespace apps::bench
