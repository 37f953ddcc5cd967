#pragma once

#include <cstdint>
#include <exception>
#include <source_location>
#include <string>
#include <string_view>
#include <typeinfo>

#include <bsp/runtime/site.hpp>

// The parts from which the runtime builds its messages.

namespace bsp::detail {

/// heat.cpp:52
[[nodiscard]] std::string source_line(const std::source_location& location);

/// The same. A site without a line, as from C, has it for its label.
[[nodiscard]] std::string source_line(const Site& site);

/// "halo", heat.cpp:52
[[nodiscard]] std::string site_text(const Site& site);

/// bsp: rank 1, superstep 7 ("halo", heat.cpp:52): cause
[[nodiscard]] std::string fault_text(int rank, std::string_view scope, std::uint64_t superstep,
                                     const Site* site, std::string_view cause);

/// Whether `message` came from bsp, and so needs no rank put before it.
[[nodiscard]] bool is_own_message(std::string_view message);

[[nodiscard]] std::string message_of(const std::exception_ptr& exception);

/// With "bsp: " before it, if it has none.
[[nodiscard]] std::string own_message_of(const std::exception_ptr& exception);

[[nodiscard]] std::string type_name(const std::type_info& type);

/// Shows an index that was a negative number as that number.
[[nodiscard]] std::string index_text(std::uint64_t index);

/// For a program that makes `call`, and was given BSP_RANKS.
[[nodiscard]] std::string cannot_rehearse(std::string_view call);

}  // namespace bsp::detail
