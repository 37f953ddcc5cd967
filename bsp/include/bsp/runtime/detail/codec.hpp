#pragma once

#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <bsp/core/bytes.hpp>
#include <bsp/runtime/sendable.hpp>

// Turns strings, vectors, pairs and tuples into bytes and back. A length takes 7 bits a byte.

namespace bsp::detail {

struct Measurer {
  std::size_t size_bytes = 0;
  /// Without the lengths.
  std::size_t payload_bytes = 0;

  void length(std::size_t value) { size_bytes += (std::bit_width(value | 1) + 6) / 7; }
  void bytes(Bytes data) {
    size_bytes += data.size();
    payload_bytes += data.size();
  }
};

struct Encoder {
  std::byte* end;

  void length(std::size_t value) {
    for (; value >= 0x80; value >>= 7) *end++ = static_cast<std::byte>(value | 0x80);
    *end++ = static_cast<std::byte>(value);
  }
  void bytes(Bytes data) { end = copy_bytes(end, data); }
};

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

template <class T>
concept FlatSequence = is_sequence<T> && Span<T> && Sendable<typename T::value_type> &&
                       std::is_default_constructible_v<typename T::value_type>;

/// `sink` is a Measurer or an Encoder.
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
  } else {
    static_assert(TupleLike<T>,
                  "a Queue carries trivially copyable values other than pointers and views, and "
                  "strings, vectors, pairs and tuples of what it carries");
    std::apply([&](const auto&... parts) { (encode(parts, sink), ...); }, value);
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
  } else {
    // Braces fix the order of evaluation.
    return [&]<std::size_t... Place>(std::index_sequence<Place...>) {
      return T{decode<std::remove_const_t<std::tuple_element_t<Place, T>>>(decoder)...};
    }(std::make_index_sequence<std::tuple_size_v<T>>{});
  }
}

}  // namespace bsp::detail
