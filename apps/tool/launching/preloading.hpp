#pragma once

#include <string>

#include "tool/launching/child.hpp"

// The libraries that the tool loads into users' programs.

namespace apps::tool {

/// The path of a library or program that belongs to the tool. Throws bsp::Error if it is missing.
[[nodiscard]] std::string own_file(const std::string& name);

/// Has the child load the tool's library of that name. Returns false if the library's path is one
/// that LD_PRELOAD cannot hold.
bool preload(Child& child, const std::string& name);

/// Preloads the recorder of MPI calls, or throws bsp::Error.
void preload_recorder(Child& child);

}  // namespace apps::tool
