#include "gpu/emulation/touch_log.hpp"

#include <algorithm>

#include <bsp/gpu/view.hpp>

namespace bsp::detail {
namespace {

/// Most threads touch fewer, and a search through them is quicker than a hash table.
constexpr std::size_t touches_searched = 16;

}  // namespace

constinit thread_local TouchLog* active_touch_log = nullptr;

void log_touch(const void* element) {
  if (TouchLog::Touch* touch = active_touch_log->find(element)) ++touch->view_count;
}

void log_atomic(const void* address, bool writes) {
  if (TouchLog::Touch* touch = active_touch_log->find(address)) {
    ++touch->atomic_count;
    touch->is_written_atomically |= writes;
  }
}

TouchLog::TouchLog(std::span<const WrittenArray> arrays, std::size_t most_touches)
    : arrays_(arrays), most_touches_(most_touches) {
  active_touch_log = this;
}

TouchLog::~TouchLog() {
  active_touch_log = nullptr;
}

bool TouchLog::has_changed(const Touch& touch) const {
  return !std::ranges::equal(before(touch), touch.bytes);
}

void TouchLog::clear() {
  touches_.clear();
  saved_.clear();
  if (!later_places_.empty()) later_places_ = {};
}

TouchLog::Touch* TouchLog::find_known(const std::byte* element) {
  for (Touch& touch : std::span(touches_).first(std::min(touches_.size(), touches_searched))) {
    if (touch.bytes.data() == element) return &touch;
  }
  const auto later = later_places_.find(element);
  return later != later_places_.end() ? &touches_[later->second] : nullptr;
}

TouchLog::Touch* TouchLog::find(const void* address) {
  for (std::size_t array = 0; array < arrays_.size(); ++array) {
    const auto& [bytes, width, text] = arrays_[array];
    const std::size_t offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(bytes.data());
    if (offset >= bytes.size()) continue;
    const MutableBytes element = bytes.subspan(offset - (offset % width), width);
    if (Touch* known = find_known(element.data())) return known;
    if (touches_.size() == most_touches_) return nullptr;
    if (touches_.size() >= touches_searched) later_places_[element.data()] = touches_.size();
    touches_.push_back({array, offset / width, element, saved_.size()});
    saved_.insert(saved_.end(), element.begin(), element.end());
    return &touches_.back();
  }
  return nullptr;
}

}  // namespace bsp::detail
