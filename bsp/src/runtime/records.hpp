#pragma once

#include <cstdint>

#include <bsp/runtime/detail/lanes.hpp>

// A message between two ranks is a series of sections, each the stream of one container.
// A queue's stream is bare values. An array's is records: the short ones of lanes.hpp, and the long
// ones here.

namespace bsp::detail {

enum class SectionKind : std::uint8_t { writes, reads, collective, landings };

struct SectionHeader {
  SectionHeader() = default;
  SectionHeader(std::uint64_t id, SectionKind kind, std::uint64_t size_bytes)
      : container_id(id), size_and_kind((size_bytes << 8) | static_cast<std::uint8_t>(kind)) {}

  [[nodiscard]] SectionKind kind() const { return static_cast<SectionKind>(size_and_kind & 0xff); }
  [[nodiscard]] std::uint64_t size_bytes() const { return size_and_kind >> 8; }

  std::uint64_t container_id;
  // In one word, so that a put of one word fits in the cache line of the barrier.
  std::uint64_t size_and_kind;
};

/// A long record is the tag `first_long_tag + form`, a Range, the indices of an indexed form, and
/// in a stream of writes the values.
enum class Form : std::uint8_t {
  range,
  accumulate_range,
  unbuffered_range,
  indexed_32,
  indexed_64,
  /// The Range is followed by a stride of 64 bits.
  strided,
  /// Holds the index of the short record that follows, which is too large for its tag.
  far_index,
};

struct Range {
  std::uint64_t first;
  std::uint64_t count;
};

/// A landing is the address for one element, or a null address and then this.
struct LongLanding {
  std::byte* into;
  std::uint64_t count;
  std::uint64_t stride;
};

}  // namespace bsp::detail
