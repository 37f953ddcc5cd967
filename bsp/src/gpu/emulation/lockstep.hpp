#pragma once

#include <optional>

#include "gpu/emulation/race_check.hpp"

namespace bsp::detail {

/// Makes threads that run one after the other behave as if they ran at once: each sees the arrays
/// as they were before all of them, and their plain writes land together. A kernel without races
/// gives the same result as ever, and one that lacks atomics loses updates, as it does on a GPU.
class Lockstep {
 public:
  /// Takes back the writes of a thread that has just run, and keeps them.
  void add(std::size_t thread, const TouchLog& log);
  [[nodiscard]] std::size_t write_count() const { return writes_.size(); }
  /// Makes all writes. Returns two that fell on the same byte, if there were any.
  [[nodiscard]] std::optional<Race> commit();

 private:
  struct Write {
    std::size_t thread;
    TouchLog::Touch touch;
  };

  std::vector<Write> writes_;
  /// At each write's `saved_at`: the element before the thread, and then after it.
  std::vector<std::byte> values_;
};

}  // namespace bsp::detail
