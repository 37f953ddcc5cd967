#pragma once

#include <vector>

#include "core/settings.hpp"

namespace bsp::detail {

class Channel;

/// State shared by all Contexts that one rank opens from one Environment.
struct RankState {
  Settings settings;
  int rank = 0;
  int rank_in_node = 0;
  /// Whether bsp runs inside a host application.
  bool has_host = false;
  bool is_in_block = false;
  /// See ProgressHook::unfinished.
  std::vector<Channel*> unfinished;
  // So that each of these messages is printed once.
  bool has_named_device = false;
  bool has_warned_of_lost_requests = false;
};

}  // namespace bsp::detail
