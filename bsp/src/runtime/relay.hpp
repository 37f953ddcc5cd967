#pragma once

#include <memory>
#include <optional>

#include "runtime/channel.hpp"
#include "runtime/notebook.hpp"
#include "runtime/scribe.hpp"

namespace bsp::detail {

/// Brings a rank's records to the scribe while groups sync, and so no flush can take place. It
/// never waits for another rank, since a sync concerns its own World alone.
class Relay {
 public:
  Relay() = default;
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  virtual ~Relay() = default;

  /// Whether `tend` has to be called in long waits too.
  [[nodiscard]] virtual bool needs_polling() const = 0;
  /// Returns how long it worked, or nothing if it cannot have held up the rank.
  virtual std::optional<Nanoseconds> tend(Nanoseconds time) = 0;

  /// In a flush, on rank 0: waits until the scribe has all that the ranks have sent.
  virtual void receive_all(std::uint64_t /*letter_count*/) {}
  /// On every rank, once that has happened.
  virtual void end_flush() {}
};

/// Collective over a context's own `channel`. `scribe` is null but on rank 0. A notebook is relayed
/// at `most_steps`, if not before. Null on a simulated cluster, whose time polling would change.
[[nodiscard]] std::unique_ptr<Relay> make_relay(Channel& channel, std::uint64_t superstep,
                                                const std::shared_ptr<Notebook>& notebook,
                                                const std::shared_ptr<Scribe>& scribe,
                                                std::size_t most_steps);

}  // namespace bsp::detail
