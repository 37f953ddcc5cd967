#pragma once

#include <string>
#include <string_view>

namespace bsp {

/// The library's version, as "major.minor.patch".
[[nodiscard]] std::string_view version() noexcept;

/// The name and version of the MPI in use. MPI need not have started.
[[nodiscard]] std::string mpi_library();

/// The optional parts that were built, for people to read.
[[nodiscard]] std::string_view features() noexcept;

}  // namespace bsp
