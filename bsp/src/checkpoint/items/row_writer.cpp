#include "checkpoint/items/row_writer.hpp"

#include <numeric>

#include "distribution/gather_list.hpp"

namespace bsp::detail {
namespace {

/// A rank's rows, sorted by the window of the file that they go to.
class RowsByWindow {
 public:
  RowsByWindow(std::span<const std::size_t> places, std::size_t window_length,
               std::size_t window_count)
      : starts_(window_count + 1), rows_(places.size()), places_in_window_(places.size()) {
    for (const std::size_t place : places) ++starts_[place / window_length];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (std::size_t row = places.size(); row-- > 0;) {
      const std::size_t at = --starts_[places[row] / window_length];
      rows_[at] = row;
      places_in_window_[at] = static_cast<std::uint32_t>(places[row] % window_length);
    }
  }

  /// Appends the places of the rows of `window`, and then their values, column by column.
  void pack(std::size_t window, const ParticleTable::Columns& columns, Buffer& message) const {
    const std::size_t count = starts_[window + 1] - starts_[window];
    if (count == 0) return;
    message.append(std::as_bytes(std::span(places_in_window_).subspan(starts_[window], count)));
    const GatherList rows({&rows_[starts_[window]], count});
    for (const auto& column : columns)
      rows.gather(message.extend(count * column->width()), column->bytes.data(), column->width());
  }

 private:
  std::vector<std::size_t> starts_;
  std::vector<std::size_t> rows_;
  std::vector<std::uint32_t> places_in_window_;
};

/// Copies one column of a packed message to its places. `bytes_before` is that of a row's earlier
/// columns.
void scatter_column(Bytes message, std::size_t row_bytes, std::size_t bytes_before,
                    std::size_t width, std::byte* window) {
  constexpr std::size_t place_bytes = sizeof(std::uint32_t);
  const std::size_t count = message.size() / (place_bytes + row_bytes);
  const std::byte* values = &message[count * (place_bytes + bytes_before)];
  for (std::size_t i = 0; i < count; ++i) {
    copy_short_bytes(window + (load<std::uint32_t>(&message[i * place_bytes]) * width),
                     {values + (i * width), width});
  }
}

}  // namespace

void write_rows_to_places(ArrayIo& io, const ParticleTable::Columns& columns,
                          std::span<const std::size_t> places, std::span<StoredArray> arrays) {
  const std::size_t total = arrays[0].element_count();
  const auto p = static_cast<std::size_t>(io.world().size());
  const std::size_t row_bytes = row_bytes_of(columns);
  constexpr std::size_t round_count = ArrayIo::round_count;
  const std::size_t length = ArrayIo::window_length(total / p);
  const RowsByWindow rows(places, length, p * round_count);

  Buffer outgoing(MemoryBlock::Use::temporary);
  std::vector<PartRun> parts;
  Buffer window(MemoryBlock::Use::temporary);
  ReceivedParts incoming;
  for (std::size_t round = 0; round < round_count; ++round) {
    const auto window_of = [round](std::size_t rank) {
      return (rank * round_count) + ArrayIo::window_in(round, rank);
    };
    outgoing.clear();
    parts.clear();
    for (std::size_t rank = 0; rank < p; ++rank) {
      const std::size_t start = outgoing.size();
      rows.pack(window_of(rank), columns, outgoing);
      add_part(parts, static_cast<int>(rank), outgoing.size() - start);
    }
    io.file().pause();
    incoming.exchange(team_of(io.world()),
                      {"redistribute", Site("collect"), &element_type<std::byte>()},
                      outgoing.bytes(), parts);
    const std::size_t first = std::min(window_of(io.world().rank()) * length, total);
    for (std::size_t bytes_before = 0; StoredArray & array : arrays) {
      const std::size_t width = array.element_bytes();
      window.resize(std::min(length, total - first) * width);
      incoming.for_each([&](Bytes message) {
        scatter_column(message, row_bytes, bytes_before, width, window.data());
      });
      io.write_piece(array, first, window.bytes());
      bytes_before += width;
    }
  }
  io.file().pause();
}

}  // namespace bsp::detail
