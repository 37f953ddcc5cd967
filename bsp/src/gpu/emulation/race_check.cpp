#include "gpu/emulation/race_check.hpp"

#include <algorithm>
#include <cstdlib>

namespace bsp::detail {

// With calloc, a launch on a small part of an array touches only that part's pages.
// NOLINTBEGIN(cppcoreguidelines-no-malloc)
RaceCheck::RaceCheck(std::span<const WrittenArray> arrays) {
  for (const WrittenArray& array : arrays) {
    const std::size_t count = array.bytes.size() / array.element_bytes;
    if (!shadows_.emplace_back(static_cast<Shadow*>(std::calloc(count + 1, sizeof(Shadow)))))
      throw std::bad_alloc();
  }
}

void RaceCheck::Free::operator()(Shadow* shadows) const {
  std::free(shadows);
}
// NOLINTEND(cppcoreguidelines-no-malloc)

std::optional<Race> RaceCheck::add(std::size_t thread, const TouchLog& log) {
  for (const TouchLog::Touch& touch : log.touches()) {
    Use use = touch.is_written_atomically ? Use::atomic_write : Use::atomic_read;
    if (touch.view_count > touch.atomic_count)
      use = log.has_changed(touch) ? Use::write : Use::read;
    Shadow& earlier = shadows_[touch.array].get()[touch.index];
    const Use weaker = std::min(use, Use{earlier.use});
    const Use stronger = std::max(use, Use{earlier.use});
    if (weaker != Use::none &&
        (stronger == Use::write || (stronger == Use::atomic_write && weaker == Use::read))) {
      const std::size_t other = earlier.thread;
      return Race{use == stronger ? thread : other, use == stronger ? other : thread, touch.array,
                  touch.index, weaker >= Use::atomic_write};
    }
    // Whatever races with the weaker of two compatible uses also does with the stronger.
    if (use > earlier.use) earlier = {thread & (~std::uint64_t{0} >> 8), use};
  }
  return std::nullopt;
}

}  // namespace bsp::detail
