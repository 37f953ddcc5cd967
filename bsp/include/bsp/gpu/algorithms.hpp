#pragma once

#include <cmath>

#include <bsp/gpu/detail/host_algorithms.hpp>
#include <bsp/gpu/device.hpp>
#ifdef __CUDACC__
#include <bsp/gpu/detail/cuda_algorithms.cuh>
#endif

/// \file
/// Scan, compaction and sort of one rank's elements on its device, by CUB on a GPU.
///
///     namespace gpu = bsp::gpu;
///     gpu::sort_by_key(device, gpu::update(cells), gpu::update(order));
///     gpu::exclusive_scan(device, gpu::read(counts), gpu::overwrite(offsets), 0);
///
/// They are queued like launches, and the ledger lists them with their memory traffic. An
/// operation, a predicate or an order must be callable in a kernel. They throw UsageError if their
/// ranges differ in length, or overlap in a way that is not named here. CUB takes long to compile,
/// so gpu/gpu.hpp leaves this header out.

namespace bsp::detail {

/// Throws UsageError unless the ranges are equally long and do not overlap. With `may_be_same`,
/// they may be the same elements.
void require_operands(std::string_view call, const DeviceAccess& one, const DeviceAccess& other,
                      bool may_be_same);

inline namespace BSP_BY_COMPILER {

/// Runs an algorithm that reads and writes `bytes` for each element of `first`.
template <class Algorithm, class First, class... Others>
void run_algorithm(gpu::Device& device, std::string_view name, double bytes, MutableBytes result,
                   const Algorithm& algorithm, const First& first, const Others&... others) {
  require_kernel_type<typename First::Element>();
  const gpu::Kernel kernel{.name = name, .bytes = bytes * static_cast<double>(first.size())};
  issue(*device.queue(), {kernel, KernelRequest::Form::algorithm, {first.size()}, 1, result}, first,
        others..., algorithm, [](Dispatch& dispatch, const Algorithm& chosen, auto... views) {
#ifdef __CUDACC__
          if (dispatch.stream != nullptr) return run_on_gpu(dispatch, chosen, views...);
#endif
          run_on_host(dispatch, chosen, views...);
        });
}

template <class Key, class Start>
struct FindStart {
  BSP_KERNEL void operator()(std::size_t key, gpu::View<const Key> keys,
                             gpu::View<Start> starts) const {
#ifndef __CUDA_ARCH__
    if (key == 0 && !std::is_sorted(keys.data(), keys.data() + keys.size())) throw_unsorted_keys();
#endif
    std::size_t low = 0;
    for (std::size_t high = keys.size(); low < high;) {
      const std::size_t middle = low + ((high - low) / 2);
      if (keys[middle] < key) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    starts[key] = static_cast<Start>(low);
  }
};

}  // namespace BSP_BY_COMPILER

/// How often a sort reads and writes its elements. A radix sort takes 8 bits in a pass, after one
/// that only reads; a merge sort sorts tiles, and then doubles them in each pass.
template <class Key, class Less>
[[nodiscard]] double sorting_passes(const Less& less, std::size_t count) {
  if constexpr (sorts_by_radix<Key, Less>) return std::ceil(key_bits<Key>(less) / 8.0) + 0.5;
  constexpr std::size_t tile = 2048;
  return 1 + static_cast<double>(std::bit_width(count / tile));
}

}  // namespace bsp::detail

namespace bsp::gpu {
inline namespace BSP_BY_COMPILER {

/// Sets `out[i]` to the combination by `op` of `in[0]` to `in[i]`. `op` must be associative, and
/// `out` may be `in`. On a GPU the grouping can differ from run to run, and with it the last bits
/// of floating-point sums.
template <class T, class Op = std::plus<>>
void inclusive_scan(Device& device, Access<const T> in, Access<T> out, Op op = {}) {
  detail::require_operands("inclusive_scan", in.raw, out.raw, true);
  detail::run_algorithm(device, "gpu::scan", 2 * sizeof(T), {}, detail::Scan<T, Op>{{}, op}, in,
                        out);
}

/// Sets `out[i]` to the combination of `initial` and `in[0]` to `in[i - 1]`, under the rules of
/// `inclusive_scan`. To learn the total, scan one element more.
template <class T, class Op = std::plus<>>
void exclusive_scan(Device& device, Access<const T> in, Access<T> out,
                    const std::type_identity_t<T>& initial, Op op = {}) {
  detail::require_operands("exclusive_scan", in.raw, out.raw, true);
  detail::run_algorithm(device, "gpu::scan", 2 * sizeof(T), {}, detail::Scan<T, Op>{initial, op},
                        in, out);
}

/// Copies the elements for which `keep(element)` holds to the start of `out`, in their order. Waits
/// for the device, and returns how many they are.
template <class T, class Keep>
[[nodiscard]] std::size_t compact(Device& device, Access<const T> in, Access<T> out, Keep keep) {
  detail::require_operands("compact", in.raw, out.raw, false);
  std::size_t count = 0;
  detail::run_algorithm(device, "gpu::compact", 2 * sizeof(T), detail::mutable_bytes_of(count),
                        detail::Compaction<Keep>{keep}, in, out);
  return count;
}

/// Sorts `update(keys)`, and keeps the order of equal ones. Numbers in rising order, the default,
/// take a radix sort, and all else a merge sort. For small unsigned keys, pass a KeysBelow as
/// `less`.
///
/// Cost: device memory for a second copy, which the Device keeps for later calls.
template <class Key, class Less = std::less<>>
void sort(Device& device, Access<Key> keys, Less less = {}) {
  detail::run_algorithm(device, "gpu::sort",
                        2 * sizeof(Key) * detail::sorting_passes<Key>(less, keys.size()), {},
                        detail::Sort<Less>{less}, keys);
}

/// Sorts as `sort` does, and each of `update(values)` moves with its key.
template <class Key, class Value, class Less = std::less<>>
void sort_by_key(Device& device, Access<Key> keys, Access<Value> values, Less less = {}) {
  detail::require_operands("sort_by_key", keys.raw, values.raw, false);
  detail::run_algorithm(
      device, "gpu::sort",
      2 * (sizeof(Key) + sizeof(Value)) * detail::sorting_passes<Key>(less, keys.size()), {},
      detail::Sort<Less>{less}, keys, values);
}

/// Sets `starts[k]` to the number of sorted `keys` below k. The elements with key k, such as the
/// particles of a cell, are then those from `starts[k]` up to `starts[k + 1]`. The emulated device
/// faults on keys that are not sorted.
template <std::unsigned_integral Key, std::integral Start>
void find_starts(Device& device, Access<const Key> keys, Access<Start> starts) {
  // The early steps of all searches read the same keys, which stay in the cache.
  const auto bytes = static_cast<double>(starts.size() * (sizeof(Start) + (4 * sizeof(Key))));
  const Kernel kernel{.name = "gpu::find_starts", .bytes = bytes};
  device.launch(kernel, starts.size(), keys, starts, detail::FindStart<Key, Start>{});
}

}  // namespace BSP_BY_COMPILER
}  // namespace bsp::gpu
