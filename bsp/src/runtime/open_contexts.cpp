#include "runtime/open_contexts.hpp"

#include <algorithm>

namespace bsp::detail {

OpenContexts::~OpenContexts() {
  for (const auto& family : families_) std::ignore = family->close();
}

bool OpenContexts::holds(const Family& family) const {
  return std::ranges::any_of(families_, [&](const auto& own) { return own.get() == &family; });
}

void OpenContexts::prune(Channel& lobby) {
  std::vector<std::byte> in_use(families_.size());
  std::ranges::transform(families_, in_use.begin(),
                         [](const auto& family) { return std::byte{family->is_in_use()}; });
  const auto shares = lobby.exchange("Environment::open", 0, {.share = in_use}).shares;

  std::vector<std::shared_ptr<Family>> kept;
  for (std::size_t place = 0; place < families_.size(); ++place) {
    const auto uses_it = [&](const Share& share) { return share.bytes[place] != std::byte{0}; };
    if (std::ranges::any_of(shares, uses_it)) {
      kept.push_back(families_[place]);
    } else {
      std::ignore = families_[place]->close();
    }
  }
  families_ = std::move(kept);
}

void OpenContexts::depart() {
  for (const auto& family : families_) family->depart();
  set_busy(true);
}

void OpenContexts::progress() {
  for (const auto& family : families_) family->progress();
  set_busy(std::ranges::any_of(families_, &Family::is_busy));
}

void OpenContexts::take_leave() {
  for (const auto& family : families_) family->take_leave();
}

}  // namespace bsp::detail
