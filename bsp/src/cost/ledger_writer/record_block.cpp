#include "cost/ledger_writer/record_block.hpp"

namespace bsp::detail {
namespace {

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
  packed.push(forwarded_count);
  pack_list(steps, packed);
  pack_list(work, packed);
  pack_list(timeline, packed);
  packed.push(label_keys_by_site.size());
  for (const auto& [place, label_keys_json] : label_keys_by_site) {
    packed.push(place);
    packed.push(label_keys_json.size());
    packed.append(text_bytes(label_keys_json));
  }
  gpu.pack(packed);
  packed.append(lines.bytes());
  return packed;
}

void RecordBlock::merge(Bytes packed) {
  ByteReader reader(packed);
  forwarded_count += reader.read<std::uint64_t>();
  merge_steps(reader, steps);
  append_list(reader, work);
  append_list(reader, timeline);
  for (auto left = reader.read<std::size_t>(); left > 0; --left) {
    const auto place = reader.read<std::pair<int, std::uint32_t>>();
    label_keys_by_site.emplace(place, as_text(reader.take(reader.read<std::size_t>())));
  }
  gpu.merge(reader);
  lines.append(reader.rest());
}

void RecordBlock::clear() {
  steps.clear();
  work.clear();
  timeline.clear();
  label_keys_by_site.clear();
  gpu.clear();
  lines.clear();
  forwarded_count = 0;
}

}  // namespace bsp::detail
