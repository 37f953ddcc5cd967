#include "transport/mpi/gpu_sharing.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>

#include <unistd.h>

#include "core/clock.hpp"
#include "core/launcher.hpp"

namespace bsp::detail {
namespace {

/// Equal on ranks that see the same cards. Under control groups each rank's are numbered from 0, so
/// the variable alone would not tell.
struct VisibleGpus {
  std::uint64_t allowed_files = 0;
  std::size_t hash_of_variable = 0;

  bool operator==(const VisibleGpus&) const = default;
};

VisibleGpus visible_gpus() {
  const char* variable = std::getenv("CUDA_VISIBLE_DEVICES");
  VisibleGpus visible{0, std::hash<std::string_view>()(variable != nullptr ? variable : "")};
  for (int card = 0; card < 64; ++card) {
    if (access(("/dev/nvidia" + std::to_string(card)).c_str(), R_OK | W_OK) == 0)
      visible.allowed_files |= std::uint64_t{1} << card;
  }
  return visible;
}

}  // namespace

GpuSharing GpuSharing::in(const Communicator& node, int job_size) {
  if (is_clock_simulated()) return {node.rank()};
  const VisibleGpus own = visible_gpus();
  const std::vector<VisibleGpus> all = node.all_gather(own);
  GpuSharing sharing{
      static_cast<int>(std::count(all.begin(), all.begin() + node.rank(), own)),
      std::ranges::count(all, own.allowed_files, &VisibleGpus::allowed_files) != node.size()};
  // The ranks of a host application that are outside this job want cards too.
  if (const auto launch = find_launch(); launch && launch->task_count > job_size)
    sharing.turn = launch->rank_in_node.value_or(sharing.turn);
  return sharing;
}

}  // namespace bsp::detail
