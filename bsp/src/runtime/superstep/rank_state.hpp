#pragma once

#include <string>
#include <vector>

#include "core/settings.hpp"

namespace bsp::detail {

class Channel;
class DeviceHook;

/// State shared by all Contexts that one rank opens from one Environment.
struct RankState {
  Settings settings;
  int rank = 0;
  int rank_in_node = 0;
  /// See Job::gpu_turn.
  int gpu_turn = 0;
  /// Whether this rank has opened a real GPU.
  bool has_gpu = false;
  /// If BSP_DEVICE=auto has fallen back to emulation: the host's name, and why.
  std::string emulation_reason;
  /// Whether bsp runs inside a host application.
  bool has_host = false;
  bool is_in_block = false;
  /// See ProgressHook::unfinished.
  std::vector<Channel*> unfinished;
  /// The devices of all Contexts, since a wait in one must not hold back the messages of another.
  std::vector<DeviceHook*> devices;
  // So that each of these messages is printed once.
  bool has_named_device = false;
  bool has_warned_of_lost_requests = false;
};

}  // namespace bsp::detail
