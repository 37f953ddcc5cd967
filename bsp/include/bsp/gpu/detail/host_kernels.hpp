#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include <bsp/core/bytes.hpp>
#include <bsp/gpu/detail/dispatch.hpp>

// The emulated device's implementation of `launch` and `reduce`.
namespace bsp::detail {

/// The thread of a row that runs in that turn: the odd ones downwards, then the even ones upwards.
/// That exposes a kernel whose threads depend on those to either side.
[[nodiscard]] inline std::size_t thread_in_turn(std::size_t turn, std::size_t count) {
  const std::size_t odd_count = count / 2;
  return turn < odd_count ? (2 * (odd_count - turn)) - 1 : 2 * (turn - odd_count);
}

/// The views are copies that nothing else can reach, so they stay in registers, though any access
/// might call the log.
template <int Dimensions, class Body, class... Views>
void map_row(const Body& body, gpu::Shape first, std::size_t count, Views... views) {
  for (std::size_t turn = 0; turn < count; ++turn)
    call_at<Dimensions>(body, {first.x + thread_in_turn(turn, count), first.y, first.z}, views...);
}

template <int Dimensions, class Body, class... Views>
void map_on_host(Dispatch& dispatch, const Body& body, Views... views) {
  dispatch.on_host = [items = dispatch.items, body, views...](RunItems run_items) {
    run_items(0, items.x * items.y * items.z, [&](gpu::Shape first, std::size_t count) {
      map_row<Dimensions>(body, first, count, views...);
    });
  };
}

template <class T, class Op>
T fold_block(T* values, const Op& op) {
  for (unsigned half = reducing_threads / 2; half > 0; half /= 2) {
    for (unsigned i = 0; i < half; ++i) values[i] = op(values[i], values[i + half]);
  }
  return values[0];
}

/// Combines the values in the same order as `reduce_items` in cuda_kernels.cuh.
template <int Dimensions, class T, class Op, class Body, class... Views>
void reduce_on_host(Dispatch& dispatch, const T& identity, const Op& op, const Body& body,
                    Views... views) {
  dispatch.on_host = [items = dispatch.items, block_count = dispatch.block_count,
                      result = dispatch.partials, identity, op, body,
                      views...](RunItems run_items) {
    // std::array, since std::vector<bool> would have no contiguous elements.
    struct Block {
      std::array<T, reducing_threads> values;
    };
    Block last;
    last.values.fill(identity);
    std::vector<Block> blocks(block_count, last);
    // In a round, each of the reduction's threads takes one item.
    const std::size_t round = std::size_t{block_count} * reducing_threads;
    const std::size_t item_count = items.x * items.y * items.z;
    for (std::size_t start = 0; start < item_count; start += round) {
      const auto run_row = [&](gpu::Shape first, std::size_t count) {
        const std::size_t row = (((first.z * items.y) + first.y) * items.x) - start;
        for (std::size_t turn = 0; turn < count; ++turn) {
          const std::size_t x = first.x + thread_in_turn(turn, count);
          T& own = blocks[(row + x) / reducing_threads].values[(row + x) % reducing_threads];
          own = op(own, call_at<Dimensions>(body, {x, first.y, first.z}, views...));
        }
      };
      run_items(start, std::min(start + round, item_count), run_row);
    }
    for (unsigned block = 0; block < block_count; ++block) {
      T& own = last.values[block % reducing_threads];
      own = op(own, fold_block(blocks[block].values.data(), op));
    }
    store(result, fold_block(last.values.data(), op));
  };
}

}  // namespace bsp::detail
