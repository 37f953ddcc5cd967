#pragma once

#include <cstdint>

namespace bsp::detail {

/// The MPI tags at which one rank's Links receives. No other Links of the process has the same, so
/// several can have messages under way on one communicator, in any order.
///
/// A message's tag also carries a few bits of its signature, so that a payload can be received in
/// place with no header, and is never taken for one of another kind.
class LinkTags {
 public:
  static constexpr int signature_count = 32;

  /// Throws Error if MPI has no more tags.
  LinkTags();
  LinkTags(const LinkTags&) = delete;
  LinkTags& operator=(const LinkTags&) = delete;
  ~LinkTags();

  [[nodiscard]] int first() const { return first_; }

  /// `number` counts the messages of one link.
  [[nodiscard]] static int of_message(int first, std::uint64_t number, std::uint32_t signature) {
    return first + static_cast<int>((2 * (signature % signature_count)) + (number % 2));
  }
  [[nodiscard]] static int of_notice(int first) { return first + (2 * signature_count); }

 private:
  int first_;
};

}  // namespace bsp::detail
