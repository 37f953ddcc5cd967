#include <functional>
#include <limits>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/runtime/detail/array_handle.hpp>

#include "runtime/channel/error_text.hpp"
#include "runtime/containers/index_types.hpp"
#include "runtime/requests/pending_requests.hpp"

namespace bsp::detail {
namespace {

void write_range(Container& array, int rank, Form form, std::size_t index, Bytes values) {
  if (values.empty()) return;
  Stream& stream = array.requests->outbox().writes_to(array, rank);
  if (form == Form::range && values.size() == array.type.size_bytes &&
      index < first_accumulate_tag) {
    copy_bytes(store(stream.append_short(), static_cast<RecordTag>(index)), values);
    return;
  }
  const Range range{index, values.size() / array.type.size_bytes};
  if (form == Form::unbuffered_range && array.requests->outbox().goes_directly(rank, values)) {
    array.requests->outbox().put_directly(stream, range, values);
    return;
  }
  // A rank reads its stream to itself in place, so that stream must be contiguous.
  const bool copies = form != Form::unbuffered_range || rank == array.requests->channel().rank();
  std::byte* record =
      stream.append_long(long_header_bytes + (copies ? values.size() : 0), values.size(), 1);
  std::byte* body = store_long_header(record, form, range);
  if (copies) {
    copy_bytes(body, values);
  } else {
    stream.splice(values);
  }
}

/// The number of elements of `bytes` that are visited with this stride, starting at the first.
std::size_t strided_count(Bytes bytes, std::size_t element_bytes, std::size_t stride) {
  return bytes.empty() ? 0 : (((bytes.size() / element_bytes) - 1) / stride) + 1;
}

void require_strides(const Container& array, const char* call, std::size_t stride,
                     std::size_t local_stride) {
  constexpr std::size_t most = std::numeric_limits<std::ptrdiff_t>::max();
  if (std::min(stride, local_stride) == 0 || std::max(stride, local_stride) > most) {
    throw_usage(array,
                fmt::format("{} on {} has the strides {} and {}, but each must be at least 1", call,
                            array.name(), index_text(stride), index_text(local_stride)));
  }
}

void add_long_destination(Stream& reads, MutableBytes into, std::size_t stride = 1) {
  const std::size_t count = strided_count(into, reads.format().element_bytes, stride);
  reads.push_destination(static_cast<void*>(nullptr));
  reads.push_destination(LongDestination{into.data(), count, stride});
}

void read_range(Container& array, int rank, Form form, std::size_t index, MutableBytes into) {
  if (into.empty()) return;
  Outbox& outbox = array.requests->outbox();
  Stream& reads = outbox.reads_from(array, rank);
  const Range range{index, into.size() / array.type.size_bytes};
  if (range.count == 1 && index < first_accumulate_tag) {
    store(reads.append_short(), static_cast<RecordTag>(index));
    reads.push_destination(into.data());
  } else if (form == Form::unbuffered_range && outbox.goes_directly(rank, into)) {
    outbox.get_directly(reads, range, into);
  } else {
    store_long_header(reads.append_long(long_header_bytes, into.size(), 1), form, range);
    add_long_destination(reads, into);
  }
}

/// Writes the indices at `to`, converted to Wire. Returns their bitwise OR, whose highest bit is
/// set if an index is negative.
template <class Wire, class Index>
std::uint64_t convert_as(const IndexList& indices, std::byte* to) {
  const auto* from = static_cast<const std::byte*>(indices.data);
  const std::size_t count = indices.count;
  Index bits = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto index = load<Index>(from + (i * sizeof(Index)));
    bits |= index;
    store(to + (i * sizeof(Wire)), static_cast<Wire>(index));
  }
  return static_cast<std::uint64_t>(bits);
}

template <class Wire>
std::uint64_t convert(const IndexList& indices, std::byte* to) {
  return with_index_type(indices,
                         [&]<class Index>(Index) { return convert_as<Wire, Index>(indices, to); });
}

/// Appends an indexed record, and returns the place for its `value_bytes`.
std::byte* append_indexed(Stream& stream, const IndexList& indices, std::size_t value_bytes) {
  const auto record_bytes = [&](std::size_t index_bytes) {
    return long_header_bytes + (indices.count * index_bytes) + value_bytes;
  };
  // Try 32-bit indices first: they nearly always suffice, and the conversion shows whether they do.
  stream.reserve(record_bytes(4));
  const bool is_narrow =
      convert<std::uint32_t>(indices, stream.end() + long_header_bytes) >> 32 == 0;
  const std::size_t size_bytes = record_bytes(is_narrow ? 4 : 8);
  std::byte* record =
      stream.append_long(size_bytes, indices.count * stream.format().element_bytes, indices.count);
  std::byte* body = store_long_header(record, is_narrow ? Form::indexed_32 : Form::indexed_64,
                                      {0, indices.count});
  if (!is_narrow) convert<std::uint64_t>(indices, body);
  return record + (size_bytes - value_bytes);
}

void require_equal_lengths(const Container& array, const char* call, const IndexList& indices,
                           Bytes values) {
  const std::size_t value_count = values.size() / array.type.size_bytes;
  if (indices.count != value_count) {
    throw_usage(array, fmt::format("{} on {} has {} indices but {} values", call, array.name(),
                                   indices.count, value_count));
  }
}

}  // namespace

ArrayHandle::ArrayHandle(World& world, ContainerKind kind, const ElementType& type,
                         std::size_t count, std::source_location location)
    : Handle(world, kind, type, location) {
  try {
    resize(count);
  } catch (...) {
    withdraw();
    throw;
  }
}

void ArrayHandle::resize(std::size_t count) {
  Container& array = container("resize");
  if (array.is_callers_memory && count > array.size) {
    throw_usage(array,
                fmt::format("resize of {} to {} elements, but it lies in the caller's memory, "
                            "which has {}; use rebind",
                            array.name(), count, array.size));
  }
  if (count > std::numeric_limits<std::ptrdiff_t>::max() / array.type.size_bytes) {
    throw_usage(array, fmt::format("{} cannot have {} elements", array.name(), index_text(count)));
  }
  if (!array.is_callers_memory) {
    const bool is_connected = array.requests != nullptr && array.requests->channel().is_open();
    const std::size_t old_bytes = array.storage.bytes().size();
    const std::size_t new_bytes = count * array.type.size_bytes;
    array.storage.reserve(new_bytes,
                          is_connected ? &array.requests->channel().transport() : nullptr);
    array.storage.set_size(new_bytes);
    if (array.storage.capacity_bytes() > (2 * new_bytes) + Buffer::idle_bytes)
      array.storage.shrink_to_fit();
    if (new_bytes > old_bytes)
      std::memset(&array.storage.bytes()[old_bytes], 0, new_bytes - old_bytes);
  }
  array.set_elements(array.is_callers_memory ? array.data : array.storage.bytes().data(), count);
}

void ArrayHandle::rebind(MutableBytes memory) {
  Container& array = container("rebind");
  const MutableBytes own = array.storage.bytes();
  const bool is_part_of_own = std::greater_equal{}(memory.data(), own.data()) &&
                              std::less{}(memory.data(), own.data() + own.size());
  if (!is_part_of_own) array.storage.release();
  array.is_callers_memory = true;
  array.set_elements(memory.data(), memory.size() / array.type.size_bytes);
}

void ArrayHandle::set_accumulator(Combiner combiner, std::shared_ptr<void> owner,
                                  const std::type_info& type) {
  Container& array = container("accumulate_with");
  array.accumulator = combiner;
  array.accumulator_owner = std::move(owner);
  // The default operation follows from the element type, which the signature already covers.
  if (array.requests != nullptr && array.accumulator_owner) {
    array.requests->registry().note(Signature().add(type).value(),
                                    "accumulate_with of " + type_name(type));
  }
}

std::size_t ArrayHandle::prepare_write(int rank, std::size_t index, std::size_t index_limit,
                                       const char* call) {
  Container& array = container_for_request(rank, call);
  Stream& stream = array.requests->outbox().writes_to(array, rank);
  if (index < index_limit) return index;
  stream.reserve(long_header_bytes + stream.format().short_record_bytes);
  store_long_header(stream.append_long(long_header_bytes, 0, 0), Form::far_index, {index, 1});
  return 0;
}

bool ArrayHandle::prepare_read(int rank, std::size_t index, MutableBytes into) {
  Container& array = container_for_request(rank, "get");
  if (index >= first_accumulate_tag) {
    read_range(array, rank, Form::range, index, into);
    return false;
  }
  array.requests->outbox().reads_from(array, rank);
  return true;
}

void ArrayHandle::put(int rank, std::size_t index, Bytes values) {
  write_range(container_for_request(rank, "put"), rank, Form::range, index, values);
}

void ArrayHandle::put_to_all(Bytes value) {
  Container& array = container_for_request(0, "broadcast");
  for (int rank = 0; rank < array.requests->channel().size(); ++rank)
    write_range(array, rank, Form::range, 0, value);
}

void ArrayHandle::put_unbuffered(int rank, std::size_t index, Bytes values) {
  Container& array = container_for_request(rank, "put_unbuffered");
  if (UnbufferedChecker* checker = array.requests->unbuffered_checker())
    checker->note(array, rank, values, true);
  write_range(array, rank, Form::unbuffered_range, index, values);
}

void ArrayHandle::accumulate(int rank, std::size_t index, Bytes values) {
  write_range(container_for_request(rank, "accumulate"), rank, Form::accumulate_range, index,
              values);
}

void ArrayHandle::put_indexed(int rank, const IndexList& indices, Bytes values) {
  Container& array = container_for_request(rank, "put_indexed");
  require_equal_lengths(array, "put_indexed", indices, values);
  if (values.empty()) return;
  Stream& stream = array.requests->outbox().writes_to(array, rank);
  copy_bytes(append_indexed(stream, indices, values.size()), values);
}

void ArrayHandle::put_strided(int rank, std::size_t index, std::size_t stride, Bytes values,
                              std::size_t local_stride) {
  Container& array = container_for_request(rank, "put_strided");
  require_strides(array, "put_strided", stride, local_stride);
  const std::size_t width = array.type.size_bytes;
  const std::size_t count = strided_count(values, width, local_stride);
  if (count == 0) return;
  Stream& stream = array.requests->outbox().writes_to(array, rank);
  std::byte* at =
      stream.append_long(long_header_bytes + sizeof stride + (count * width), count * width, 1);
  at = store(store_long_header(at, Form::strided, {index, count}), stride);
  for (std::size_t i = 0; i < count; ++i)
    at = copy_short_bytes(at, values.subspan(i * local_stride * width, width));
}

void ArrayHandle::put_batch(int rank, std::size_t elements_each, Bytes batch) {
  Container& array = container_for_request(rank, "put");
  const std::size_t piece_bytes = elements_each * array.type.size_bytes;
  const std::size_t count = batch.size() / (sizeof(std::uint64_t) + piece_bytes);
  Stream& stream = array.requests->outbox().writes_to(array, rank);
  std::byte* at = stream.append_long(long_header_bytes + batch.size(), count * piece_bytes, count);
  copy_bytes(store_long_header(at, Form::batch, {elements_each, count}), batch);
}

void ArrayHandle::get_strided(int rank, std::size_t index, std::size_t stride, MutableBytes into,
                              std::size_t local_stride) {
  Container& array = container_for_request(rank, "get_strided");
  require_strides(array, "get_strided", stride, local_stride);
  const std::size_t count = strided_count(into, array.type.size_bytes, local_stride);
  if (count == 0) return;
  Stream& reads = array.requests->outbox().reads_from(array, rank);
  std::byte* at =
      reads.append_long(long_header_bytes + sizeof stride, count * array.type.size_bytes, 1);
  store(store_long_header(at, Form::strided, {index, count}), stride);
  add_long_destination(reads, into, local_stride);
}

void ArrayHandle::get(int rank, std::size_t index, MutableBytes into) {
  read_range(container_for_request(rank, "get"), rank, Form::range, index, into);
}

void ArrayHandle::get_unbuffered(int rank, std::size_t index, MutableBytes into) {
  Container& array = container_for_request(rank, "get_unbuffered");
  if (UnbufferedChecker* checker = array.requests->unbuffered_checker())
    checker->note(array, rank, into, false);
  read_range(array, rank, Form::unbuffered_range, index, into);
}

void ArrayHandle::get_indexed(int rank, const IndexList& indices, MutableBytes into) {
  Container& array = container_for_request(rank, "get_indexed");
  require_equal_lengths(array, "get_indexed", indices, into);
  if (into.empty()) return;
  Stream& reads = array.requests->outbox().reads_from(array, rank);
  append_indexed(reads, indices, 0);
  add_long_destination(reads, into);
}

void ArrayHandle::get_into_future(int rank, std::size_t index, MutableBytes into,
                                  std::shared_ptr<FutureState> state) {
  Container& array = container_for_request(rank, "get");
  array.requests->add_future(std::move(state), array, rank);
  read_range(array, rank, Form::range, index, into);
}

void ArrayHandle::throw_local_index(std::size_t index) const {
  const Container& array = container("local access");
  throw_usage(array, fmt::format("operator[] reads or writes element {} of {}, which has {} here",
                                 index_text(index), array.name(), array.size));
}

void throw_not_ready(const FutureState* state) {
  if (state == nullptr) throw UsageError("value() of a Future that belongs to no get");
  throw UsageError(fault_text(
      state->rank, "", state->superstep, nullptr,
      fmt::format("value() of the Future of a get from rank {}, of the container made at {}, was "
                  "read before the sync",
                  state->owner_rank, source_line(state->container_location))));
}

}  // namespace bsp::detail
