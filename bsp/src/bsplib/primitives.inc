// The primitives whose types depend on the dialect. This file is compiled once for each dialect,
// and is included after <bsp.h>.

#include <limits>
#include <utility>

#include "bsplib/calls.hpp"

namespace {

using namespace bsp::bsplib;
using bsp::detail::copy_bytes;

constexpr auto no_message = static_cast<bsp_size_t>(-1);

int rank_of(const Spmd& spmd, bsp_pid_t pid) {
  if (std::cmp_less(pid, 0) || std::cmp_greater_equal(pid, spmd.size())) [[unlikely]]
    throw_no_such_process(spmd, pid);
  return static_cast<int>(pid);
}

/// Rejects a negative size. The unsigned dialect is checked too, since a negative argument arrives
/// there as a huge number.
std::size_t size_of(bsp_size_t size, const char* name = "size") {
  if (static_cast<std::int64_t>(size) < 0) [[unlikely]]
    throw_negative(name, static_cast<std::int64_t>(size));
  return static_cast<std::size_t>(size);
}

template <class Byte, class Void>
std::span<Byte> span_at(Void* address, bsp_size_t size) {
  if (address == nullptr && size != 0) [[unlikely]]
    throw_null();
  return {static_cast<Byte*>(address), size_of(size)};
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) [[unlikely]]
    throw_null_pointer(name);
  return *pointer;
}

template <class Narrow>
Narrow narrowed(std::size_t value) {
  if (!std::in_range<Narrow>(value)) throw_too_large(value);
  return static_cast<Narrow>(value);
}

/// The general path of puts and gets: checks the arguments, and calls `Request` on the
/// RemoteMemory.
template <auto Request, class Byte, class Void>
[[gnu::noinline]] void reach(bsp_pid_t pid, const void* registered, bsp_size_t offset, Void* local,
                             bsp_size_t size, const char* primitive) {
  in_spmd(primitive, [&](Spmd& spmd) {
    if (size == 0) return;
    const int rank = rank_of(spmd, pid);
    const std::span<Byte> bytes = span_at<Byte>(local, size);
    RemoteMemory& memory = spmd.memory();
    (memory.*Request)(
        rank, memory.locate(rank, registered, size_of(offset, "offset"), bytes.size()), bytes);
  });
}

/// The fast path for repeated puts of 4 or 8 bytes. Returns false for any other put and for invalid
/// arguments, which `reach` then handles.
[[gnu::always_inline]] inline bool put_at_once(bsp_pid_t pid, const void* source,
                                               const void* destination, bsp_size_t offset,
                                               bsp_size_t size) {
  Spmd* const spmd = Process::running;
  if (spmd == nullptr || source == nullptr ||
      static_cast<unsigned>(pid) >= static_cast<unsigned>(spmd->size()))
    return false;
  const auto rank = static_cast<int>(pid);
  const auto place = static_cast<std::size_t>(offset);
  if (size == 8) [[likely]]
    return spmd->memory().try_put<8>(rank, destination, place, source);
  return size == 4 && spmd->memory().try_put<4>(rank, destination, place, source);
}

}  // namespace

void bsp_begin(bsp_pid_t maxprocs) {
  guarded("bsp_begin", [&] { Process::get().begin(maxprocs); });
}

bsp_pid_t bsp_nprocs() {
  if (Process::running != nullptr) return Process::running->size();
  return guarded("bsp_nprocs", [] { return Process::get().available(); });
}

bsp_pid_t bsp_pid() {
  return in_spmd("bsp_pid", [](Spmd& spmd) { return spmd.rank(); });
}

void bsp_push_reg(const void* address, bsp_size_t size) {
  in_spmd("bsp_push_reg",
          [&](Spmd& spmd) { spmd.memory().registrations().push(address, size_of(size)); });
}

void bsp_put(bsp_pid_t pid, const void* source, void* destination, bsp_size_t offset,
             bsp_size_t size) {
  if (put_at_once(pid, source, destination, offset, size)) [[likely]]
    return;
  reach<&RemoteMemory::put, const std::byte>(pid, destination, offset, source, size, "bsp_put");
}

void bsp_hpput(bsp_pid_t pid, const void* source, void* destination, bsp_size_t offset,
               bsp_size_t size) {
  if (put_at_once(pid, source, destination, offset, size)) [[likely]]
    return;
  reach<&RemoteMemory::put_unbuffered, const std::byte>(pid, destination, offset, source, size,
                                                        "bsp_hpput");
}

void bsp_get(bsp_pid_t pid, const void* source, bsp_size_t offset, void* destination,
             bsp_size_t size) {
  reach<&RemoteMemory::get, std::byte>(pid, source, offset, destination, size, "bsp_get");
}

void bsp_hpget(bsp_pid_t pid, const void* source, bsp_size_t offset, void* destination,
               bsp_size_t size) {
  reach<&RemoteMemory::get_unbuffered, std::byte>(pid, source, offset, destination, size,
                                                  "bsp_hpget");
}

void bsp_set_tagsize(bsp_size_t* size) {
  in_spmd("bsp_set_tagsize", [&](Spmd& spmd) {
    const std::size_t wanted = size_of(required(size, "size"));
    *size = narrowed<bsp_size_t>(spmd.messages().set_tag_size(wanted));
  });
}

void bsp_send(bsp_pid_t pid, const void* tag, const void* payload, bsp_size_t size) {
  in_spmd("bsp_send", [&](Spmd& spmd) {
    spmd.messages().send(rank_of(spmd, pid), tag, span_at<const std::byte>(payload, size));
  });
}

void bsp_qsize(bsp_nprocs_t* count, bsp_size_t* payload_size) {
  in_spmd("bsp_qsize", [&](Spmd& spmd) {
    required(count, "count") = narrowed<bsp_nprocs_t>(spmd.messages().count());
    if (payload_size != nullptr)
      *payload_size = narrowed<bsp_size_t>(spmd.messages().payload_bytes());
  });
}

void bsp_get_tag(bsp_size_t* status, void* tag) {
  in_spmd("bsp_get_tag", [&](Spmd& spmd) {
    const auto message = spmd.messages().peek();
    required(status, "status") =
        message ? narrowed<bsp_size_t>(message->payload.size()) : no_message;
    if (message && tag != nullptr) copy_bytes(static_cast<std::byte*>(tag), message->tag);
  });
}

void bsp_move(void* payload, bsp_size_t most) {
  in_spmd("bsp_move", [&](Spmd& spmd) {
    // In the unsigned dialect SIZE_MAX means no limit.
    const auto room = span_at<std::byte>(
        payload, std::min(most, static_cast<bsp_size_t>(
                                    std::numeric_limits<std::make_signed_t<bsp_size_t>>::max())));
    const auto message = spmd.messages().take();
    if (!message) throw bsp::UsageError("the queue is empty");
    copy_bytes(room.data(), message->payload.first(std::min(room.size(), message->payload.size())));
  });
}

bsp_size_t bsp_hpmove(void** tag, void** payload) {
  return in_spmd("bsp_hpmove", [&](Spmd& spmd) {
    void*& payload_address = required(payload, "payload");
    const auto message = spmd.messages().take();
    if (!message) return no_message;
    if (tag != nullptr) *tag = spmd.messages().aligned(message->tag);
    payload_address = spmd.messages().aligned(message->payload);
    return narrowed<bsp_size_t>(message->payload.size());
  });
}
