#include "core/system.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <memory>
#include <system_error>

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bsp/core/input_file.hpp>

namespace bsp::detail {

std::string errno_text() {
  return std::generic_category().message(errno);
}

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

std::string processor_name() {
  // A virtual machine may give the same name to several generations, so the numbers go with it.
  constexpr std::array<std::string_view, 6> keys{"cpu family",      "model",    "model name",
                                                 "CPU implementer", "CPU part", "cpu"};
  std::ifstream file("/proc/cpuinfo");
  std::string name;
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const std::size_t colon = line.find(':');
    if (colon == std::string::npos || std::ranges::count(keys, trimmed(line.substr(0, colon))) == 0)
      continue;
    name.append(name.empty() ? "" : "/").append(trimmed(line.substr(colon + 1)));
  }
  return name;
}

int available_cores() {
  cpu_set_t allowed;
  const long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  // A container may have all cores, but only part of their time.
  long quota = 0;
  long period = 0;
  const bool has_quota = std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0;
  return static_cast<int>(has_quota ? std::clamp(quota / period, 1L, cores) : cores);
}

std::size_t physical_memory_bytes() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * page_bytes();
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

std::uint64_t resident_memory_bytes() {
  std::uint64_t all_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * page_bytes();
}

std::uint64_t peak_memory_bytes() {
  // getrusage would count what the parent held before the exec.
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) continue;
  std::uint64_t kib = 0;
  status >> kib;
  return kib * 1024;
}

void warn(std::string_view message) {
  std::fputs(("bsp: warning: " + std::string(message) + "\n").c_str(), stderr);
}

}  // namespace bsp::detail
