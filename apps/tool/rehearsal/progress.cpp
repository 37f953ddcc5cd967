#include "tool/rehearsal/progress.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

namespace apps::tool {

void Progress::show(double seconds) {
  if (seconds < next_seconds_) return;
  next_seconds_ = seconds + std::clamp(seconds / 2, 10.0, 120.0);
  std::error_code ignored;
  const auto file_count =
      std::distance(std::filesystem::directory_iterator(trace_folder_, ignored), {});
  fmt::print(
      stderr, "      {:.0f} s{}: {}\n", seconds,
      expected_seconds_ > seconds ? fmt::format(" of roughly {:.0f}", expected_seconds_) : "",
      file_count < p_ ? "MPI is starting" : fmt::format("all {} ranks are running", p_));
}

}  // namespace apps::tool
