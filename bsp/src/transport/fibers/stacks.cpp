#include "transport/fibers/stacks.hpp"

#include <array>
#include <charconv>
#include <csignal>
#include <fstream>
#include <mutex>
#include <utility>

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bsp/core/error.hpp>

#include "core/system.hpp"

namespace bsp::detail {
namespace {

// Global, because a signal handler cannot be passed any state.
thread_local const Stacks* watched_stacks = nullptr;
struct sigaction earlier_action;

void on_fault(int number, siginfo_t* info, void* /*context*/) {
  if (watched_stacks != nullptr) watched_stacks->end_if_overflow(info->si_addr);
  // The signal is left to the previous handler. A real fault recurs when this handler returns, but
  // a signal that was sent by a process must be raised again.
  sigaction(number, &earlier_action, nullptr);
  if (info->si_code <= 0) raise(number);
}

void catch_faults() {
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &earlier_action);
}

void write_error(std::string_view text) {
  std::ignore = write(STDERR_FILENO, text.data(), text.size());
}

std::size_t slot_bytes_for(std::size_t stack_bytes) {
  return (2 * round_up(stack_bytes, page_bytes())) + (9 * page_bytes());
}

}  // namespace

void Stacks::require_room(int count, std::size_t stack_bytes) {
  const auto refuse = [&](const std::string& need) {
    throw UsageError(fmt::format("bsp: {} ranks in one process need {}", count, need));
  };
  // Even an idle rank needs the top of its stack, a page table for it, and the runtime's state.
  const std::uint64_t least_bytes = std::uint64_t{16384} * count;
  if (const std::uint64_t spare_bytes = spare_memory_bytes(); least_bytes > spare_bytes) {
    refuse(fmt::format("at least {} MiB of memory before their own data, but {} MiB are available",
                       least_bytes >> 20, spare_bytes >> 20));
  }
  // A stack and its guard region take one mapping each, and the program needs some of its own.
  const std::uint64_t mapping_count = (std::uint64_t{2} * count) + 1000;
  std::uint64_t most_mappings = 0;
  if (std::ifstream("/proc/sys/vm/max_map_count") >> most_mappings &&
      mapping_count > most_mappings) {
    refuse(fmt::format("{} memory mappings, but the system allows {}; raise vm.max_map_count",
                       mapping_count, most_mappings));
  }
  const std::uint64_t mapped_mib = (slot_bytes_for(stack_bytes) >> 10) * count >> 10;
  if (const auto spare_bytes = spare_address_space_bytes();
      spare_bytes && mapped_mib > *spare_bytes >> 20) {
    refuse(
        fmt::format("{} MiB of address space for their stacks, but ulimit -v leaves {} MiB; "
                    "raise that, or lower BSP_STACK",
                    mapped_mib, *spare_bytes >> 20));
  }
}

Stacks::Stacks(int count, std::size_t stack_bytes)
    : stack_bytes_(round_up(stack_bytes, page_bytes())),
      slot_bytes_(slot_bytes_for(stack_bytes)),
      advice_(fmt::format(" has overflowed its stack of {} KiB; raise BSP_STACK, as to {}M\n",
                          stack_bytes_ >> 10, round_up(4 * stack_bytes_, 1 << 20) >> 20)) {
  require_room(count, stack_bytes);
  const std::size_t size_bytes = slot_bytes_ * count;
  void* region = mmap(nullptr, size_bytes, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (region == MAP_FAILED) {
    throw Error(fmt::format("bsp: cannot map {} stacks of {} KiB: {}; lower BSP_STACK or BSP_RANKS",
                            count, stack_bytes_ >> 10, errno_text()));
  }
  region_ = {static_cast<std::byte*>(region), size_bytes};
  madvise(region, size_bytes, MADV_NOHUGEPAGE);
  for (int rank = 0; rank < count; ++rank) {
    if (mprotect(of(rank).data(), stack_bytes_, PROT_READ | PROT_WRITE) == 0) continue;
    munmap(region, size_bytes);
    throw Error(fmt::format(
        "bsp: the system allows only {} of the {} stacks; lower BSP_RANKS or BSP_STACK, or raise "
        "vm.max_map_count to {}",
        rank, count, (std::size_t{2} * count) + 65536));
  }
}

Stacks::~Stacks() {
  munmap(region_.data(), region_.size());
}

MutableBytes Stacks::of(int rank) const {
  return region_.subspan((slot_bytes_ * (rank + 1)) - stack_bytes_, stack_bytes_);
}

std::optional<int> Stacks::owner_of(const void* address) const {
  const std::uintptr_t offset =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(region_.data());
  if (offset >= region_.size()) return std::nullopt;
  return static_cast<int>(offset / slot_bytes_);
}

void Stacks::end_if_overflow(const void* address) const {
  const std::optional<int> owner = owner_of(address);
  if (!owner) return;
  std::array<char, 24> rank{};
  const char* end = std::to_chars(rank.begin(), rank.end(), *owner).ptr;
  write_error("bsp: rank ");
  write_error({rank.data(), end});
  write_error(advice_);
  _exit(EXIT_FAILURE);
}

Stacks::Watch::Watch(const Stacks& stacks) : outer_(std::exchange(watched_stacks, &stacks)) {
  static std::once_flag is_catching;
  std::call_once(is_catching, catch_faults);
  stack_t present{};
  if (sigaltstack(nullptr, &present) != 0 || (present.ss_flags & SS_DISABLE) == 0) return;
  signal_stack_.resize(std::size_t{128} << 10);
  const stack_t own{.ss_sp = signal_stack_.data(), .ss_flags = 0, .ss_size = signal_stack_.size()};
  sigaltstack(&own, nullptr);
}

Stacks::Watch::~Watch() {
  watched_stacks = outer_;
  const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
  if (!signal_stack_.empty()) sigaltstack(&none, nullptr);
}

}  // namespace bsp::detail
