#include "transport/shm/shared_heap.hpp"

#include <algorithm>

#include <sys/mman.h>
#include <unistd.h>

#include "core/system.hpp"
#include "transport/shm/fork_guard.hpp"

namespace bsp::detail {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
constexpr std::size_t most_windows = 1024;
/// Linux's MADV_POPULATE_WRITE, which glibc names only from 2.35 on.
constexpr int populate_for_writing = 23;

}  // namespace

class SharedHeap::OwnBlock final : public SharedBlock {
 public:
  OwnBlock(std::shared_ptr<SharedHeap> heap, std::byte* data)
      : heap_(std::move(heap)), data_(data) {}
  OwnBlock(const OwnBlock&) = delete;
  OwnBlock& operator=(const OwnBlock&) = delete;
  ~OwnBlock() override { heap_->shrink(data_, 0); }

  [[nodiscard]] std::byte* data() const override { return data_; }
  void shrink_to(std::size_t kept_bytes) override { heap_->shrink(data_, kept_bytes); }

 private:
  std::shared_ptr<SharedHeap> heap_;
  std::byte* data_;
};

bool SharedHeap::is_of_this_process() const {
  return file_.address().process == getpid();
}

std::unique_ptr<SharedBlock> SharedHeap::allocate(std::size_t size_bytes) {
  const Extent extent{end_, round_up(size_bytes, page_bytes())};
  auto mapping = file_.map(extent);
  if (!mapping || !file_.reserve(extent)) return nullptr;
  end_ += round_up(size_bytes, huge_page_bytes);
  std::byte* data = mapping->data();
  // One call avoids a page fault for each page. An older kernel rejects it, which is harmless.
  madvise(data, extent.size_bytes, populate_for_writing);
  {
    const std::scoped_lock lock(blocks_mutex_);
    blocks_.emplace(data, Block{extent, std::move(*mapping)});
  }
  auto block = std::make_unique<OwnBlock>(shared_from_this(), data);
  guard_from_forks({data, extent.size_bytes});
  return block;
}

void SharedHeap::shrink(std::byte* data, std::size_t kept_bytes) noexcept {
  kept_bytes = round_up(kept_bytes, page_bytes());
  const bool owns_file = is_of_this_process();
  const std::scoped_lock lock(blocks_mutex_);
  const auto block = blocks_.find(data);
  Extent& extent = block->second.extent;
  const Extent spare{extent.offset + kept_bytes, extent.size_bytes - kept_bytes};
  // The pages are unmapped before they leave the file, for the reason that memory_block.hpp gives.
  if (kept_bytes == 0) {
    stop_guarding(data);
    blocks_.erase(block);
  } else {
    if (owns_file) guard_from_forks({data, kept_bytes});
    block->second.mapping.truncate(kept_bytes);
    extent.size_bytes = kept_bytes;
  }
  if (owns_file) file_.release(spare);
}

SharedHeap::Location SharedHeap::locate(Bytes bytes) const {
  const std::scoped_lock lock(blocks_mutex_);
  const auto after = blocks_.upper_bound(bytes.data());
  if (after == blocks_.begin()) return {};
  const auto& [data, block] = *std::prev(after);
  const std::uint64_t offset =
      reinterpret_cast<std::uintptr_t>(bytes.data()) - reinterpret_cast<std::uintptr_t>(data);
  if (offset + bytes.size() > block.extent.size_bytes) return {};
  return {file_.address(), block.extent, offset};
}

std::byte* SharedHeap::reach(const Location& place) {
  const auto known = std::find_if(windows_.rbegin(), windows_.rend(), [&](const Window& window) {
    return window.block.extent == place.block && window.file == place.file;
  });
  if (known != windows_.rend()) {
    std::rotate(std::prev(known.base()), known.base(), windows_.end());
  } else {
    auto mapping = SharedFile::map(place.file, place.block, SharedFile::Access::write);
    if (!mapping) return nullptr;
    trim();
    if (windows_.size() == most_windows) windows_.erase(windows_.begin());
    windows_.push_back({place.file, {place.block, std::move(*mapping)}});
  }
  windows_.back().used = now();
  return windows_.back().block.mapping.data() + place.offset_in_block;
}

void SharedHeap::trim() {
  // Age is measured in time and not in calls, since all of the rank's Worlds call this. Keeping a
  // window costs only page tables.
  constexpr Nanoseconds longest_idle = 2'000'000'000;
  if (windows_.empty()) return;
  std::erase_if(windows_,
                [time = now()](const Window& window) { return time - window.used > longest_idle; });
}

}  // namespace bsp::detail
