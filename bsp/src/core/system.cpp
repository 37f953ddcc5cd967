#include "core/system.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <limits>
#include <system_error>

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <bsp/core/input_file.hpp>

namespace bsp::detail {
namespace {

/// The smallest remaining memory allowance among the control groups from `group` up to the root.
std::uint64_t spare_in_control_groups(std::filesystem::path group, bool is_version_1) {
  const std::string mount = is_version_1 ? "/sys/fs/cgroup/memory" : "/sys/fs/cgroup";
  std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
  for (;; group = group.parent_path()) {
    const std::string files = mount + group.string() + "/memory.";
    if (const auto limit = number_after(files + (is_version_1 ? "limit_in_bytes" : "max"), "")) {
      // The page cache counts towards the limit too, but is ignored here because it can be
      // reclaimed.
      const auto used = number_after(files + "stat", is_version_1 ? "total_rss" : "anon");
      least = std::min(least, *limit - std::min(*limit, used.value_or(0)));
    }
    if (!group.has_relative_path()) return least;
  }
}

}  // namespace

std::optional<std::uint64_t> number_after(const std::string& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) continue;
  std::uint64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

std::string errno_text() {
  return std::generic_category().message(errno);
}

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

std::string processor_name() {
  // A virtual machine may report one name for several generations, so the model numbers are added.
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
  // A container may be allowed all cores, but only a quota of their time.
  long quota = 0;
  long period = 0;
  const bool has_quota = std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0;
  return static_cast<int>(has_quota ? std::clamp(quota / period, 1L, cores) : cores);
}

std::size_t physical_memory_bytes() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * page_bytes();
}

std::uint64_t spare_memory_bytes() {
  const auto available_kib = number_after("/proc/meminfo", "MemAvailable:");
  std::uint64_t spare = available_kib ? *available_kib * 1024 : physical_memory_bytes();
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_version_1 = line.find(":memory:") != std::string::npos;
    if (is_version_1 || line.starts_with("0::"))
      spare = std::min(spare, spare_in_control_groups(line.substr(line.find('/')), is_version_1));
  }
  return spare;
}

std::optional<std::uint64_t> spare_address_space_bytes() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  const std::uint64_t used = number_after("/proc/self/statm", "").value_or(0) * page_bytes();
  return limit.rlim_cur - std::min<std::uint64_t>(limit.rlim_cur, used);
}

std::size_t page_bytes() {
  return static_cast<std::size_t>(getpagesize());
}

std::uint64_t resident_memory_bytes() {
  std::uint64_t all_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * page_bytes();
}

std::uint64_t peak_memory_bytes() {
  // getrusage would count what the parent held before the exec.
  return number_after("/proc/self/status", "VmHWM:").value_or(0) * 1024;
}

void print_error_line(std::string_view line) {
  std::fputs((std::string(line) + "\n").c_str(), stderr);
}

void warn(std::string_view message) {
  print_error_line("bsp: warning: " + std::string(message));
}

}  // namespace bsp::detail
