#include "bsplib/spmd.hpp"

#include <fmt/format.h>

#include "bsplib/misuse.hpp"
#include "runtime/superstep/engine.hpp"

namespace bsp::bsplib {

using namespace detail;

Spmd::Spmd(std::shared_ptr<Engine> engine)
    : engine_(std::move(engine)),
      team_(engine_->team()),
      world_(engine_),
      memory_(std::make_unique<RemoteMemory>(world_)),
      messages_(world_) {
  if (engine_->recorder()) engine_->recorder()->resume();
}

void Spmd::sync(const char* line) {
  if (line != recent_line_) {
    recent_line_ = line;
    site_.label = line;
    site_.label.remove_prefix(site_.label.rfind('/') + 1);
  }
  memory_->flush();
  // Changes to the registrations and the tag size travel in the same exchange as the puts.
  changes_.clear();
  if (memory_->registrations().has_changes() ||
      messages_.next_tag_bytes() != messages_.tag_bytes()) {
    changes_.push(messages_.next_tag_bytes());
    memory_->registrations().pack_changes(changes_);
  }
  contribution_.share = changes_.bytes();
  team_.collective(call_, contribution_, [&](const ReceivedContributions& received) {
    if (!received.shares.empty()) apply_changes(received.shares);
  });
  messages_.begin_superstep();
}

void Spmd::apply_changes(std::span<const Share> shares) {
  std::vector<std::size_t> tag_sizes(size(), messages_.tag_bytes());
  std::vector<Bytes> by_rank(size());
  for (const Share& share : shares) {
    ByteReader reader(share.bytes);
    tag_sizes[share.first_rank] = reader.read<std::size_t>();
    by_rank[share.first_rank] = reader.rest();
  }
  for (int other = 0; other < size(); ++other) {
    if (tag_sizes[other] == tag_sizes[rank()]) continue;
    throw Misuse("bsp_set_tagsize",
                 fmt::format("the tag size is to be {} here, but {} on process {}",
                             tag_sizes[rank()], tag_sizes[other], other));
  }
  memory_->registrations().apply_changes(by_rank);
  // The changes are not payload, so they do not count in h, but the refined model includes their
  // cost.
  if (TrafficCounter* counter = team_.counter()) counter->begin_shares(changes_.size(), false);
}

std::unique_ptr<Transport> Spmd::end() {
  // The program may have freed its areas by now.
  memory_->flush();
  memory_.reset();
  engine_->end_block(Site("bsp_end", std::source_location()), DanglingRequests::are_dropped);
  if (engine_->recorder()) engine_->recorder()->close(engine_->channel(), "");
  return engine_->close();
}

}  // namespace bsp::bsplib
