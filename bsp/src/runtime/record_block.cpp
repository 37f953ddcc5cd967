#include "runtime/record_block.hpp"

namespace bsp::detail {
namespace {

constexpr int tree_fan_in = 16;

template <class T>
void pack_list(const std::vector<T>& items, Buffer& packed) {
  packed.push(items.size());
  packed.append(std::as_bytes(std::span(items)));
}

template <class T>
void append_list(ByteReader& reader, std::vector<T>& items) {
  for (auto left = reader.read<std::size_t>(); left > 0; --left) items.push_back(reader.read<T>());
}

void merge_steps(ByteReader& reader, std::vector<StepSummary>& steps) {
  const std::size_t own_count = steps.size();
  std::size_t own = 0;
  for (auto left = reader.read<std::size_t>(); left > 0; --left) {
    const auto step = reader.read<StepSummary>();
    while (own < own_count && steps[own].key < step.key) ++own;
    if (own < own_count && steps[own].key == step.key) {
      steps[own].merge(step);
    } else {
      steps.push_back(step);
    }
  }
  std::ranges::inplace_merge(steps, steps.begin() + static_cast<std::ptrdiff_t>(own_count), {},
                             &StepSummary::key);
}

}  // namespace

Buffer RecordBlock::packed() const {
  Buffer packed(MemoryBlock::Use::temporary);
  packed.push(letter_count);
  pack_list(steps, packed);
  pack_list(work, packed);
  pack_list(timeline, packed);
  packed.push(namings.size());
  for (const auto& [place, naming] : namings) {
    packed.push(place);
    packed.push(naming.size());
    packed.append(text_bytes(naming));
  }
  gpu.pack(packed);
  packed.append(lines.bytes());
  return packed;
}

void RecordBlock::merge(Bytes packed) {
  ByteReader reader(packed);
  letter_count += reader.read<std::uint64_t>();
  merge_steps(reader, steps);
  append_list(reader, work);
  append_list(reader, timeline);
  for (auto left = reader.read<std::size_t>(); left > 0; --left) {
    const auto place = reader.read<std::pair<int, std::uint32_t>>();
    namings.emplace(place, as_text(reader.take(reader.read<std::size_t>())));
  }
  gpu.merge(reader);
  lines.append(reader.rest());
}

void RecordBlock::gather(Channel& channel, std::uint64_t superstep) {
  const int rank = channel.transport().rank();
  for (std::int64_t stride = 1; stride < channel.transport().size(); stride *= tree_fan_in) {
    const auto parent = static_cast<int>(rank - (rank % (stride * tree_fan_in)));
    const bool sends = rank % stride == 0 && rank != parent;
    const Buffer own = sends ? packed() : Buffer();
    const Piece piece{parent, own.bytes()};
    const Inbound& inbound = channel.exchange("the writing of the ledger", superstep,
                                              {.pieces = {&piece, sends ? 1U : 0U}});
    for (const Piece& child : inbound.messages) merge(child.bytes);
  }
  if (rank != 0) return;
  std::ranges::sort(work, {}, [](const RankWork& item) { return std::pair(item.key, item.rank); });
}

void RecordBlock::clear() {
  steps.clear();
  work.clear();
  timeline.clear();
  namings.clear();
  gpu.clear();
  lines.clear();
  letter_count = 0;
}

}  // namespace bsp::detail
