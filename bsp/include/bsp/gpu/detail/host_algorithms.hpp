#pragma once

#include <algorithm>
#include <bit>
#include <compare>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include <bsp/core/bytes.hpp>
#include <bsp/gpu/detail/dispatch.hpp>
#include <bsp/gpu/keys_below.hpp>

// The arguments of scan, compaction and sort, and the emulated device's implementation of these.
namespace bsp::detail {

template <class T, class Op>
struct Scan {
  /// Empty for an inclusive scan.
  std::optional<T> initial;
  Op op;
};

template <class Keep>
struct Compaction {
  Keep keep;
};

template <class Less>
struct Sort {
  Less less;
};

template <class Key, class Less>
inline constexpr bool sorts_by_radix =
    std::is_arithmetic_v<Key> &&
    (std::is_same_v<Less, std::less<>> || std::is_same_v<Less, gpu::KeysBelow>);

template <class Key, class Less>
[[nodiscard]] int key_bits([[maybe_unused]] const Less& less) {
  constexpr int all = 8 * sizeof(Key);
  if constexpr (std::is_same_v<Less, gpu::KeysBelow>) {
    static_assert(std::is_unsigned_v<Key>, "KeysBelow is for unsigned keys");
    return std::clamp(static_cast<int>(std::bit_width(less.limit - 1)), 1, all);
  }
  return all;
}

/// The size of a sort's second buffer for so many elements, which keeps what follows it aligned.
template <class T>
[[nodiscard]] std::size_t spare_bytes(std::size_t count) {
  return ((count * sizeof(T)) + 255) / 256 * 256;
}

[[noreturn]] void throw_key_above_limit(std::size_t key, std::size_t limit);
[[noreturn]] void throw_unsorted_keys();

template <class T, class Op>
void run_on_host(Dispatch& dispatch, const Scan<T, Op>& scan, gpu::View<const T> in,
                 gpu::View<T> out) {
  dispatch.on_host = [scan, from = std::span(in.data(), in.size()), to = out.data()](RunItems) {
    if (scan.initial) {
      std::exclusive_scan(from.begin(), from.end(), to, *scan.initial, scan.op);
    } else {
      std::inclusive_scan(from.begin(), from.end(), to, scan.op);
    }
  };
}

template <class T, class Keep>
void run_on_host(Dispatch& dispatch, const Compaction<Keep>& compaction, gpu::View<const T> in,
                 gpu::View<T> out) {
  dispatch.on_host = [compaction, in, to = out.data(), result = dispatch.partials](RunItems) {
    const T* end = std::copy_if(in.data(), in.data() + in.size(), to, compaction.keep);
    store(result, static_cast<std::size_t>(end - to));
  };
}

template <class Key, class Less>
[[nodiscard]] bool is_key_before(const Less& less, const Key& left, const Key& right) {
  if constexpr (sorts_by_radix<Key, Less>) {
    // As a radix sort has it: NaN goes to the end that its sign says, and the two zeros are equal.
    return std::is_lt(std::weak_order(left, right));
  } else {
    return less(left, right);
  }
}

template <class T>
void permute(gpu::View<T> array, std::span<const std::size_t> order) {
  const std::vector<T> old(array.data(), array.data() + array.size());
  std::ranges::transform(order, array.data(), [&](std::size_t from) { return old[from]; });
}

template <class Less, class Key, class... Value>
void run_on_host(Dispatch& dispatch, const Sort<Less>& sort, gpu::View<Key> keys,
                 gpu::View<Value>... values) {
  // A GPU needs this, so a rehearsal counts it.
  std::ignore =
      workspace(dispatch, (spare_bytes<Key>(keys.size()) + ... + spare_bytes<Value>(keys.size())));
  dispatch.on_host = [sort, keys, values...](RunItems) {
    const std::span<const Key> all(keys.data(), keys.size());
    if constexpr (std::is_same_v<Less, gpu::KeysBelow>) {
      if (const Key most = std::ranges::max(all); most >= sort.less.limit)
        throw_key_above_limit(most, sort.less.limit);
    }
    std::vector<std::size_t> order(all.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](std::size_t left, std::size_t right) {
      return is_key_before(sort.less, all[left], all[right]);
    });
    permute(keys, order);
    (permute(values, order), ...);
  };
}

}  // namespace bsp::detail
