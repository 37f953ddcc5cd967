#include "bench/harness/mpi_halo.hpp"

#include <algorithm>

#include "bench/harness/messenger.hpp"
#include "bench/harness/timing.hpp"

namespace apps::bench {
namespace {

#ifdef SMPI_H
constexpr bool has_graphs = false;
#else
constexpr bool has_graphs = true;
#endif

}  // namespace

void MpiHalo::Side::add(int rank, std::size_t count) {
  firsts.push_back(ranks.empty() ? 0 : firsts.back() + counts.back());
  ranks.push_back(rank);
  counts.push_back(static_cast<int>(count));
}

MpiHalo::MpiHalo(const bsp::Distribution& distribution, std::span<const std::int64_t> needed,
                 std::span<double> ghosts)
    : ghosts_(ghosts) {
  std::vector<SendBuffer> parcels;
  for (auto first = needed.begin(); first != needed.end();) {
    const int owner = distribution.locate(*first).rank;
    const auto end = std::lower_bound(first, needed.end(),
                                      static_cast<std::int64_t>(distribution.first(owner + 1)));
    parcels.push_back({owner, std::as_bytes(std::span(first, end))});
    sources_.add(owner, end - first);
    first = end;
  }
  std::vector<std::vector<std::int64_t>> asked;
  MpiMessenger(distribution.ranks()).exchange(parcels, [&](int source, std::size_t size_bytes) {
    targets_.add(source, size_bytes / sizeof(std::int64_t));
    return reinterpret_cast<std::byte*>(asked.emplace_back(targets_.counts.back()).data());
  });
  for (const auto& indices : asked) {
    for (const std::int64_t index : indices)
      lent_.push_back(static_cast<int>(distribution.locate(index).local));
  }
  packed_.resize(lent_.size());

  for (std::size_t i = 0; i < sources_.ranks.size(); ++i) {
    check_mpi(MPI_Recv_init(&ghosts_[sources_.firsts[i]], sources_.counts[i], MPI_DOUBLE,
                            sources_.ranks[i], 0, MPI_COMM_WORLD, &persistent_.emplace_back()));
  }
  for (std::size_t i = 0; i < targets_.ranks.size(); ++i) {
    check_mpi(MPI_Send_init(&packed_[targets_.firsts[i]], targets_.counts[i], MPI_DOUBLE,
                            targets_.ranks[i], 0, MPI_COMM_WORLD, &persistent_.emplace_back()));
  }
  requests_.resize(persistent_.size() + 1);
  if (!has_graphs) return;
  check_mpi(MPI_Dist_graph_create_adjacent(
      MPI_COMM_WORLD, static_cast<int>(sources_.ranks.size()), sources_.ranks.data(),
      sources_.counts.data(), static_cast<int>(targets_.ranks.size()), targets_.ranks.data(),
      targets_.counts.data(), MPI_INFO_NULL, 0, &graph_));
}

void MpiHalo::close() {
  for (MPI_Request& request : persistent_) check_mpi(MPI_Request_free(&request));
  if (has_graphs) check_mpi(MPI_Comm_free(&graph_));
}

std::span<const MpiHalo::Way> MpiHalo::ways() {
  static constexpr std::array all{Way::receives_first, Way::sends_first, Way::persistent,
                                  Way::collective};
  return std::span(all).first(has_graphs ? 4 : 3);
}

void MpiHalo::pack(std::span<const double> owned, int first, int count) {
  const int* lent = lent_.data() + first;
  double* packed = packed_.data() + first;
  for (int i = 0; i < count; ++i) packed[i] = owned[lent[i]];
}

void MpiHalo::start_receives(Way way) {
  for (std::size_t i = 0; i < sources_.ranks.size(); ++i) {
    check_mpi(way == Way::persistent
                  ? MPI_Start(&started_[i])
                  : MPI_Irecv(&ghosts_[sources_.firsts[i]], sources_.counts[i], MPI_DOUBLE,
                              sources_.ranks[i], 0, MPI_COMM_WORLD, &started_[i]));
  }
}

void MpiHalo::start_sends(Way way, std::span<const double> owned) {
  for (std::size_t i = 0; i < targets_.ranks.size(); ++i) {
    pack(owned, targets_.firsts[i], targets_.counts[i]);
    MPI_Request* request = &started_[sources_.ranks.size() + i];
    check_mpi(way == Way::persistent
                  ? MPI_Start(request)
                  : MPI_Isend(&packed_[targets_.firsts[i]], targets_.counts[i], MPI_DOUBLE,
                              targets_.ranks[i], 0, MPI_COMM_WORLD, request));
  }
}

void MpiHalo::start(Way way, std::span<const double> owned) {
  if (way == Way::collective) {
    pack(owned, 0, static_cast<int>(lent_.size()));
    started_ = std::span(requests_).first(1);
    check_mpi(MPI_Ineighbor_alltoallv(
        packed_.data(), targets_.counts.data(), targets_.firsts.data(), MPI_DOUBLE, ghosts_.data(),
        sources_.counts.data(), sources_.firsts.data(), MPI_DOUBLE, graph_, started_.data()));
    return;
  }
  started_ = std::span(way == Way::persistent ? persistent_ : requests_).first(persistent_.size());
  // Posting a long receive may start its whole transfer, while the partner waits for this rank's
  // send.
  const bool is_short = sources_.counts.empty() || sources_.counts[0] * sizeof(double) <= 4096;
  const bool receives_first = way == Way::receives_first || (way == Way::persistent && is_short);
  if (receives_first) start_receives(way);
  start_sends(way, owned);
  if (!receives_first) start_receives(way);
}

bool MpiHalo::test() {
  int done = 0;
  check_mpi(
      MPI_Testall(static_cast<int>(started_.size()), started_.data(), &done, MPI_STATUSES_IGNORE));
  return done != 0;
}

void MpiHalo::wait() {
  check_mpi(MPI_Waitall(static_cast<int>(started_.size()), started_.data(), MPI_STATUSES_IGNORE));
}

void MpiHalo::exchange(Way way, std::span<const double> owned) {
  if (way != Way::collective) {
    start(way, owned);
    wait();
    return;
  }
  pack(owned, 0, static_cast<int>(lent_.size()));
  check_mpi(MPI_Neighbor_alltoallv(packed_.data(), targets_.counts.data(), targets_.firsts.data(),
                                   MPI_DOUBLE, ghosts_.data(), sources_.counts.data(),
                                   sources_.firsts.data(), MPI_DOUBLE, graph_));
}

}  // namespace apps::bench
