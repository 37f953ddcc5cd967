#pragma once

// The names by which a prediction finds the checkpoints in a ledger.

namespace bsp::detail {

/// The phase of a save.
inline constexpr const char* checkpoint_phase = "checkpoint";
/// Each save has one superstep with this label, which declares a p-th of the bytes that are
/// written.
inline constexpr const char* checkpoint_write_label = "write";
/// The label of `StopSignal::has_arrived`.
inline constexpr const char* stop_signal_label = "stop signal";

}  // namespace bsp::detail
