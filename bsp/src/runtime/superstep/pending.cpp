#include <exception>

#include <bsp/core/error.hpp>
#include <bsp/runtime/pending.hpp>

namespace bsp::detail {

PendingHandle& PendingHandle::operator=(PendingHandle&& other) noexcept {
  if (this == &other) return *this;
  if (operation_) drop();
  operation_ = std::move(other.operation_);
  return *this;
}

void PendingHandle::wait() {
  if (!operation_) [[unlikely]]
    throw UsageError(
        "wait() on a Pending that is empty, has been waited for, or has been moved from");
  std::exchange(operation_, nullptr)->wait();
}

void PendingHandle::drop() noexcept {
  std::exchange(operation_, nullptr)->drop(std::uncaught_exceptions() > 0);
}

}  // namespace bsp::detail
