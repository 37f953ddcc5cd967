#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include <bsp/core/bytes.hpp>

#include "core/memory/memory_block.hpp"
#include "core/memory/memory_scope.hpp"

namespace bsp::detail {

inline constexpr std::size_t cache_line_bytes = 64;

/// A growable byte buffer, aligned to a cache line. Unlike std::vector it does not zero new bytes,
/// and it tracks its peak use so that `trim` can return memory to the system.
class Buffer {
 public:
  /// How much memory `trim` leaves to an unused buffer by default.
  static constexpr std::size_t idle_bytes = std::size_t{256} << 10;

  Buffer() = default;
  explicit Buffer(MemoryBlock::Use use) : use_(use) {}
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer() = default;

  [[nodiscard]] std::byte* data() const { return memory_.data(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return memory_.size_bytes(); }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] MutableBytes bytes() const { return {data(), size_}; }

  void clear() {
    recent_bytes_ = std::max(recent_bytes_, size_);
    size_ = 0;
  }
  void reserve(std::size_t wanted_bytes) {
    if (wanted_bytes > capacity()) [[unlikely]]
      grow(wanted_bytes);
  }
  /// Like `reserve`, but returns false if there is not enough memory.
  [[nodiscard]] bool try_to_reserve(std::size_t wanted_bytes) noexcept;
  void resize(std::size_t size) {
    if (size > charge_.covered_bytes()) [[unlikely]]
      use_more(size);
    size_ = size;
  }
  /// Adds `count` unwritten bytes, and returns their address.
  std::byte* extend(std::size_t count) {
    resize(size_ + count);
    return data() + (size_ - count);
  }
  /// Returns the copy, which stays in place for as long as the reserved capacity suffices.
  Bytes append(Bytes bytes) {
    std::byte* to = extend(bytes.size());
    copy_bytes(to, bytes);
    return {to, bytes.size()};
  }
  template <class T>
  void push(const T& value) {
    store(extend(sizeof(T)), value);
  }

  /// An estimate of the physical memory in use: the peak size, less what has been released since.
  [[nodiscard]] std::size_t resident_bytes() const {
    return std::max({earlier_bytes_, recent_bytes_, size_});
  }
  /// By how much the current size exceeds the earlier peak, that is, the newly touched bytes.
  [[nodiscard]] std::size_t fresh_bytes() const {
    return resident_bytes() - std::max(earlier_bytes_, recent_bytes_);
  }
  /// Releases the pages beyond both the contents and `kept_bytes`. The contents do not move, but
  /// the capacity falls.
  void shrink_to(std::size_t kept_bytes);
  /// Releases the memory that has not been used since the last call, but keeps at least
  /// `kept_bytes`.
  void trim(std::size_t kept_bytes = idle_bytes) {
    const std::size_t used_bytes = std::max({recent_bytes_, size_, kept_bytes});
    // Without some slack, traffic that varies a little would cause page faults again and again.
    if (resident_bytes() > used_bytes + (used_bytes / 4)) [[unlikely]]
      shrink_to(used_bytes);
    earlier_bytes_ = resident_bytes();
    recent_bytes_ = 0;
  }

  void swap(Buffer& other) noexcept {
    memory_.swap(other.memory_);
    charge_.swap(other.charge_);
    std::swap(size_, other.size_);
    std::swap(use_, other.use_);
    std::swap(recent_bytes_, other.recent_bytes_);
    std::swap(earlier_bytes_, other.earlier_bytes_);
  }

 private:
  void grow(std::size_t wanted_bytes);
  void use_more(std::size_t size);

  MemoryBlock memory_;
  /// Never covers more than the capacity.
  MemoryCharge charge_;
  std::size_t size_ = 0;
  /// The largest size at any `clear` since the last `trim`.
  std::size_t recent_bytes_ = 0;
  /// The value of `resident_bytes` after the last `trim` or `shrink_to`.
  std::size_t earlier_bytes_ = 0;
  MemoryBlock::Use use_ = MemoryBlock::Use::lasting;
};

/// Clears and trims buffers whose contents are no longer needed.
inline void trim_all(std::initializer_list<Buffer*> buffers) {
  for (Buffer* buffer : buffers) {
    buffer->clear();
    buffer->trim();
  }
}

/// Clears a vector, and frees its memory if it is large. If each of thousands of ranks in one
/// process kept a vector with an item for every rank, memory would grow as p^2.
template <class T>
void clear_and_release(std::vector<T>& items) {
  constexpr std::size_t most_kept = 128;
  items.clear();
  if (items.capacity() > most_kept) [[unlikely]]
    items = std::vector<T>();
}

/// Like `copy_bytes`, but inlines copies of 8 to 32 bytes, where calling memcpy would dominate.
inline std::byte* copy_short_bytes(std::byte* to, Bytes from) {
  const std::size_t size = from.size();
  const auto copy_both_ends = [&]<std::size_t Part>() {
    std::memcpy(to, from.data(), Part);
    std::memcpy(to + (size - Part), from.data() + (size - Part), Part);
    return to + size;
  };
  if (size < 8 || size > 32) return copy_bytes(to, from);
  return size <= 16 ? copy_both_ends.operator()<8>() : copy_both_ends.operator()<16>();
}

/// Reads values sequentially from bytes that this library wrote. It does not check bounds.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes) : rest_(bytes) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] Bytes rest() const { return rest_; }
  Bytes take(std::size_t count) {
    const Bytes taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }
  template <class T>
  T read() {
    return load<T>(take(sizeof(T)).data());
  }

 private:
  Bytes rest_;
};

[[nodiscard]] inline Bytes text_bytes(std::string_view text) {
  return std::as_bytes(std::span(text));
}

[[nodiscard]] inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace bsp::detail
