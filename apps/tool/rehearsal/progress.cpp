#include "tool/rehearsal/progress.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include <bsp/report/table.hpp>

namespace apps::tool {

void Progress::show(double seconds) {
  if (seconds < next_seconds_) return;
  next_seconds_ = seconds + std::clamp(seconds / 2, 10.0, 120.0);
  std::error_code ignored;
  int file_count = 0;
  double bytes = 0;
  for (const auto& entry : std::filesystem::directory_iterator(trace_folder_, ignored)) {
    ++file_count;
    bytes += static_cast<double>(entry.file_size(ignored));
  }
  const std::string state = file_count < p_
                                ? "MPI is starting"
                                : fmt::format("all {} ranks are running; their traces hold {}", p_,
                                              bsp::report::format_bytes(bytes));
  fmt::print(stderr, "      {:.0f} s: {}\n", seconds, state);
}

}  // namespace apps::tool
