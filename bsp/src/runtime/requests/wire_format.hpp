#pragma once

#include <cstdint>

#include <bsp/runtime/detail/stream_tail.hpp>

// The format of a sync's messages. A message between two ranks is a series of sections, each with
// the stream of one container. A queue's stream holds bare values. An array's holds records: the
// short ones of stream_tail.hpp, and the long ones defined here.

namespace bsp::detail {

enum class SectionKind : std::uint8_t {
  writes,
  /// Writes, of which at least one is a `Form::direct_range`.
  direct_writes,
  /// The messages of a queue.
  messages,
  /// Only the length of such messages, which follow by `Transport::rendezvous`.
  direct_messages,
  /// Gets. The section ends with the length of the reply, in 64 bits.
  reads,
  collective,
  /// Empty. It stands for writes that could not be sent, since the block's end destroyed their
  /// source.
  dropped_writes,
};

struct SectionHeader {
  SectionHeader() = default;
  SectionHeader(std::uint64_t id, SectionKind kind, std::uint64_t size_bytes)
      : container_id(id), size_and_kind((size_bytes << 8) | static_cast<std::uint8_t>(kind)) {}

  [[nodiscard]] SectionKind kind() const { return static_cast<SectionKind>(size_and_kind & 0xff); }
  [[nodiscard]] std::uint64_t size_bytes() const { return size_and_kind >> 8; }

  std::uint64_t container_id;
  // Packed into one word, so that a put of one word fits in the barrier's cache line.
  std::uint64_t size_and_kind;
};

/// A long record is the tag `first_long_tag + form`, a Range, the indices of an indexed form, and
/// in a stream of writes the values.
enum class Form : std::uint8_t {
  range,
  accumulate_range,
  unbuffered_range,
  /// An unbuffered range whose values are not in the stream, or the reply: they follow by
  /// `Transport::rendezvous`.
  direct_range,
  indexed_32,
  indexed_64,
  /// The Range is followed by a stride of 64 bits.
  strided,
  /// Holds the index of the short record that follows, which is too large for its tag.
  far_index,
  /// `count` puts of `first` elements each: an index of 64 bits, and then the values.
  batch,
};

/// The first byte of a message to a Var that must be serialized. A put is followed by the value,
/// and a get by the 64-bit number that its reply will quote.
enum class EncodedVarRequest : std::uint8_t { put, get };

struct Range {
  std::uint64_t first;
  std::uint64_t count;
};

inline constexpr std::size_t long_header_bytes = sizeof(RecordTag) + sizeof(Range);

inline std::byte* store_long_header(std::byte* at, Form form, Range range) {
  return store(store(at, first_long_tag + static_cast<RecordTag>(form)), range);
}

/// A get's destination is stored as the address of one element, or as a null address followed by
/// this struct.
struct LongDestination {
  std::byte* into;
  std::uint64_t count;
  std::uint64_t stride;
};

static_assert(sizeof(void*) <= 2 * sizeof(RecordTag) &&
                  sizeof(void*) + sizeof(LongDestination) <= 2 * long_header_bytes,
              "Stream keeps twice the room for destinations");

}  // namespace bsp::detail
