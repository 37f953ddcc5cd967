#include "trace/recorder/communicators.hpp"

#include <numeric>

#include "core/own_mpi_calls.hpp"

// These calls cannot fail: MPI has just accepted the same handles from the program.

namespace bsp::detail::trace {

Communicators::Communicators(RankTrace& trace) : trace_(trace) {
  PMPI_Comm_group(MPI_COMM_WORLD, &world_group_);
  const auto on_free = [](MPI_Comm, int, void*, void*) {
    ++free_count;
    return MPI_SUCCESS;
  };
  PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_free, &communicator_attribute_, nullptr);
  PMPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, MPI_WIN_NULL_DELETE_FN, &window_attribute_, nullptr);
}

std::vector<int> Communicators::world_ranks(MPI_Group group) const {
  int size = 0;
  PMPI_Group_size(group, &size);
  std::vector<int> places(size);
  std::iota(places.begin(), places.end(), 0);
  std::vector<int> ranks(size);
  if (size > 0) PMPI_Group_translate_ranks(group, size, places.data(), world_group_, ranks.data());
  return ranks;
}

Group& Communicators::take_group(MPI_Group group) {
  const std::vector<int> ranks = world_ranks(group);
  PMPI_Group_free(&group);
  return trace_.group_of(ranks);
}

Communicator* Communicators::keep(const Communicator& described) {
  return &known_.try_emplace({described.key, described.is_internal}, described).first->second;
}

const Communicator& Communicators::look_up(MPI_Comm communicator) {
  void* kept = nullptr;
  int is_found = 0;
  PMPI_Comm_get_attr(communicator, communicator_attribute_, static_cast<void*>(&kept), &is_found);
  if (is_found == 0) {
    kept = describe(communicator);
    PMPI_Comm_set_attr(communicator, communicator_attribute_, kept);
  }
  if (const std::uint64_t count = free_count; count != std::exchange(seen_free_count_, count))
    recent_ = {};
  recent_[place_in_recent(communicator)] = {communicator, static_cast<const Communicator*>(kept)};
  return *static_cast<const Communicator*>(kept);
}

Communicator* Communicators::describe(MPI_Comm communicator) {
  MPI_Group group{};
  PMPI_Comm_group(communicator, &group);
  Communicator described{&take_group(group)};
  described.key = described.peers->key;
  PMPI_Comm_rank(communicator, &described.own_place);
  int is_inter = 0;
  PMPI_Comm_test_inter(communicator, &is_inter);
  if (is_inter != 0) {
    PMPI_Comm_remote_group(communicator, &group);
    described.peers = &take_group(group);
    described.key ^= described.peers->key;
  }
  // A collective with processes of another job cannot be put together either.
  described.is_inter = is_inter != 0 || std::ranges::min(described.peers->ranks) < 0;
  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = 0;
  PMPI_Comm_get_name(communicator, name.data(), &length);
  described.is_internal = std::string_view(name.data()) == internal_communicator_name;
  return keep(described);
}

const Communicator& Communicators::of_window(MPI_Win window) {
  void* kept = nullptr;
  int is_found = 0;
  PMPI_Win_get_attr(window, window_attribute_, static_cast<void*>(&kept), &is_found);
  if (is_found != 0) return *static_cast<const Communicator*>(kept);

  MPI_Group group{};
  PMPI_Win_get_group(window, &group);
  int own_place = 0;
  PMPI_Group_rank(group, &own_place);
  Group& members = take_group(group);
  Communicator* result =
      keep({&members, members.key, own_place, std::ranges::min(members.ranks) < 0});
  PMPI_Win_set_attr(window, window_attribute_, result);
  return *result;
}

Neighbours neighbours_in(MPI_Comm communicator) {
  int topology = MPI_UNDEFINED;
  PMPI_Topo_test(communicator, &topology);
  std::vector<int> ranks;
  if (topology == MPI_CART) {
    int dimension_count = 0;
    PMPI_Cartdim_get(communicator, &dimension_count);
    for (int axis = 0; axis < dimension_count; ++axis) {
      int below = 0;
      int above = 0;
      PMPI_Cart_shift(communicator, axis, 1, &below, &above);
      ranks.insert(ranks.end(), {below, above});
    }
  } else if (topology == MPI_GRAPH) {
    int rank = 0;
    int count = 0;
    PMPI_Comm_rank(communicator, &rank);
    PMPI_Graph_neighbors_count(communicator, rank, &count);
    ranks.resize(count);
    if (count > 0) PMPI_Graph_neighbors(communicator, rank, count, ranks.data());
  } else if (topology == MPI_DIST_GRAPH) {
    int in_count = 0;
    int out_count = 0;
    int is_weighted = 0;
    PMPI_Dist_graph_neighbors_count(communicator, &in_count, &out_count, &is_weighted);
    Neighbours neighbours{std::vector<int>(in_count), std::vector<int>(out_count)};
    std::vector<int> weights(std::max(in_count, out_count) + 1);
    PMPI_Dist_graph_neighbors(communicator, in_count, neighbours.sources.data(), weights.data(),
                              out_count, neighbours.destinations.data(), weights.data());
    return neighbours;
  }
  return {ranks, ranks};
}

}  // namespace bsp::detail::trace
