#pragma once

#include <string>
#include <string_view>

namespace bsp {

/// The library's version, as "major.minor.patch". The text is valid until the program ends.
///
///     std::cout << "bsp " << bsp::version() << '\n';
///     std::cout << "MPI: " << bsp::mpi_library() << '\n';
///     std::cout << "built with: " << bsp::features() << '\n';
[[nodiscard]] std::string_view version() noexcept;

/// The name and version of the MPI in use. MPI need not have started.
[[nodiscard]] std::string mpi_library();

/// A comma-separated list of the optional components in this build, for display only.
[[nodiscard]] std::string_view features() noexcept;

}  // namespace bsp
