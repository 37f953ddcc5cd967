#include "runtime/delivery/array_access.hpp"

#include <fmt/format.h>

#include "runtime/channel/error_text.hpp"

namespace bsp::detail {
namespace {

/// An element size that is known only at run time.
struct AnyWidth {
  std::size_t value;
};

template <std::size_t Size>
using Width = std::integral_constant<std::size_t, Size>;

/// Calls `kernel` with the element size, as a compile-time constant if it is a common one, so that
/// copying an element compiles to one move and not a call.
template <class Kernel>
auto with_width(std::size_t element_bytes, Kernel kernel) {
  switch (element_bytes) {
    case 1:
      return kernel(Width<1>{});
    case 4:
      return kernel(Width<4>{});
    case 8:
      return kernel(Width<8>{});
    case 16:
      return kernel(Width<16>{});
    default:
      return kernel(AnyWidth{element_bytes});
  }
}

[[noreturn, gnu::cold]] void throw_outside(const Container& array, Route route,
                                           std::string_view call, Range range) {
  const std::uint64_t last = range.first + range.count - 1;
  std::string elements =
      fmt::format("{} elements from {} on", range.count, index_text(range.first));
  if (range.count == 1) elements = "element " + index_text(range.first);
  if (range.count > 1 && last > range.first && static_cast<std::int64_t>(last) > 0) {
    elements = fmt::format("elements {}..{}", range.first, last);
  }
  throw RequestFault(route.source,
                     fmt::format("{} rank {} covers {} of {}, which has {} there", call,
                                 route.target, elements, array.name(), array.size));
}

void require_inside(const Container& array, Route route, std::string_view call, Range range) {
  if (range.first > array.size || range.count > array.size - range.first) [[unlikely]] {
    throw_outside(array, route, call, range);
  }
}

/// Calls `visit(i, index)` for each element of an indexed or strided record, once it is checked.
/// `places` are its indices, or its stride.
template <class Visit>
void for_each_index(const Container& array, Route route, std::string_view call, Form form,
                    Range range, const std::byte* places, Visit visit) {
  const auto walk = [&, size = array.size, count = range.count, visit](auto index_at) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t index = index_at(i);
      if (index >= size) [[unlikely]]
        throw_outside(array, route, call, {index, 1});
      visit(i, index);
    }
  };
  if (form == Form::indexed_32) {
    walk([places](std::size_t i) { return load<std::uint32_t>(places + (4 * i)); });
  } else if (form == Form::indexed_64) {
    walk([places](std::size_t i) { return load<std::uint64_t>(places + (8 * i)); });
  } else {
    // Sizes and strides are below 2^63, so the walk leaves the array before it could wrap.
    walk([range, stride = load<std::uint64_t>(places)](std::size_t i) {
      return range.first + (i * stride);
    });
  }
}

bool is_scattered(Form form) {
  return form == Form::indexed_32 || form == Form::indexed_64 || form == Form::strided;
}

const std::byte* take_places(ByteReader& reader, Form form, std::size_t count) {
  return reader.take(form == Form::strided ? 8 : count * (form == Form::indexed_32 ? 4 : 8)).data();
}

void accumulate(const Container& array, Route route, Range range, Bytes values) {
  if (!array.accumulator) [[unlikely]] {
    throw RequestFault(
        route.source,
        fmt::format("accumulate to {}, whose elements cannot be added; call accumulate_with",
                    array.name()));
  }
  if (array.is_retired()) return;
  std::byte* target = array.data + (range.first * array.type.size_bytes);
  array.accumulator(target, target, values.data(), values.size());
}

struct Write {
  Form form;
  Range range;
  const std::byte* places;
  Bytes values;

  [[nodiscard]] const char* call() const {
    if (is_scattered(form)) return form == Form::strided ? "put_strided to" : "put_indexed to";
    if (form == Form::accumulate_range) return "accumulate to";
    return form == Form::range || form == Form::batch ? "put to" : "put_unbuffered to";
  }
};

[[gnu::always_inline]] inline Write take_write(ByteReader& reader, std::size_t element_bytes) {
  const auto short_form = [](RecordTag tag) {
    return tag < first_accumulate_tag ? Form::range : Form::accumulate_range;
  };
  const auto tag = reader.read<RecordTag>();
  Form form = short_form(tag);
  Range range{tag % first_accumulate_tag, 1};
  if (tag >= first_long_tag) {
    form = static_cast<Form>(tag - first_long_tag);
    range = reader.read<Range>();
    if (form == Form::far_index) form = short_form(reader.read<RecordTag>());
  }
  if (form == Form::batch) [[unlikely]] {
    return {form, range, nullptr,
            reader.take(range.count * (sizeof(std::uint64_t) + (range.first * element_bytes)))};
  }
  const std::byte* places = is_scattered(form) ? take_places(reader, form, range.count) : nullptr;
  return {form, range, places,
          reader.take(form == Form::direct_range ? 0 : range.count * element_bytes)};
}

/// Calls `visit(index, values)` for each put of a `Form::batch`, after checking its bounds.
template <class W, class Visit>
void for_each_in_batch(const Container& array, Route route, const Write& write, W piece_bytes,
                       Visit visit) {
  const std::size_t length = write.range.first;
  const std::size_t size = array.size;
  const std::byte* at = write.values.data();
  for (std::size_t left = write.range.count; left > 0; --left) {
    const auto index = load<std::uint64_t>(at);
    if (length > size || index > size - length) [[unlikely]]
      throw_outside(array, route, write.call(), {index, length});
    visit(index, at + sizeof index);
    at += sizeof index + piece_bytes.value;
  }
}

std::size_t apply_batch(const Container& array, Route route, const Write& write) {
  const std::size_t width = array.type.size_bytes;
  return with_width(write.range.first * width, [&](auto piece_bytes) {
    for_each_in_batch(
        array, route, write, piece_bytes,
        [data = array.data, width, piece_bytes](std::size_t index, const std::byte* values) {
          if (data != nullptr) std::memcpy(data + (index * width), values, piece_bytes.value);
        });
    return write.range.count * piece_bytes.value;
  });
}

/// Applies the next record of a stream of writes, whatever its form. Returns its payload in bytes.
template <class W>
[[gnu::noinline]] std::size_t apply_record(const Container& array, ByteReader& reader, Route route,
                                           std::span<const RecvSegment>& rendezvous_segments,
                                           W width) {
  const Write write = take_write(reader, width.value);
  if (write.form == Form::batch) return apply_batch(array, route, write);
  auto [form, range, places, values] = write;
  if (form == Form::direct_range)
    values = std::exchange(rendezvous_segments, rendezvous_segments.subspan(1))[0].bytes;

  if (is_scattered(form)) {
    for_each_index(
        array, route, write.call(), form, range, places,
        [data = array.data, from = values.data(), width](std::size_t i, std::size_t index) {
          if (data == nullptr) return;
          std::memcpy(data + (index * width.value), from + (i * width.value), width.value);
        });
    return values.size();
  }
  require_inside(array, route, write.call(), range);
  if (form == Form::accumulate_range) {
    accumulate(array, route, range, values);
  } else if (!array.is_retired()) {
    std::byte* target = array.data + (range.first * width.value);
    if (target != values.data()) copy_bytes(target, values);
  }
  return values.size();
}

/// A tag below this limit is a short put or get that is in bounds, so one comparison checks both.
std::size_t plain_tag_limit(const Container& array) {
  return array.is_retired() ? 0 : std::min<std::size_t>(array.size, first_accumulate_tag);
}

/// Applies the short puts at the start of `records`, up to any other record. Returns how many.
template <class W>
std::size_t apply_short_puts(const Container& array, Bytes records, W width) {
  const std::size_t record_bytes = sizeof(RecordTag) + width.value;
  const std::size_t most = records.size() / record_bytes;
  const std::size_t limit = plain_tag_limit(array);
  std::byte* const data = array.data;
  const std::byte* at = records.data();
#pragma GCC unroll 4
  for (std::size_t left = most; left > 0; --left) {
    const std::size_t tag = load<RecordTag>(at);
    if (tag >= limit) [[unlikely]]
      return most - left;
    std::memcpy(data + (tag * width.value), at + sizeof(RecordTag), width.value);
    at += record_bytes;
  }
  return most;
}

template <class W>
std::size_t apply_all(const Container& array, Bytes records, Route route,
                      std::span<const RecvSegment>& rendezvous_segments, W width) {
  std::size_t payload_bytes = 0;
  for (ByteReader reader(records); !reader.done();) {
    if (load<RecordTag>(reader.rest().data()) < plain_tag_limit(array)) {
      const std::size_t count = apply_short_puts(array, reader.rest(), width);
      reader.take(count * (sizeof(RecordTag) + width.value));
      payload_bytes += count * width.value;
    } else {
      payload_bytes += apply_record(array, reader, route, rendezvous_segments, width);
    }
  }
  return payload_bytes;
}

const char* reading_call(Form form) {
  if (is_scattered(form)) return form == Form::strided ? "get_strided from" : "get_indexed from";
  return form == Form::range ? "get from" : "get_unbuffered from";
}

template <class W>
std::byte* serve_long(const Container& array, ByteReader& reader, Route route, std::byte* to,
                      std::vector<Segment>& rendezvous_segments, W width) {
  const auto tag = reader.read<RecordTag>();
  if (tag < first_long_tag) throw_outside(array, route, "get from", {tag, 1});
  const auto form = static_cast<Form>(tag - first_long_tag);
  const auto range = reader.read<Range>();

  if (is_scattered(form)) {
    for_each_index(array, route, reading_call(form), form, range,
                   take_places(reader, form, range.count),
                   [data = array.data, to, width](std::size_t i, std::size_t index) {
                     std::memcpy(to + (i * width.value), data + (index * width.value), width.value);
                   });
    return to + (range.count * width.value);
  }
  require_inside(array, route, reading_call(form), range);
  const Bytes values(array.data + (range.first * width.value), range.count * width.value);
  if (form != Form::direct_range) return copy_bytes(to, values);
  rendezvous_segments.push_back({route.source, values});
  return to;
}

/// Serves the short gets at the start of `records`, up to any other record. Returns how many.
template <class W>
std::size_t serve_short_gets(const Container& array, Bytes records, std::byte* to, W width) {
  const std::size_t most = records.size() / sizeof(RecordTag);
  const std::size_t limit = plain_tag_limit(array);
  const std::byte* const data = array.data;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < most; ++i) {
    const std::size_t tag = load<RecordTag>(&records[i * sizeof(RecordTag)]);
    if (tag >= limit) [[unlikely]]
      return i;
    std::memcpy(to + (i * width.value), data + (tag * width.value), width.value);
  }
  return most;
}

template <class W>
std::byte* serve_all(const Container& array, Bytes records, Route route, std::byte* to,
                     std::vector<Segment>& rendezvous_segments, W width) {
  for (ByteReader reader(records); !reader.done();) {
    const std::size_t count = serve_short_gets(array, reader.rest(), to, width);
    reader.take(count * sizeof(RecordTag));
    to += count * width.value;
    if (!reader.done()) to = serve_long(array, reader, route, to, rendezvous_segments, width);
  }
  return to;
}

template <class W>
void store_all(Bytes destinations, ByteReader& reply, W width) {
  const std::byte* const start = reply.rest().data();
  const std::byte* from = start;
  for (ByteReader reader(destinations); !reader.done();) {
    if (auto* into = reader.read<std::byte*>()) [[likely]] {
      std::memcpy(into, from, width.value);
      from += width.value;
    } else {
      const auto destination = reader.read<LongDestination>();
      if (destination.stride == 1)
        std::memcpy(destination.into, from, destination.count * width.value);
      for (std::size_t i = 0; destination.stride != 1 && i < destination.count; ++i) {
        std::memcpy(destination.into + (i * destination.stride * width.value),
                    from + (i * width.value), width.value);
      }
      from += destination.count * width.value;
    }
  }
  reply.take(from - start);
}

}  // namespace

std::size_t write_to_array(const Container& array, Bytes records, Route route,
                           std::span<const RecvSegment>& rendezvous_segments) {
  return with_width(array.type.size_bytes, [&](auto width) {
    return apply_all(array, records, route, rendezvous_segments, width);
  });
}

void for_each_write(const Container& array, Bytes records, Route route,
                    FunctionRef<void(Form, Range)> visit) {
  for (ByteReader reader(records); !reader.done();) {
    const Write write = take_write(reader, array.type.size_bytes);
    if (is_scattered(write.form)) {
      for_each_index(array, route, write.call(), write.form, write.range, write.places,
                     [&](std::size_t, std::size_t index) { visit(write.form, {index, 1}); });
    } else if (write.form == Form::batch) {
      for_each_in_batch(array, route, write, AnyWidth{write.range.first * array.type.size_bytes},
                        [&](std::size_t index, const std::byte*) {
                          visit(write.form, {index, write.range.first});
                        });
    } else {
      require_inside(array, route, write.call(), write.range);
      visit(write.form, write.range);
    }
  }
}

void for_each_read(const Container& array, Bytes records, Route route,
                   FunctionRef<void(Form, Range)> visit) {
  for (ByteReader reader(records); !reader.done();) {
    const auto tag = reader.read<RecordTag>();
    const Form form = tag < first_long_tag ? Form::range : static_cast<Form>(tag - first_long_tag);
    const Range range = tag < first_long_tag ? Range{tag, 1} : reader.read<Range>();
    if (is_scattered(form)) {
      for_each_index(array, route, reading_call(form), form, range,
                     take_places(reader, form, range.count),
                     [&](std::size_t, std::size_t index) { visit(form, {index, 1}); });
    } else {
      require_inside(array, route, reading_call(form), range);
      visit(form, range);
    }
  }
}

std::byte* read_from_array(const Container& array, Bytes records, Route route, std::byte* reply,
                           std::vector<Segment>& rendezvous_segments) {
  return with_width(array.type.size_bytes, [&](auto width) {
    return serve_all(array, records, route, reply, rendezvous_segments, width);
  });
}

void store_get_results(Bytes destinations, std::size_t element_bytes, ByteReader& reply) {
  with_width(element_bytes, [&](auto width) { store_all(destinations, reply, width); });
}

}  // namespace bsp::detail
