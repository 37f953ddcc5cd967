#include "gpu/emulation/lockstep.hpp"

#include <algorithm>
#include <utility>

namespace bsp::detail {

void Lockstep::add(std::size_t thread, const TouchLog& log) {
  for (const TouchLog::Touch& touch : log.touches()) {
    if (touch.atomic_count > 0 || !log.has_changed(touch)) continue;
    const Bytes before = log.before(touch);
    writes_.push_back({thread, touch});
    writes_.back().touch.saved_at = values_.size();
    values_.insert(values_.end(), before.begin(), before.end());
    values_.insert(values_.end(), touch.bytes.begin(), touch.bytes.end());
    copy_bytes(touch.bytes.data(), before);
  }
}

std::optional<Race> Lockstep::commit() {
  std::optional<Race> race;
  for (const auto& [thread, touch] : writes_) {
    const std::byte* before = &values_[touch.saved_at];
    const std::byte* after = before + touch.bytes.size();
    // Byte by byte, since threads may write different members of one element.
    for (std::size_t i = 0; i < touch.bytes.size(); ++i) {
      if (after[i] == before[i]) continue;
      if (std::exchange(touch.bytes[i], after[i]) == before[i] || race) continue;
      const auto first = std::ranges::find(
          writes_, touch.bytes.data(), [](const Write& write) { return write.touch.bytes.data(); });
      if (first->thread != thread) race = {first->thread, thread, touch.array, touch.index, true};
    }
  }
  writes_.clear();
  values_.clear();
  return race;
}

}  // namespace bsp::detail
