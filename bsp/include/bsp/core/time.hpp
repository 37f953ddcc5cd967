#pragma once

namespace bsp {

/// Reads the clock that times the ledger, in seconds from an arbitrary origin. On a simulated
/// cluster it gives simulated time. It does not communicate.
///
///     const double start = bsp::clock_seconds();
///     world.sync();
///     world.log("the sync took ", bsp::clock_seconds() - start, " s");
[[nodiscard]] double clock_seconds() noexcept;

}  // namespace bsp
