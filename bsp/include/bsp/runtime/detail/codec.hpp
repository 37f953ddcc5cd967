#pragma once

#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <bsp/core/bytes.hpp>
#include <bsp/runtime/sendable.hpp>

// Serialization of types that are not Sendable. A length is written as a variable-length integer,
// with 7 bits in each byte.

namespace bsp::detail {

/// The extension point for serializing further types. The headers in interop/ specialise it, with
/// the static functions `std::string save(const T&)` and `T load(Bytes)`.
template <class T>
struct Archiver {};

template <class T>
concept Archivable = requires(const T& value) { Archiver<T>::save(value); };

/// The sink of `encode`'s first pass, which measures the serialized size.
struct SizeCounter {
  std::size_t size_bytes = 0;
  /// `size_bytes` without the length prefixes. This is what counts towards h.
  std::size_t payload_bytes = 0;
  /// An archive's size is known only once it is written, so it is kept here for the Encoder.
  std::vector<std::string> archives;

  template <class T>
  const std::string& archive(const T& value) {
    return archives.emplace_back(Archiver<T>::save(value));
  }

  void length(std::size_t value) { size_bytes += (std::bit_width(value | 1) + 6) / 7; }
  void bytes(Bytes data) {
    size_bytes += data.size();
    payload_bytes += data.size();
  }
};

/// The sink of `encode`'s second pass, which writes at `end`, into memory sized by a SizeCounter.
struct Encoder {
  std::byte* end;
  const std::string* next_archive = nullptr;

  template <class T>
  const std::string& archive(const T& /*value*/) {
    return *next_archive++;
  }

  void length(std::size_t value) {
    for (; value >= 0x80; value >>= 7) *end++ = static_cast<std::byte>(value | 0x80);
    *end++ = static_cast<std::byte>(value);
  }
  void bytes(Bytes data) { end = copy_bytes(end, data); }
};

/// Reads what an Encoder wrote, without copying it and without checking bounds.
class Decoder {
 public:
  explicit Decoder(Bytes bytes) : rest_(bytes) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  Bytes take(std::size_t count) { return std::exchange(rest_, rest_.subspan(count)).first(count); }
  std::size_t length() {
    std::size_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto byte = static_cast<std::size_t>(take(1)[0]);
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
  }

  /// Reads one message of a serialized Queue. A message starts with its payload size and its total
  /// size, so that code which does not know its type can count and skip it.
  Bytes message() {
    length();
    return take(length());
  }

 private:
  Bytes rest_;
};

template <class T>
inline constexpr bool is_sequence = false;
template <class... Parts>
inline constexpr bool is_sequence<std::vector<Parts...>> = true;
template <class... Parts>
inline constexpr bool is_sequence<std::basic_string<Parts...>> = true;

template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

/// A vector or string whose elements can be copied as one block of bytes.
template <class T>
concept FlatSequence = is_sequence<T> && Span<T> && Sendable<typename T::value_type> &&
                       std::is_default_constructible_v<typename T::value_type>;

/// Serializes `value` to `sink`, which is a SizeCounter or an Encoder.
template <class T, class Sink>
void encode(const T& value, Sink& sink) {
  if constexpr (Sendable<T>) {
    sink.bytes(bytes_of(value));
  } else if constexpr (FlatSequence<T>) {
    sink.length(value.size());
    sink.bytes(std::as_bytes(std::span(value)));
  } else if constexpr (is_sequence<T>) {
    sink.length(value.size());
    for (const typename T::value_type& element : value) encode(element, sink);
  } else if constexpr (TupleLike<T>) {
    std::apply([&](const auto&... parts) { (encode(parts, sink), ...); }, value);
  } else if constexpr (Archivable<T>) {
    const std::string& archive = sink.archive(value);
    sink.length(archive.size());
    sink.bytes(std::as_bytes(std::span(archive)));
  } else {
    static_assert(!holds_an_address<T>(),
                  "bsp cannot send a pointer or a view, since its address means nothing on another "
                  "rank; send what it refers to");
    static_assert(holds_an_address<T>(),
                  "bsp cannot send this type: it is not trivially copyable, nor a string, vector, "
                  "pair or tuple of what can be sent; give it a serialize function and include "
                  "<bsp/interop/boost.hpp>");
  }
}

template <class T>
[[nodiscard]] T decode(Decoder& decoder) {
  if constexpr (Sendable<T>) {
    return load<T>(decoder.take(sizeof(T)).data());
  } else if constexpr (FlatSequence<T>) {
    T sequence;
    sequence.resize(decoder.length());
    const MutableBytes room = std::as_writable_bytes(std::span(sequence));
    copy_bytes(room.data(), decoder.take(room.size()));
    return sequence;
  } else if constexpr (is_sequence<T>) {
    T sequence;
    for (auto left = decoder.length(); left > 0; --left) {
      sequence.push_back(decode<typename T::value_type>(decoder));
    }
    return sequence;
  } else if constexpr (TupleLike<T>) {
    // Braces fix the order of evaluation.
    return [&]<std::size_t... Place>(std::index_sequence<Place...>) {
      return T{decode<std::remove_const_t<std::tuple_element_t<Place, T>>>(decoder)...};
    }(std::make_index_sequence<std::tuple_size_v<T>>{});
  } else if constexpr (Archivable<T>) {
    return Archiver<T>::load(decoder.take(decoder.length()));
  } else {
    // T cannot be sent. Instantiate `encode` to get the messages of its static_asserts.
    SizeCounter refusal;
    encode(load<T>(nullptr), refusal);
    __builtin_unreachable();
  }
}

/// An owning buffer of serialized values.
struct Encoding {
  std::vector<std::byte> bytes;
  std::size_t payload_bytes = 0;

  template <class T>
  void add(const T& value) {
    SizeCounter sizes;
    encode(value, sizes);
    bytes.resize(bytes.size() + sizes.size_bytes);
    Encoder encoder{bytes.data() + (bytes.size() - sizes.size_bytes), sizes.archives.data()};
    encode(value, encoder);
    payload_bytes += sizes.payload_bytes;
  }
};

template <class T>
[[nodiscard]] Encoding encoding_of(const T& value) {
  Encoding encoding;
  encoding.add(value);
  return encoding;
}

}  // namespace bsp::detail
