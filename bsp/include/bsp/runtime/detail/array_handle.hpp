#pragma once

#include <memory>

#include <bsp/core/bytes.hpp>
#include <bsp/core/combiner.hpp>
#include <bsp/runtime/detail/handle.hpp>
#include <bsp/runtime/future.hpp>

namespace bsp::detail {

template <class T>
concept Addable = requires(T a, T b) { static_cast<T>(a + b); };

/// The type-erased implementation of Array and of a Sendable Var. Indices and counts are in
/// elements. array.hpp documents the requests.
class ArrayHandle : public Handle {
 public:
  using Handle::Handle;
  /// Allocates `count` zeroed elements. If that throws, the container is unregistered again.
  ArrayHandle(World& world, ContainerKind kind, const ElementType& type, std::size_t count,
              std::source_location location);

  template <class T>
  [[nodiscard]] T& at(std::size_t index) const {
    if (index >= endpoint().size) [[unlikely]]
      throw_local_index(index);
    return reinterpret_cast<T*>(endpoint().data)[index];
  }

  template <class T>
  void put_one(int rank, std::size_t index, const T& value) {
    write_one<0, first_accumulate_tag>(rank, index, value, "put");
  }

  template <class T>
  void accumulate_one(int rank, std::size_t index, const T& value) {
    write_one<first_accumulate_tag, first_long_tag>(rank, index, value, "accumulate");
  }

  template <class T>
  void get_one(int rank, std::size_t index, T& into) {
    do {
      StreamTail& read = endpoint().reads.first_probe(rank);

      if (read.is_ready_for(rank) && index < first_accumulate_tag) [[likely]] {
        read.cursor = store_in_stream(read.cursor, static_cast<RecordTag>(index));
        read.destination = store_in_stream(read.destination, static_cast<void*>(&into));
        return;
      }
    } while (prepare_read_cold(rank, index, mutable_bytes_of(into)));
  }

  template <class T>
  [[nodiscard]] Future<T> get_future(int rank, std::size_t index) {
    auto cell = std::make_shared<FutureCell<T>>();
    get_into_future(rank, index, cell->room, cell);
    return Future<T>(std::move(cell));
  }

  void resize(std::size_t count);
  void rebind(MutableBytes memory);
  /// Sets the operation that accumulates apply. `owner` keeps it alive, and is null for a static
  /// one.
  void set_accumulator(Combiner combiner, std::shared_ptr<void> owner, const std::type_info& type);

  void put(int rank, std::size_t index, Bytes values);
  void put_to_all(Bytes value);
  void put_unbuffered(int rank, std::size_t index, Bytes values);
  void put_indexed(int rank, const IndexList& indices, Bytes values);
  void put_strided(int rank, std::size_t index, std::size_t stride, Bytes values,
                   std::size_t local_stride);
  /// Issues many puts of `elements_each` elements as one record. Each entry of `batch` is a 64-bit
  /// index followed by its values.
  void put_batch(int rank, std::size_t elements_each, Bytes batch);
  void get_strided(int rank, std::size_t index, std::size_t stride, MutableBytes into,
                   std::size_t local_stride);
  void accumulate(int rank, std::size_t index, Bytes values);
  void get(int rank, std::size_t index, MutableBytes into);
  void get_unbuffered(int rank, std::size_t index, MutableBytes into);
  void get_indexed(int rank, const IndexList& indices, MutableBytes into);

 private:
  template <RecordTag FirstTag, RecordTag EndTag, class T>
  void write_one(int rank, std::size_t index, const T& value, const char* call) {
    // The slow path returns to the test, so the compiler knows the table after either path, and
    // need not load it again for the next put.
    for (;;) {
      StreamTail& tail = endpoint().writes.first_probe(rank);
      if (tail.is_ready_for(rank) && index < EndTag - FirstTag) [[likely]] {
        const auto tag = static_cast<RecordTag>(FirstTag + index);
        tail.cursor = store_in_stream(store_in_stream(tail.cursor, tag), value);
        return;
      }
      index = prepare_write_cold(rank, index, EndTag - FirstTag, call);
    }
  }

  /// A cold wrapper, so that the compiler lays out the caller's fast path as straight-line code
  /// while `prepare_write` itself is still optimised for speed.
  [[gnu::cold, gnu::noinline]] std::size_t prepare_write_cold(int rank, std::size_t index,
                                                              std::size_t index_limit,
                                                              const char* call) {
    return prepare_write(rank, index, index_limit, call);
  }
  /// The slow path of a single-element write: checks `rank` and makes room in its StreamTail.
  /// Returns the index for the record's tag. That is 0 if `index` does not fit in a tag, in which
  /// case a preceding record carries it.
  [[nodiscard]] std::size_t prepare_write(int rank, std::size_t index, std::size_t index_limit,
                                          const char* call);
  [[gnu::cold, gnu::noinline]] bool prepare_read_cold(int rank, std::size_t index,
                                                      MutableBytes into) {
    return prepare_read(rank, index, into);
  }
  /// The slow path of a single-element get: checks `rank`, makes room in its StreamTail and returns
  /// true. If `index` does not fit in a tag, it issues the get itself and returns false.
  [[nodiscard]] bool prepare_read(int rank, std::size_t index, MutableBytes into);
  /// Issues a get whose sync marks `state` as ready.
  void get_into_future(int rank, std::size_t index, MutableBytes into,
                       std::shared_ptr<FutureState> state);
  [[noreturn]] void throw_local_index(std::size_t index) const;
};

}  // namespace bsp::detail
