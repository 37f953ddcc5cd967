#pragma once

#include <memory>

#include <bsp/core/bytes.hpp>
#include <bsp/core/combiner.hpp>
#include <bsp/runtime/detail/handle.hpp>
#include <bsp/runtime/future.hpp>

namespace bsp::detail {

template <class T>
concept Addable = requires(T a, T b) { static_cast<T>(a + b); };

/// Var and Array without their element type. Indices and counts are in elements.
class ArrayHandle : public Handle {
 public:
  using Handle::Handle;
  /// With `count` zeroed elements. If there is no memory for them, the World is left as it was.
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
      Lane& read = endpoint().reads.first_probe(rank);

      if (read.is_ready_for(rank) && index < first_accumulate_tag) [[likely]] {
        read.cursor = store_in_stream(read.cursor, static_cast<RecordTag>(index));
        read.landing = store_in_stream(read.landing, static_cast<void*>(&into));
        return;
      }
    } while (prepare_read_rarely(rank, index, mutable_bytes_of(into)));
  }

  template <class T>
  [[nodiscard]] Future<T> get_future(int rank, std::size_t index) {
    auto cell = std::make_shared<FutureCell<T>>();
    get_later(rank, index, cell->room, cell);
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
  void put_strided(int rank, std::size_t index, std::size_t stride, Bytes values,
                   std::size_t local_stride);
  /// Many puts of one length. Each of `pieces` is an index of 64 bits, and then its values.
  void put_pieces(int rank, std::size_t elements_each, Bytes pieces);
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
      Lane& lane = endpoint().writes.first_probe(rank);
      if (lane.is_ready_for(rank) && index < EndTag - FirstTag) [[likely]] {
        const auto tag = static_cast<RecordTag>(FirstTag + index);
        lane.cursor = store_in_stream(store_in_stream(lane.cursor, tag), value);
        return;
      }
      index = prepare_write_rarely(rank, index, EndTag - FirstTag, call);
    }
  }

  /// Lays the caller's loop out as one straight run, without compiling `prepare_write` for size.
  [[gnu::cold, gnu::noinline]] std::size_t prepare_write_rarely(int rank, std::size_t index,
                                                                std::size_t index_limit,
                                                                const char* call) {
    return prepare_write(rank, index, index_limit, call);
  }
  /// Makes the lane to `rank` ready. Returns what the short record is to hold as its index.
  [[nodiscard]] std::size_t prepare_write(int rank, std::size_t index, std::size_t index_limit,
                                          const char* call);
  [[gnu::cold, gnu::noinline]] bool prepare_read_rarely(int rank, std::size_t index,
                                                        MutableBytes into) {
    return prepare_read(rank, index, into);
  }
  /// Makes the lane to `rank` ready, or else makes the request itself and returns false.
  [[nodiscard]] bool prepare_read(int rank, std::size_t index, MutableBytes into);
  void get_later(int rank, std::size_t index, MutableBytes into,
                 std::shared_ptr<FutureState> state);
  [[noreturn]] void throw_local_index(std::size_t index) const;
};

}  // namespace bsp::detail
