// The library that `bsp rehearse` preloads into a program. It passes each call of the malloc family
// on to the C library, and charges the bytes asked for to the thread's Payer. If the program has
// another allocator or a sanitizer, it only passes the calls on.
//
// It is loaded into any program, so it must not need the C++ library.

#include "core/memory/heap_counter.hpp"

#include <cerrno>
#include <cstddef>
#include <cstring>

#include <dlfcn.h>
#include <pthread.h>

namespace bsp::detail {
namespace {

/// The functions that this library stands in front of.
struct NextFunctions {
  void* (*malloc)(std::size_t);
  void* (*calloc)(std::size_t, std::size_t);
  void* (*realloc)(void*, std::size_t);
  void* (*memalign)(std::size_t, std::size_t);
  void* (*aligned_alloc)(std::size_t, std::size_t);
  int (*posix_memalign)(void**, std::size_t, std::size_t);
  void (*free)(void*);
  std::size_t (*malloc_usable_size)(void*);
  int (*pthread_create)(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);
};

enum class Stage : std::uint8_t { unstarted, starting, passing_on, counting };

NextFunctions next{};
Stage stage = Stage::unstarted;
MemoryAccount outside;
Payer main_payer{&outside};
// Any other model may call malloc on a thread's first access.
[[gnu::tls_model("initial-exec")]] thread_local Payer* thread_payer = nullptr;

template <class Function>
void find_next(Function& function, const char* name) {
  function = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
}

bool is_in_c_library(void* function) {
  Dl_info own{};
  Dl_info c_library{};
  return dladdr(function, &own) != 0 &&
         dladdr(dlsym(RTLD_NEXT, "gnu_get_libc_version"), &c_library) != 0 &&
         own.dli_fbase == c_library.dli_fbase;
}

/// The first call comes before there is a second thread, since `pthread_create` makes one too.
/// Returns false to an allocation by dlsym itself, which can do without.
bool is_started() {
  if (stage > Stage::starting) [[likely]]
    return true;
  if (stage == Stage::starting) return false;
  stage = Stage::starting;
  find_next(next.free, "free");
  find_next(next.malloc, "malloc");
  find_next(next.calloc, "calloc");
  find_next(next.realloc, "realloc");
  find_next(next.memalign, "memalign");
  find_next(next.aligned_alloc, "aligned_alloc");
  find_next(next.posix_memalign, "posix_memalign");
  find_next(next.malloc_usable_size, "malloc_usable_size");
  const bool counts = is_in_c_library(reinterpret_cast<void*>(next.malloc));
  if (counts) thread_payer = &main_payer;
  stage = counts ? Stage::counting : Stage::passing_on;
  find_next(next.pthread_create, "pthread_create");
  return true;
}

/// Who paid for a block, and how much. It is stored in the block's last usable bytes, so the block
/// stays valid for code that calls the C library directly.
struct Receipt {
  MemoryAccount* account = nullptr;
  std::uint64_t size_bytes = 0;
};

/// The stored size is masked with this, so that other contents do not pass for a receipt.
std::uint64_t mask_of(const void* block, const MemoryAccount* account) {
  return (reinterpret_cast<std::uintptr_t>(block) + reinterpret_cast<std::uintptr_t>(account)) *
         0x9e37'79b9'7f4a'7c15;
}

void charge(void* block, Receipt receipt) {
  if (block == nullptr || receipt.account == nullptr) return;
  receipt.account->add(static_cast<std::int64_t>(receipt.size_bytes));
  receipt.size_bytes ^= mask_of(block, receipt.account);
  std::memcpy(static_cast<char*>(block) + next.malloc_usable_size(block) - sizeof receipt, &receipt,
              sizeof receipt);
}

/// The block's receipt and its place, or an empty one if the block was not counted.
Receipt receipt_of(void* block, void** place) {
  // The C library rounds a size up by less than a page, and no page is larger than this.
  constexpr std::uint64_t most_slack_bytes = std::uint64_t{2} << 20;
  const std::size_t usable_bytes =
      block != nullptr && stage == Stage::counting ? next.malloc_usable_size(block) : 0;
  Receipt receipt;
  if (usable_bytes < sizeof receipt) return {};
  const std::size_t room_bytes = usable_bytes - sizeof receipt;
  *place = static_cast<char*>(block) + room_bytes;
  std::memcpy(&receipt, *place, sizeof receipt);
  receipt.size_bytes ^= mask_of(block, receipt.account);
  const bool fits =
      receipt.size_bytes <= room_bytes && room_bytes - receipt.size_bytes <= most_slack_bytes;
  return fits ? receipt : Receipt{};
}

Receipt refund(void* block) {
  void* place = nullptr;
  const Receipt receipt = receipt_of(block, &place);
  if (receipt.account == nullptr) return {};
  receipt.account->add(-static_cast<std::int64_t>(receipt.size_bytes));
  std::memset(place, 0, sizeof receipt);
  return receipt;
}

/// Calls `allocate` with the size of a block that has room for a receipt, if it needs one.
template <class Allocate>
void* counted(std::size_t size_bytes, Allocate allocate) {
  if (!is_started()) return nullptr;
  MemoryAccount* const account =
      thread_payer != nullptr ? thread_payer->heap.load(std::memory_order_acquire) : nullptr;
  if (account == nullptr || size_bytes == 0 || size_bytes > PTRDIFF_MAX)
    return allocate(size_bytes);
  void* const block = allocate(size_bytes + sizeof(Receipt));
  charge(block, {account, size_bytes});
  return block;
}

struct ThreadStart {
  void* (*function)(void*);
  void* argument;
  Payer* payer;
};

void* start_thread(void* stored) {
  const ThreadStart start = *static_cast<ThreadStart*>(stored);
  next.free(stored);
  thread_payer = start.payer;
  return start.function(start.argument);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
extern "C" {

Payer** bsp_heap_counter_1() {
  return &thread_payer;
}

void* malloc(std::size_t size_bytes) noexcept {
  return counted(size_bytes, [](std::size_t bytes) { return next.malloc(bytes); });
}

void* calloc(std::size_t count, std::size_t each_bytes) noexcept {
  std::size_t size_bytes = 0;
  if (__builtin_mul_overflow(count, each_bytes, &size_bytes)) size_bytes = SIZE_MAX;
  return counted(size_bytes, [](std::size_t bytes) { return next.calloc(1, bytes); });
}

void* realloc(void* block, std::size_t size_bytes) noexcept {
  const Receipt old = refund(block);
  void* const moved =
      counted(size_bytes, [&](std::size_t bytes) { return next.realloc(block, bytes); });
  if (moved == nullptr && size_bytes > 0) charge(block, old);
  return moved;
}

void* memalign(std::size_t alignment, std::size_t size_bytes) noexcept {
  return counted(size_bytes, [&](std::size_t bytes) { return next.memalign(alignment, bytes); });
}

void* aligned_alloc(std::size_t alignment, std::size_t size_bytes) noexcept {
  return counted(size_bytes,
                 [&](std::size_t bytes) { return next.aligned_alloc(alignment, bytes); });
}

int posix_memalign(void** result, std::size_t alignment, std::size_t size_bytes) noexcept {
  int error = ENOMEM;
  counted(size_bytes, [&](std::size_t bytes) {
    error = next.posix_memalign(result, alignment, bytes);
    return error == 0 ? *result : nullptr;
  });
  return error;
}

void free(void* block) noexcept {
  if (block == nullptr) return;
  is_started();
  refund(block);
  if (next.free != nullptr) next.free(block);
}

std::size_t malloc_usable_size(void* block) noexcept {
  if (!is_started()) return 0;
  void* place = nullptr;
  const Receipt receipt = receipt_of(block, &place);
  return receipt.account != nullptr ? receipt.size_bytes : next.malloc_usable_size(block);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*function)(void*),
                   void* argument) noexcept {
  if (!is_started() || next.pthread_create == nullptr) return EAGAIN;
  if (thread_payer == nullptr || thread_payer->heap.load() == nullptr)
    return next.pthread_create(thread, attributes, function, argument);
  auto* const start = static_cast<ThreadStart*>(next.malloc(sizeof(ThreadStart)));
  if (start == nullptr) return EAGAIN;
  *start = {function, argument, thread_payer};
  const int error = next.pthread_create(thread, attributes, start_thread, start);
  if (error != 0) next.free(start);
  return error;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace bsp::detail
