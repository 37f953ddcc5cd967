#pragma once

#include <memory>

#include <bsp/core/bytes.hpp>
#include <bsp/core/combiner.hpp>
#include <bsp/runtime/detail/handle.hpp>
#include <bsp/runtime/future.hpp>

namespace bsp::detail {

/// Var and Array without their element type. Indices and counts are in elements.
class ArrayHandle : public Handle {
 public:
  using Handle::Handle;

  template <class T>
  [[nodiscard]] T& at(std::size_t index) const {
    if (index >= endpoint().size) [[unlikely]]
      throw_local_index(index);
    return reinterpret_cast<T*>(endpoint().data)[index];
  }

  template <class T>
  void put_one(int rank, std::size_t index, const T& value) {
    Lane* lane = endpoint().writes.ready(rank);
    if (lane != nullptr && index < first_accumulate_tag) [[likely]] {
      lane->cursor = store(store(lane->cursor, static_cast<RecordTag>(index)), value);
    } else {
      // A copy, so that the usual case need not keep the value in memory.
      put(rank, index, bytes_of(T(value)));
    }
  }

  template <class T>
  void accumulate_one(int rank, std::size_t index, const T& value) {
    Lane* lane = endpoint().writes.ready(rank);
    if (lane != nullptr && index < first_long_tag - first_accumulate_tag) [[likely]] {
      const auto tag = static_cast<RecordTag>(first_accumulate_tag + index);
      lane->cursor = store(store(lane->cursor, tag), value);
    } else {
      accumulate(rank, index, bytes_of(T(value)));
    }
  }

  template <class T>
  void get_one(int rank, std::size_t index, T& into) {
    Lane* read = endpoint().reads.ready(rank);
    Lane* landing = endpoint().landings.ready(rank);
    if (read != nullptr && landing != nullptr && index < first_accumulate_tag) [[likely]] {
      read->cursor = store(read->cursor, static_cast<RecordTag>(index));
      landing->cursor = store(landing->cursor, static_cast<void*>(&into));
    } else {
      get(rank, index, mutable_bytes_of(into));
    }
  }

  template <class T>
  [[nodiscard]] Future<T> get_future(int rank, std::size_t index) {
    auto cell = std::make_shared<FutureCell<T>>();
    get_later(rank, index, cell->storage, cell);
    return Future<T>(std::move(cell));
  }

  void resize(std::size_t count);
  void rebind(MutableBytes memory);
  /// `owner` keeps the operation alive.
  void set_accumulator(Combiner combiner, std::shared_ptr<void> owner, const std::type_info& type);

  void put(int rank, std::size_t index, Bytes values);
  void put_to_all(Bytes value);
  void put_unbuffered(int rank, std::size_t index, Bytes values);
  void put_indexed(int rank, const IndexList& indices, Bytes values);
  void accumulate(int rank, std::size_t index, Bytes values);
  void get(int rank, std::size_t index, MutableBytes into);
  void get_unbuffered(int rank, std::size_t index, MutableBytes into);
  void get_indexed(int rank, const IndexList& indices, MutableBytes into);

 private:
  void get_later(int rank, std::size_t index, MutableBytes into,
                 std::shared_ptr<FutureState> state);
  [[noreturn]] void throw_local_index(std::size_t index) const;
};

}  // namespace bsp::detail
