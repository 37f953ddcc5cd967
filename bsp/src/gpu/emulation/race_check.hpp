#pragma once

#include <memory>
#include <optional>

#include "gpu/emulation/touch_log.hpp"

namespace bsp::detail {

/// Two threads of a launch, by their linear indices, that touch one element.
struct Race {
  std::size_t writer;
  std::size_t other;
  std::size_t array;
  std::size_t index;
  bool do_both_write;
};

/// Remembers for each element a thread that has touched it, and how.
class RaceCheck {
 public:
  explicit RaceCheck(std::span<const WrittenArray> arrays);

  /// Adds a thread that has just run. Returns a race that it has with an earlier one.
  [[nodiscard]] std::optional<Race> add(std::size_t thread, const TouchLog& log);

 private:
  enum class Use : std::uint8_t { none, atomic_read, read, atomic_write, write };
  struct Shadow {
    std::uint64_t thread : 56;
    Use use : 8;
  };
  struct Free {
    void operator()(Shadow* shadows) const;
  };

  std::vector<std::unique_ptr<Shadow, Free>> shadows_;
};

}  // namespace bsp::detail
