#pragma once

#include <memory>
#include <optional>

#include "cost/ledger_writer/ledger_writer.hpp"
#include "runtime/channel/channel.hpp"
#include "runtime/recording/record_buffer.hpp"

namespace bsp::detail {

/// Forwards a rank's records to the LedgerWriter while only groups sync, when no flush is possible.
/// Forwarding never waits for another rank, since a sync must involve only the ranks of its World.
class RecordForwarder {
 public:
  RecordForwarder() = default;
  RecordForwarder(const RecordForwarder&) = delete;
  RecordForwarder& operator=(const RecordForwarder&) = delete;
  virtual ~RecordForwarder() = default;

  /// Whether `forward` has to be called in long waits too.
  [[nodiscard]] virtual bool needs_polling() const = 0;
  /// Forwards the records if they are due at `time`. Returns the time spent, or nothing if the call
  /// cannot have delayed the rank.
  virtual std::optional<Nanoseconds> forward(Nanoseconds time) = 0;

  /// In a flush, on rank 0: waits until the writer has received this many forwarded blocks.
  virtual void receive_all(std::uint64_t /*forwarded_count*/) {}
  /// Called on every rank at the end of a flush, to complete its sends.
  virtual void end_flush() {}
};

/// Collective over a Context's own `channel`. `writer` is null except on rank 0. A RecordBuffer is
/// forwarded at the latest when it holds `most_steps` supersteps. Returns null on a simulated
/// cluster, where polling would change the simulated time.
[[nodiscard]] std::unique_ptr<RecordForwarder> make_forwarder(
    Channel& channel, const std::shared_ptr<RecordBuffer>& records,
    const std::shared_ptr<LedgerWriter>& writer, std::size_t most_steps);

}  // namespace bsp::detail
