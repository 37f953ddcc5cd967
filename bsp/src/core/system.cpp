#include "core/system.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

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

std::uint64_t peak_memory_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
}

void warn(std::string_view message) {
  std::fputs(("bsp: warning: " + std::string(message) + "\n").c_str(), stderr);
}

}  // namespace bsp::detail
