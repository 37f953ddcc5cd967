#include <cstring>

#include <gtest/gtest.h>
#include <sys/mman.h>

#include "core/system.hpp"
#include "transport/fibers/fiber_scheduler.hpp"

namespace {

// AddressSanitizer remembers the frames on a stack even after the stack is unmapped.
TEST(FiberStacks, LeaveTheirAddressesFitForOtherUses) {
  const std::size_t page_bytes = bsp::detail::page_bytes();
  std::byte* frame = nullptr;
  bsp::detail::FiberScheduler(1, 1, std::size_t{1} << 20).run([&](int /*rank*/) {
    frame = static_cast<std::byte*>(__builtin_frame_address(0));
  });
  std::byte* page = frame - (reinterpret_cast<std::uintptr_t>(frame) % page_bytes);
  ASSERT_EQ(mmap(page, page_bytes, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0),
            page);
  std::memset(page, 1, page_bytes);
  EXPECT_EQ(munmap(page, page_bytes), 0);
}

}  // namespace
