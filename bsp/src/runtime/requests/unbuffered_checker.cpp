#include "runtime/requests/unbuffered_checker.hpp"

#include <fmt/format.h>

namespace bsp::detail {
namespace {

std::size_t hash_of(Bytes bytes) {
  return std::hash<std::string_view>()(as_text(bytes));
}

}  // namespace

bool UnbufferedChecker::Access::has_changed() const {
  return hash_of(bytes) != hash;
}

void UnbufferedChecker::note(const Container& array, int rank, Bytes bytes, bool is_put) {
  accesses_.push_back({array.id,
                       fmt::format("{} rank {}, on {},",
                                   is_put ? "the source of put_unbuffered to"
                                          : "the destination of get_unbuffered from",
                                   rank, array.name()),
                       is_put, bytes, hash_of(bytes)});
}

std::string UnbufferedChecker::complaint_on_entering(const Registry& registry, bool ends_block) {
  std::erase_if(accesses_, [&](const Access& access) {
    return ends_block && registry.find(access.container_id)->is_retired();
  });
  const auto access = std::ranges::find_if(accesses_, &Access::has_changed);
  return access == accesses_.end() ? ""
                                   : "BSP_CHECK: " + access->call + " was changed before the sync";
}

std::string UnbufferedChecker::complaint_on_leaving() {
  for (const Access& access : std::exchange(accesses_, {})) {
    if (access.is_put && access.has_changed())
      return "BSP_CHECK: " + access.call + " was written by another request of this sync";
  }
  return "";
}

}  // namespace bsp::detail
