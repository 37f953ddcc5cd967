#pragma once

namespace bsp {

/// The clock that ledgers are timed by, in seconds from an arbitrary origin. On a simulated cluster
/// it gives simulated time.
[[nodiscard]] double clock_seconds() noexcept;

}  // namespace bsp
