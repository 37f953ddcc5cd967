#include "checkpoint/items/row_writer.hpp"

#include "distribution/gather_list.hpp"
#include "particles/emigrants.hpp"

namespace bsp::detail {
namespace {

/// Which of a rank's rows go to which rank in each round. Window w of the file belongs to rank
/// w / round_count.
class RowSchedule {
 public:
  RowSchedule(std::span<const std::size_t> places, std::size_t window_length)
      : places_(places), window_length_(window_length), rounds_(places.size(), '\0') {
    for (std::size_t row = 0; row < places.size(); ++row) {
      const std::size_t window = places[row] / window_length;
      rounds_[row] = static_cast<char>(
          ArrayIo::round_of(window % ArrayIo::round_count, window / ArrayIo::round_count));
    }
  }

  /// A message has the rows' places in their window, and then their values, column by column.
  void pack(std::size_t round, int p, const ParticleTable::Columns& columns, Buffer& messages,
            std::vector<PartRun>& parts) {
    due_.clear();
    const auto next_row = [&](std::size_t from) {
      return rounds_.find(static_cast<char>(round), from);
    };
    for (std::size_t row = next_row(0); row != std::string::npos; row = next_row(row + 1))
      due_.push_back({0, row});
    // In a loop of their own, these loads miss the cache side by side.
    for (auto& [rank, row] : due_)
      rank = static_cast<std::int64_t>(places_[row] / (window_length_ * ArrayIo::round_count));
    sort_by_rank(due_, p);
    for (auto next = due_.begin(); next != due_.end();) {
      const std::int64_t rank = next->rank;
      const std::size_t start = messages.size();
      const std::size_t first = first_place(round, rank);
      for (rows_.clear(); next != due_.end() && next->rank == rank; ++next) {
        rows_.push_back(next->index);
        messages.push(static_cast<std::uint32_t>(places_[next->index] - first));
      }
      const GatherList list(rows_);
      for (const auto& column : columns) {
        list.gather(messages.extend(rows_.size() * column->width()), column->bytes.data(),
                    column->width());
      }
      add_part(parts, static_cast<int>(rank), messages.size() - start);
    }
  }

  /// Where the window starts that `rank` collects in `round`.
  [[nodiscard]] std::size_t first_place(std::size_t round, std::size_t rank) const {
    return ((rank * ArrayIo::round_count) + ArrayIo::window_in(round, rank)) * window_length_;
  }

 private:
  std::span<const std::size_t> places_;
  std::size_t window_length_;
  /// A byte for each row. A string finds bytes fast.
  std::string rounds_;
  std::vector<Emigrant> due_;
  std::vector<std::size_t> rows_;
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
  const int p = io.world().size();
  const std::size_t row_bytes = row_bytes_of(columns);
  const std::size_t length = ArrayIo::window_length(total / p);
  RowSchedule schedule(places, length);

  Buffer outgoing(MemoryBlock::Use::temporary);
  std::vector<PartRun> parts;
  Buffer window(MemoryBlock::Use::temporary);
  ReceivedParts incoming;
  for (std::size_t round = 0; round < ArrayIo::round_count; ++round) {
    outgoing.clear();
    parts.clear();
    schedule.pack(round, p, columns, outgoing, parts);
    io.file().pause();
    incoming.exchange(team_of(io.world()),
                      {"redistribute", Site("collect"), &element_type<std::byte>()},
                      outgoing.bytes(), parts);
    const std::size_t first = std::min(schedule.first_place(round, io.world().rank()), total);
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
