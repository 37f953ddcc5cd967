#include "transport/mpi/node_memory.hpp"

#include <algorithm>
#include <atomic>

#include "core/system.hpp"

namespace bsp::detail {
namespace {

using Reach = SharedFile::Reach;
using Access = SharedFile::Access;

void warn_of_shortage() {
  warn("/dev/shm on " + host_name() +
       " is too full, or cannot be used; falling back to MPI messages and ordinary memory, which "
       "may be slower");
}

std::optional<SharedFiles> share_files(const Communicator& ranks, Reach reach, Access access,
                                       std::size_t size_bytes, std::span<const Extent> reserved) {
  auto own = SharedFile::create(reach);
  const bool is_usable =
      own && std::ranges::all_of(reserved, [&](Extent extent) { return own->reserve(extent); });

  using Address = SharedFile::Address;
  const Address own_address = is_usable ? own->address() : Address{};
  std::vector<Address> addresses(ranks.size());
  check_mpi(MPI_Allgather(&own_address, sizeof(Address), MPI_BYTE, addresses.data(),
                          sizeof(Address), MPI_BYTE, ranks.handle()),
            "MPI_Allgather");

  std::vector<Mapping> mappings;
  for (int rank = 0; is_usable && rank < ranks.size(); ++rank) {
    auto mapping = rank == ranks.rank() ? own->map({0, size_bytes})
                                        : SharedFile::map(addresses[rank], {0, size_bytes}, access);
    if (mapping) mappings.push_back(std::move(*mapping));
  }
  if (!ranks.all_agree(std::cmp_equal(mappings.size(), ranks.size())) || !own) return std::nullopt;
  own->unlink();
  return SharedFiles{std::move(*own), std::move(mappings)};
}

}  // namespace

std::shared_ptr<NodeMemory> NodeMemory::create(const Communicator& node) {
  const Extent page{0, page_bytes()};
  for (const Reach reach : {Reach::by_descriptor, Reach::by_name}) {
    if (auto files = share_files(node, reach, Access::write, page.size_bytes, {&page, 1})) {
      return std::make_shared<NodeMemory>(reach, std::move(files->by_rank[0]));
    }
  }
  if (node.rank() == 0) warn_of_shortage();
  return nullptr;
}

NodeMemory::NodeMemory(Reach reach, Mapping notice_board)
    : reach_(reach), notice_board_(std::move(notice_board)) {
  if (!has_heaps()) return;
  if (auto file = SharedFile::create(reach)) heap_ = std::make_shared<SharedHeap>(std::move(*file));
}

std::optional<SharedFiles> NodeMemory::share(const Communicator& ranks, std::size_t size_bytes,
                                             std::span<const Extent> reserved) const {
  auto files = share_files(ranks, reach_, Access::read, size_bytes, reserved);
  if (!files) report_shortage();
  return files;
}

void NodeMemory::report_shortage() const {
  const std::atomic_ref has_warned(*reinterpret_cast<std::uint32_t*>(notice_board_.data()));
  if (has_warned.exchange(1) == 0) warn_of_shortage();
}

}  // namespace bsp::detail
