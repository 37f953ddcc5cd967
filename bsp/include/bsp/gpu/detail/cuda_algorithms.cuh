#pragma once

#include <limits>

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cub/version.cuh>

#include <bsp/gpu/detail/cuda_kernels.cuh>
#include <bsp/gpu/detail/host_algorithms.hpp>

// The CUDA implementation of scan, compaction and sort.
namespace bsp::detail {

/// Calls a function of CUB twice, as it asks: to learn how much room it needs, and with that room.
/// `call` also receives `own_bytes` of the workspace for itself, in the second call.
template <class Call>
void call_cub(Dispatch& dispatch, std::size_t own_bytes, const Call& call) {
  if (CUB_VERSION < 200800 && dispatch.items.x > std::numeric_limits<int>::max()) {
    dispatch.failure = "before CUDA 12.9, CUB counts at most 2^31 - 1 elements";
    return;
  }
  // CUB reports whatever error an earlier call has left as its own.
  static_cast<void>(cudaGetLastError());
  std::size_t room_bytes = 0;
  note_result(dispatch, call(nullptr, room_bytes, nullptr));
  if (dispatch.failure != nullptr) return;
  std::byte* own = workspace(dispatch, own_bytes + room_bytes + 1);
  note_result(dispatch, call(own + own_bytes, room_bytes, own));
}

template <class T, class Op>
void run_on_gpu(Dispatch& dispatch, const Scan<T, Op>& scan, gpu::View<const T> in,
                gpu::View<T> out) {
  call_cub(dispatch, 0, [&](void* room, std::size_t& room_bytes, std::byte*) {
    if (!scan.initial) {
      return cub::DeviceScan::InclusiveScan(room, room_bytes, in.data(), out.data(), scan.op,
                                            in.size(), dispatch.stream);
    }
    return cub::DeviceScan::ExclusiveScan(room, room_bytes, in.data(), out.data(), scan.op,
                                          *scan.initial, in.size(), dispatch.stream);
  });
}

template <class T, class Keep>
void run_on_gpu(Dispatch& dispatch, const Compaction<Keep>& compaction, gpu::View<const T> in,
                gpu::View<T> out) {
  call_cub(dispatch, 0, [&](void* room, std::size_t& room_bytes, std::byte*) {
    return cub::DeviceSelect::If(room, room_bytes, in.data(), out.data(),
                                 reinterpret_cast<std::size_t*>(dispatch.partials), in.size(),
                                 compaction.keep, dispatch.stream);
  });
}

/// A radix sort goes back and forth between two buffers, and may end in the spare one.
template <class T>
cudaError_t keep_sorted(cub::DoubleBuffer<T> buffers, gpu::View<T> array, gpu::Stream stream) {
  if (buffers.Current() == array.data()) return cudaSuccess;
  return cudaMemcpyAsync(array.data(), buffers.Current(), array.size() * sizeof(T),
                         cudaMemcpyDeviceToDevice, stream);
}

template <class Less, class Key, class... Value>
void run_on_gpu(Dispatch& dispatch, const Sort<Less>& sort, gpu::View<Key> keys,
                gpu::View<Value>... values) {
  const std::size_t count = keys.size();
  const gpu::Stream stream = dispatch.stream;
  if constexpr (!sorts_by_radix<Key, Less>) {
    call_cub(dispatch, 0, [&](void* room, std::size_t& room_bytes, std::byte*) {
      if constexpr (sizeof...(Value) == 0) {
        return cub::DeviceMergeSort::StableSortKeys(room, room_bytes, keys.data(), count, sort.less,
                                                    stream);
      } else {
        return cub::DeviceMergeSort::StableSortPairs(room, room_bytes, keys.data(),
                                                     values.data()..., count, sort.less, stream);
      }
    });
  } else {
    const std::size_t key_bytes = spare_bytes<Key>(count);
    const int bits = key_bits<Key>(sort.less);
    const auto call = [&](void* room, std::size_t& room_bytes, std::byte* spare) {
      cub::DoubleBuffer<Key> key_buffers(keys.data(), reinterpret_cast<Key*>(spare));
      cudaError_t result = cudaSuccess;
      if constexpr (sizeof...(Value) == 0) {
        result =
            cub::DeviceRadixSort::SortKeys(room, room_bytes, key_buffers, count, 0, bits, stream);
      } else {
        using Carried = std::common_type_t<Value...>;
        cub::DoubleBuffer<Carried> value_buffers(
            values.data()...,
            spare != nullptr ? reinterpret_cast<Carried*>(spare + key_bytes) : nullptr);
        result = cub::DeviceRadixSort::SortPairs(room, room_bytes, key_buffers, value_buffers,
                                                 count, 0, bits, stream);
        if (result == cudaSuccess) result = keep_sorted(value_buffers, values..., stream);
      }
      return result == cudaSuccess ? keep_sorted(key_buffers, keys, stream) : result;
    };
    call_cub(dispatch, (key_bytes + ... + spare_bytes<Value>(count)), call);
  }
}

}  // namespace bsp::detail
