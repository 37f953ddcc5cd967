#include "gpu/packing.hpp"

#include <algorithm>

namespace bsp::detail {
namespace {

/// Up to this many ranges are copied one by one, since packing takes a kernel and a copy.
constexpr std::size_t most_separate_copies = 2;
/// Each part of a packed buffer is aligned for the packing kernel, and for any use as elements.
constexpr std::size_t packed_alignment = 16;

std::size_t padded_bytes(const ScatteredElements& elements) {
  return round_up(elements.size_bytes(), packed_alignment);
}

/// Copies the index lists of all `pieces` to the device at once, one after the other.
const std::size_t* upload_indices(DeviceQueue& queue, std::span<const ScatteredElements> pieces,
                                  const char* kernel) {
  std::size_t size_bytes = 0;
  for (const ScatteredElements& piece : pieces)
    size_bytes += std::span(piece.places.indices).size_bytes();
  if (size_bytes == 0) return nullptr;
  std::byte* room = queue.pinned_staging(size_bytes);
  std::byte* next = room;
  for (const ScatteredElements& piece : pieces)
    next = copy_bytes(next, std::as_bytes(std::span(piece.places.indices)));
  std::byte* on_device = queue.device_staging(size_bytes);
  queue.copy(GpuOperation::Kind::h2d, on_device, {room, size_bytes}, kernel);
  return reinterpret_cast<const std::size_t*>(on_device);
}

void run_packing(DeviceQueue& queue, Packing::Direction direction,
                 std::span<const ScatteredElements> pieces, std::byte* packed) {
  const char* kernel = direction == Packing::Direction::pack ? "(pack)" : "(unpack)";
  const std::size_t* indices = upload_indices(queue, pieces, kernel);
  while (!pieces.empty()) {
    std::vector<Packing> packings;
    Launch launch{.element_bytes = static_cast<double>(pieces[0].element_bytes)};
    for (; !pieces.empty() && packings.size() < Packing::most_in_launch;
         pieces = pieces.subspan(1)) {
      const ScatteredElements& piece = pieces[0];
      const auto& [first, count, stride, listed] = piece.places;
      packings.push_back({piece.array, packed, piece.element_bytes, count, first, stride,
                          listed.empty() ? nullptr : indices});
      packed += padded_bytes(piece);
      indices += listed.size();
      launch.bytes +=
          static_cast<double>((2 * piece.size_bytes()) + std::span(listed).size_bytes());
      launch.items[0] += static_cast<double>(count);
      launch.stride = std::max(launch.stride, static_cast<double>(listed.empty() ? stride : count));
    }
    queue.enqueue({GpuOperation::Kind::kernel, kernel, launch},
                  [&](GpuOperation&) { queue.driver().pack(direction, packings); });
  }
}

class GatherBatch final : public DeviceQueue::Batch {
 public:
  std::shared_ptr<const Bytes> add(ScatteredElements elements) {
    pieces_.push_back(std::move(elements));
    return results_.emplace_back(std::make_shared<Bytes>());
  }

  void issue(DeviceQueue& queue) override {
    const auto is_contiguous = [](const auto& piece) { return piece.places.is_contiguous(); };
    if (!std::ranges::all_of(pieces_, is_contiguous)) return pack(queue);
    const std::vector<std::size_t> ends = ends_of_adjacent();
    if (ends.size() > most_separate_copies) return pack(queue);
    for (std::size_t first = 0; const std::size_t end : ends)
      copy(queue, std::exchange(first, end), end);
  }

 private:
  [[nodiscard]] Bytes bytes_of_piece(std::size_t i) const {
    const ScatteredElements& piece = pieces_[i];
    return {piece.array + (piece.places.first * piece.element_bytes), piece.size_bytes()};
  }

  /// The ends of the runs of pieces that follow each other in one array.
  [[nodiscard]] std::vector<std::size_t> ends_of_adjacent() const {
    std::vector<std::size_t> ends;
    for (std::size_t i = 1; i <= pieces_.size(); ++i) {
      if (i == pieces_.size() || pieces_[i].array != pieces_[i - 1].array ||
          pieces_[i].places.first != pieces_[i - 1].places.first + pieces_[i - 1].places.count)
        ends.push_back(i);
    }
    return ends;
  }

  void copy(DeviceQueue& queue, std::size_t first, std::size_t end) {
    const Bytes last = bytes_of_piece(end - 1);
    const Bytes all(bytes_of_piece(first).data(), last.data() + last.size());
    std::byte* room = queue.pinned_staging(all.size());
    queue.copy(GpuOperation::Kind::d2h, room, all, pieces_[first].kernel);
    for (std::size_t i = first; i < end; ++i)
      *results_[i] = {room + (bytes_of_piece(i).data() - all.data()), pieces_[i].size_bytes()};
  }

  void pack(DeviceQueue& queue) {
    std::size_t size_bytes = 0;
    for (const ScatteredElements& piece : pieces_)
      size_bytes = round_up(size_bytes, packed_alignment) + piece.size_bytes();
    std::byte* packed = queue.device_staging(size_bytes);
    std::byte* room = queue.pinned_staging(size_bytes);
    run_packing(queue, Packing::Direction::pack, pieces_, packed);
    queue.copy(GpuOperation::Kind::d2h, room, {packed, size_bytes}, "(pack)");
    for (std::size_t i = 0; i < pieces_.size(); room += padded_bytes(pieces_[i++]))
      *results_[i] = {room, pieces_[i].size_bytes()};
  }

  std::vector<ScatteredElements> pieces_;
  std::vector<std::shared_ptr<Bytes>> results_;
};

}  // namespace

std::shared_ptr<const Bytes> gather_to_host(DeviceQueue& queue, ScatteredElements elements) {
  std::unique_ptr<DeviceQueue::Batch>& batch = queue.open_batch();
  if (!batch) batch = std::make_unique<GatherBatch>();
  return dynamic_cast<GatherBatch&>(*batch).add(std::move(elements));
}

void scatter_to_device(DeviceQueue& queue, Bytes values, const ScatteredElements& elements) {
  std::byte* packed = queue.device_staging(values.size());
  queue.copy(GpuOperation::Kind::h2d, packed, values, "(unpack)");
  run_packing(queue, Packing::Direction::unpack, {&elements, 1}, packed);
}

}  // namespace bsp::detail
