#include "runtime/record_block.hpp"

namespace bsp::detail {
namespace {

constexpr int tree_fan_in = 16;

struct Sizes {
  std::size_t step_count;
  std::size_t span_count;
};

void merge(RecordBlock& block, Bytes packed) {
  ByteReader reader(packed);
  const auto sizes = reader.read<Sizes>();
  // A rank that failed in a sync has not recorded that superstep.
  if (sizes.step_count < block.steps.size()) {
    block.steps.erase(block.steps.begin() + static_cast<std::ptrdiff_t>(sizes.step_count),
                      block.steps.end());
  }
  ByteReader steps(reader.take(sizes.step_count * sizeof(StepSummary)));
  for (StepSummary& step : block.steps) step.merge(steps.read<StepSummary>());
  for (std::size_t i = 0; i < sizes.span_count; ++i)
    block.timeline.push_back(reader.read<TimelineSpan>());
  block.lines.append(reader.rest());
}

}  // namespace

void RecordBlock::gather(Channel& channel, std::uint64_t superstep) {
  const int rank = channel.transport().rank();
  std::vector<Piece> pieces;
  for (std::int64_t stride = 1; stride < channel.transport().size(); stride *= tree_fan_in) {
    const auto parent = static_cast<int>(rank - (rank % (stride * tree_fan_in)));
    const Sizes sizes{steps.size(), timeline.size()};
    pieces.clear();
    if (rank % stride == 0 && rank != parent) {
      for (const Bytes part : {bytes_of(sizes), std::as_bytes(std::span(steps)),
                               std::as_bytes(std::span(timeline)), Bytes(lines.bytes())}) {
        if (!part.empty()) pieces.push_back({parent, part});
      }
    }
    const Inbound& inbound =
        channel.exchange("the writing of the ledger", superstep, {.pieces = pieces});
    for (const Piece& child : inbound.messages) merge(*this, child.bytes);
  }
}

void RecordBlock::clear() {
  steps.clear();
  timeline.clear();
  lines.clear();
}

}  // namespace bsp::detail
