#pragma once

#include <array>
#include <cstddef>
#include <optional>

namespace bsp::detail {

/// A mapping of sparse POSIX shared memory. Only reserved pages may be touched: on a full file
/// system any other page gives SIGBUS.
class SharedSegment {
 public:
  using Name = std::array<char, 48>;

  /// A new, writable segment. Empty if the system refuses.
  [[nodiscard]] static std::optional<SharedSegment> create(std::size_t size_bytes);
  /// Another process's segment, to read. Empty if the system refuses.
  [[nodiscard]] static std::optional<SharedSegment> open(const Name& name, std::size_t size_bytes);

  SharedSegment(SharedSegment&& other) noexcept;
  SharedSegment& operator=(SharedSegment&&) = delete;
  ~SharedSegment();

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] const Name& name() const { return name_; }

  /// Backs a range of a created segment with memory. False if there is not enough.
  [[nodiscard]] bool reserve(std::size_t offset, std::size_t size_bytes) const;
  /// Removes the name, so that the memory goes when the last process that maps it does.
  void unlink() noexcept;

 private:
  SharedSegment() = default;
  bool map(int descriptor, std::size_t size_bytes, int protection);

  std::byte* data_ = nullptr;
  std::size_t size_bytes_ = 0;
  int descriptor_ = -1;
  Name name_{};
};

}  // namespace bsp::detail
