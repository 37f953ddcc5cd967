#include <fmt/format.h>

#include <bsp/collectives/parts.hpp>
#include <bsp/core/error.hpp>

#include "core/buffer.hpp"

namespace bsp::detail {

void PartEnds::add(int rank, std::size_t size) {
  if (size == 0) return;
  const std::size_t start = total();
  ends_.resize(rank, start);
  ends_.push_back(start + size);
}

void PartEnds::throw_no_such_rank(int rank) const {
  throw UsageError(fmt::format("Parts::from({}), but the ranks are 0..{}", rank, rank_count_ - 1));
}

PartsStorage::PartsStorage(PartEnds ends_in_bytes, const ElementType& type)
    : ends_(std::move(ends_in_bytes)) {
  const std::size_t alignment = std::max(type.alignment, alignof(std::max_align_t));
  data_ = {static_cast<std::byte*>(::operator new(ends_.total(), std::align_val_t{alignment})),
           Release{alignment}};
}

void PartsStorage::Release::operator()(std::byte* block) const {
  ::operator delete(block, std::align_val_t{alignment});
}

}  // namespace bsp::detail
