#pragma once

#include <filesystem>
#include <string>

namespace apps::tool {

/// The file that a shell would run for this word. Empty if it is not on the PATH.
[[nodiscard]] std::filesystem::path find_executable(const std::string& program);

/// Why a preloaded library would not see the program's MPI calls, and what to do about it. Empty if
/// its file shows no reason.
[[nodiscard]] std::string obstacle_to_recording(const std::string& program);

}  // namespace apps::tool
