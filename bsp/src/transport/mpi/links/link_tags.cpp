#include "transport/mpi/links/link_tags.hpp"

#include <mutex>
#include <set>

#include <fmt/format.h>

#include <bsp/core/error.hpp>

#include "transport/mpi/wrappers/mpi_requests.hpp"

namespace bsp::detail {
namespace {

constexpr int tags_of_links = (2 * LinkTags::signature_count) + 1;
static_assert(static_cast<int>(Tag::never_sent) < tags_of_links,
              "the first range is the transports'");

struct TagRanges {
  std::mutex mutex;
  std::set<int> used;
  int latest = 0;
};

TagRanges& tag_ranges() {
  // Never destroyed, since a static object may hold Links.
  static auto* const ranges = new TagRanges;
  return *ranges;
}

int largest_tag() {
  int* bound = nullptr;
  int found = 0;
  check_mpi(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&bound), &found),
            "MPI_Comm_get_attr");
  return *bound;
}

int take_range() {
  const int range_count = (largest_tag() / tags_of_links) - 1;
  TagRanges& ranges = tag_ranges();
  const std::scoped_lock lock(ranges.mutex);
  if (std::ssize(ranges.used) == range_count) {
    throw Error(fmt::format("this MPI has tags for only {} Halos and neighbourhoods at a time",
                            range_count));
  }
  // The ranges are used in turn, since a failed run may leave messages that nobody receives.
  do {
    ranges.latest = (ranges.latest % range_count) + 1;
  } while (!ranges.used.insert(ranges.latest).second);
  return ranges.latest;
}

}  // namespace

LinkTags::LinkTags() : first_(take_range() * tags_of_links) {}

LinkTags::~LinkTags() {
  const std::scoped_lock lock(tag_ranges().mutex);
  tag_ranges().used.erase(first_ / tags_of_links);
}

}  // namespace bsp::detail
