#include <fmt/format.h>

#include <bsp/collectives/parts.hpp>
#include <bsp/core/error.hpp>

#include "core/buffer.hpp"

namespace bsp::detail {

PartsStorage::PartsStorage(std::vector<std::size_t> ends, const ElementType& type)
    : ends_(std::move(ends)) {
  const std::size_t alignment = std::max(type.alignment, alignof(std::max_align_t));
  data_ = {static_cast<std::byte*>(::operator new(ends_.back(), std::align_val_t{alignment})),
           Release{alignment}};
}

void require_part(int rank, std::size_t rank_count) {
  if (rank < 0 || std::cmp_greater_equal(rank, rank_count)) {
    throw UsageError(fmt::format("Parts::from({}), but the ranks are 0..{}", rank,
                                 static_cast<std::int64_t>(rank_count) - 1));
  }
}

MutableBytes PartsStorage::from(int rank) const {
  require_part(rank, ends_.size());
  return all().first(ends_[rank]).subspan(rank == 0 ? 0 : ends_[rank - 1]);
}

void PartsStorage::Release::operator()(std::byte* block) const {
  ::operator delete(block, std::align_val_t{alignment});
}

}  // namespace bsp::detail
