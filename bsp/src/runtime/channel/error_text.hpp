#pragma once

#include <cstdint>
#include <exception>
#include <source_location>
#include <string>
#include <string_view>
#include <typeinfo>

#include <bsp/runtime/site.hpp>

// Helpers that format the runtime's error messages.

namespace bsp::detail {

/// Returns the file name and line, as in: heat.cpp:52
[[nodiscard]] std::string source_line(const std::source_location& location);

/// As above. A site without a line number, such as one from C, yields its label instead.
[[nodiscard]] std::string source_line(const Site& site);

/// Returns the label, if any, and the source line, as in: "halo", heat.cpp:52
[[nodiscard]] std::string site_text(const Site& site);

/// Returns a whole message, as in: bsp: rank 1, superstep 7 ("halo", heat.cpp:52): cause
[[nodiscard]] std::string fault_text(int rank, std::string_view scope, std::uint64_t superstep,
                                     const Site* site, std::string_view cause);

/// Whether `message` starts with "bsp: ", in which case it needs no further prefix.
[[nodiscard]] bool is_own_message(std::string_view message);

[[nodiscard]] std::string message_of(const std::exception_ptr& exception);

/// Like `message_of`, but adds the prefix "bsp: " if it is missing.
[[nodiscard]] std::string own_message_of(const std::exception_ptr& exception);

[[nodiscard]] std::string type_name(const std::type_info& type);

/// Formats an index as a signed number, so that one converted from a negative value is
/// recognisable.
[[nodiscard]] std::string index_text(std::uint64_t index);

/// The error message for a program that runs under BSP_RANKS and makes `call`, which that mode does
/// not support.
[[nodiscard]] std::string cannot_rehearse(std::string_view call);

}  // namespace bsp::detail
