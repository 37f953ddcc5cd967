#include "core/system.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace bsp::detail {

std::string errno_text() {
  return std::generic_category().message(errno);
}

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

std::size_t page_bytes() {
  return static_cast<std::size_t>(getpagesize());
}

void discard_pages(MutableBytes bytes) noexcept {
  constexpr std::size_t least_bytes = std::size_t{32} << 10;
  void* first = bytes.data();
  std::size_t size_bytes = bytes.size();
  if (size_bytes < least_bytes ||
      std::align(page_bytes(), page_bytes(), first, size_bytes) == nullptr)
    return;
  size_bytes -= size_bytes % page_bytes();
  // The first is for shared memory, and fails on any other.
  if (madvise(first, size_bytes, MADV_REMOVE) != 0) madvise(first, size_bytes, MADV_DONTNEED);
}

std::uint64_t peak_memory_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
}

void warn(std::string_view message) {
  std::fputs(("bsp: warning: " + std::string(message) + "\n").c_str(), stderr);
}

}  // namespace bsp::detail
