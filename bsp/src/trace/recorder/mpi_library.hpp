#pragma once

#include <string>

#include "trace/recorder/arguments.hpp"

// What the dynamic linker knows of the program and its MPI.

namespace bsp::detail::trace {

/// The function that `caller` would have reached under this name without the recorder. Ends the
/// process if there is none.
[[nodiscard]] AnyFunction find_wrapped_function(const char* symbol, const void* caller);

/// Ends the process if the program has loaded another MPI than the recorder's, whose handles the
/// recorder would misread.
void require_own_mpi();

/// An address as the debugging information of its file has it.
struct CodeAddress {
  std::string module_path;
  std::uint64_t address = 0;
};
[[nodiscard]] CodeAddress locate_code(const void* address);

/// Prints "bsp: MESSAGE", and ends the process with status 1.
[[noreturn]] void refuse(const std::string& message);

}  // namespace bsp::detail::trace
