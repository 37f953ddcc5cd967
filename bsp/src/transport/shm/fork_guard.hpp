#pragma once

#include <bsp/core/bytes.hpp>

// A child of fork() must get a snapshot of the program's arrays, as it does of ordinary memory. A
// shared mapping is not copy-on-write, so each guarded range is copied just before the fork, and
// the child maps the copy at the range's address.
namespace bsp::detail {

/// `pages` are whole pages of a shared mapping. Replaces an earlier range with the same start.
void guard_from_forks(MutableBytes pages);
void stop_guarding(std::byte* first_page) noexcept;

}  // namespace bsp::detail
