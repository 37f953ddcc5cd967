#include "transport/mpi/node_memory.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <system_error>

#include "core/system.hpp"

namespace bsp::detail {
namespace {

using OpenMethod = SharedFile::OpenMethod;
using Access = SharedFile::Access;

std::string shortage_text(int cause) {
  switch (cause) {
    case ENOSPC:
      return "is too full";
    case EMFILE:
      return "cannot be opened, since ulimit -n allows no more open files";
    case EFBIG:
      return "cannot be used, since ulimit -f allows no file that long";
    case ENOMEM:
      return spare_address_space_bytes()
                 ? "cannot be mapped, since ulimit -v allows no more address space"
                 : "cannot be mapped, for lack of memory or because of vm.max_map_count";
    default:
      return "cannot be used: " + std::generic_category().message(cause);
  }
}

void warn_of_shortage(int cause) {
  warn("/dev/shm on " + host_name() + " " + shortage_text(cause) +
       "; falling back to MPI messages and ordinary memory, which may be slower");
}

/// Collective. On failure the result is empty, and all ranks get the same `errno` value in `cause`.
std::optional<SharedFiles> share_files(const Communicator& ranks, OpenMethod reach, Access access,
                                       const FilePlan& plan, int& cause) {
  auto own = SharedFile::create(reach);
  const auto reserve = [&](Extent extent) { return own->reserve(extent); };
  auto memory = own && std::ranges::all_of(plan.reserved, reserve) ? own->map({0, plan.size_bytes})
                                                                   : std::nullopt;
  cause = ranks.largest(memory ? 0 : errno);
  if (cause != 0 || !own || !memory) return std::nullopt;

  using Address = SharedFile::Address;
  std::vector<Mapping> windows;
  for (const Address& address : ranks.all_gather(own->address())) {
    for (const Extent extent : plan.windows) {
      auto window =
          address == own->address() ? own->map(extent) : SharedFile::map(address, extent, access);
      if (window) windows.push_back(std::move(*window));
      if (!window && cause == 0) cause = errno;
    }
  }
  cause = ranks.largest(cause);
  if (cause != 0) return std::nullopt;
  own->unlink();
  return SharedFiles{std::move(*own), std::move(*memory), std::move(windows)};
}

}  // namespace

std::shared_ptr<NodeMemory> NodeMemory::create(const Communicator& node) {
  const std::array page{Extent{0, page_bytes()}};
  int cause = 0;
  for (const OpenMethod reach : {OpenMethod::by_descriptor, OpenMethod::by_name}) {
    if (auto files = share_files(node, reach, Access::write, {page_bytes(), page, page}, cause))
      return std::make_shared<NodeMemory>(reach, std::move(files->windows[0]));
  }
  if (node.rank() == 0) warn_of_shortage(cause);
  return nullptr;
}

NodeMemory::NodeMemory(OpenMethod reach, Mapping shortage_flag)
    : reach_(reach), shortage_flag_(std::move(shortage_flag)) {
  if (!has_heaps()) return;
  if (auto file = SharedFile::create(reach)) heap_ = std::make_shared<SharedHeap>(std::move(*file));
}

std::optional<SharedFiles> NodeMemory::share(const Communicator& ranks,
                                             const FilePlan& plan) const {
  int cause = 0;
  auto files = share_files(ranks, reach_, Access::read, plan, cause);
  if (!files) report_shortage(cause);
  return files;
}

void NodeMemory::report_shortage(int cause) const {
  const std::atomic_ref has_warned(*reinterpret_cast<std::uint32_t*>(shortage_flag_.data()));
  if (has_warned.exchange(1) == 0) warn_of_shortage(cause);
}

}  // namespace bsp::detail
