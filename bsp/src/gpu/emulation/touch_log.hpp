#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include <bsp/core/bytes.hpp>

namespace bsp::detail {

/// An array that a kernel may write.
struct WrittenArray {
  MutableBytes bytes;
  std::size_t element_bytes;
  /// As in "element 3 of the array made at heat.cpp:31".
  std::function<std::string(std::size_t)> element_text;
};

/// Collects the elements of a kernel's written arrays that one thread touches through its Views,
/// for as long as it lives.
///
/// A View hands out a reference, and cannot see what is done with it. So an element counts as
/// written if its bytes have changed by the end of the thread.
class TouchLog {
 public:
  struct Touch {
    std::size_t array;
    std::size_t index;
    MutableBytes bytes;
    std::size_t saved_at;
    /// An atomic operation gets its reference from a View, so it counts in both.
    std::size_t view_count = 0;
    std::size_t atomic_count = 0;
    bool is_written_atomically = false;
  };

  /// It ignores a thread's further elements once that has touched `most_touches`.
  TouchLog(std::span<const WrittenArray> arrays, std::size_t most_touches);
  TouchLog(const TouchLog&) = delete;
  TouchLog& operator=(const TouchLog&) = delete;
  ~TouchLog();

  [[nodiscard]] std::span<const Touch> touches() const { return touches_; }
  /// The element's bytes from before the thread.
  [[nodiscard]] Bytes before(const Touch& touch) const {
    return Bytes(saved_).subspan(touch.saved_at, touch.bytes.size());
  }
  [[nodiscard]] bool has_changed(const Touch& touch) const;
  /// Begins the next thread.
  void clear();

  /// The entry of the element that `address` lies in, or null if that is not watched.
  [[nodiscard]] Touch* find(const void* address);

 private:
  [[nodiscard]] Touch* find_known(const std::byte* element);

  std::span<const WrittenArray> arrays_;
  std::size_t most_touches_;
  std::vector<Touch> touches_;
  /// The places in `touches_` of all but the first few.
  std::unordered_map<const std::byte*, std::size_t> later_places_;
  std::vector<std::byte> saved_;
};

}  // namespace bsp::detail
