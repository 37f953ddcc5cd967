#pragma once

#include <algorithm>
#include <array>

#include <bsp/gpu/array.hpp>
#include <bsp/runtime/queue.hpp>

namespace bsp::gpu {

/// Sends each of `values` as one message to `rank`'s queue, as `Queue::send` does.
///
///     const std::size_t count = compact(device, read(rays), overwrite(leaving), is_outside);
///     bsp::gpu::send(queue, world.next_rank(), leaving.slice(0, count));
///     world.sync();
///     bsp::gpu::receive(queue, arrived);
///
/// It waits for the device, so that the messages keep their place among those sent from the host.
///
/// Cost: the bytes of the values towards h, and their copy to the host.
template <class T>
void send(Queue<T>& queue, int rank, const Slice<T>& values) {
  detail::fetch_slices({&values.raw, 1}, [&](std::span<const detail::Bytes> fetched) {
    queue.send(rank, std::span(reinterpret_cast<const T*>(fetched[0].data()), values.size()));
  });
}

/// Sends `values[i]` to `ranks[i]`, for all ranks in one wait. Throws UsageError, and sends nothing
/// more, at a rank that does not exist; and at once if the two differ in length.
///
/// Cost: the bytes of the values towards h, and the copy of both slices to the host.
template <class T>
void send(Queue<T>& queue, const Slice<int>& ranks, const Slice<T>& values) {
  detail::fetch_slices(std::array{ranks.raw, values.raw},
                       [&](std::span<const detail::Bytes> fetched) {
                         for (std::size_t i = 0; i < values.size(); ++i) {
                           queue.send(detail::load<int>(&fetched[0][i * sizeof(int)]),
                                      detail::load<T>(&fetched[1][i * sizeof(T)]));
                         }
                       });
}

/// Removes all pending messages from `queue`, and makes them the elements of `into`, which is
/// resized. They are copied to the device when a kernel needs them.
template <class T>
void receive(Queue<T>& queue, Array<T>& into) {
  into.resize(queue.pending());
  std::ranges::copy(queue.receive(), into.host_overwrite().begin());
}

}  // namespace bsp::gpu
