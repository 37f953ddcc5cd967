#pragma once

#include "transport/mpi/wrappers/communicator.hpp"

namespace bsp::detail {

/// How the launcher has shared a node's GPUs among its ranks. Finding out does not start CUDA.
struct GpuSharing {
  /// See Job::gpu_turn.
  int turn = 0;
  /// Whether control groups hide some ranks' cards from others, as Slurm's --gpus-per-task does.
  /// CUDA can then not map one card's memory into another rank, on which MPI relies in a node.
  bool is_isolated = false;

  /// Collective over `node`, which is part of a job of `job_size` ranks.
  [[nodiscard]] static GpuSharing in(const Communicator& node, int job_size);
};

}  // namespace bsp::detail
