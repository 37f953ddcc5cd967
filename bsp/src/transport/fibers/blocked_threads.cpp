#include "transport/fibers/blocked_threads.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>

#include <linux/futex.h>
#include <sys/syscall.h>

#include "core/system.hpp"

namespace bsp::detail {
namespace {

bool is_in_private_memory(std::uint64_t address) {
  std::ifstream maps("/proc/self/maps");
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  char dash = 0;
  for (std::string permissions; maps >> std::hex >> first >> dash >> end >> permissions;) {
    if (address >= first && address < end) return permissions.ends_with('p');
    maps.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return false;
}

bool is_blocked(const std::filesystem::path& thread) {
  // The file holds the thread's current system call and its arguments, or the word "running".
  std::ifstream call(thread / "syscall");
  long number = 0;
  std::uint64_t address = 0;
  std::uint64_t operation = 0;
  std::uint64_t value = 0;
  std::uint64_t time_limit = 0;
  if (!(call >> number >> std::hex >> address >> operation >> value >> time_limit)) return false;
  const std::uint64_t command = operation & 0x7f;
  return number == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) &&
         time_limit == 0 &&
         ((operation & FUTEX_PRIVATE_FLAG) != 0 || is_in_private_memory(address));
}

}  // namespace

std::optional<std::uint64_t> context_switches_if_all_blocked(std::span<const pid_t> excepted) {
  std::error_code error;
  std::uint64_t sleep_count = 0;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", error)) {
    if (std::ranges::count(excepted, std::stoi(thread.path().filename())) > 0) continue;
    const auto sleeps = number_after(thread.path() / "status", "voluntary_ctxt_switches:");
    if (!sleeps || !is_blocked(thread.path())) return std::nullopt;
    sleep_count += *sleeps;
  }
  return error ? std::nullopt : std::optional(sleep_count);
}

}  // namespace bsp::detail
