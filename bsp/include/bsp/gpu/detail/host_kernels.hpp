#pragma once

#include <vector>

#include <bsp/core/bytes.hpp>
#include <bsp/gpu/detail/dispatch.hpp>

// The emulated device's implementation of `launch` and `reduce`.
namespace bsp::detail {

/// Runs the items in reverse order, to expose a kernel that depends on the order of its threads.
template <int Dimensions, class Body, class... Views>
void map_on_host(Dispatch& dispatch, const Body& body, Views... views) {
  dispatch.on_host = [items = dispatch.items, body, views...] {
    for (std::size_t z = items.z; z-- > 0;) {
      for (std::size_t y = items.y; y-- > 0;) {
        for (std::size_t x = items.x; x-- > 0;) call_at<Dimensions>(body, {x, y, z}, views...);
      }
    }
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
                      result = dispatch.partials, identity, op, body, views...] {
    // std::array, since std::vector<bool> would have no contiguous elements.
    struct Block {
      std::array<T, reducing_threads> values;
    };
    Block last;
    last.values.fill(identity);
    std::vector<Block> blocks(block_count, last);
    for (std::size_t place = 0; place < items.x * items.y * items.z; ++place) {
      T& own = blocks[place / reducing_threads % block_count].values[place % reducing_threads];
      own = op(own, call_at<Dimensions>(body, item_at<Dimensions>(place, items), views...));
    }
    for (unsigned block = 0; block < block_count; ++block) {
      T& own = last.values[block % reducing_threads];
      own = op(own, fold_block(blocks[block].values.data(), op));
    }
    store(result, fold_block(last.values.data(), op));
  };
}

}  // namespace bsp::detail
