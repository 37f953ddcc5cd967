#pragma once

#include <string>
#include <vector>

#include "runtime/requests/registry.hpp"

namespace bsp::detail {

/// Under BSP_CHECK: hashes the local memory of each unbuffered put and get, which nobody may touch
/// until the sync returns, and finds out whether it has changed.
class UnbufferedChecker {
 public:
  void note(const Container& array, int rank, Bytes bytes, bool is_put);

  /// Both return an error text if such memory has changed since its call, and else an empty one. At
  /// the end of a block, the requests of the containers that it has destroyed are not checked.
  [[nodiscard]] std::string complaint_on_entering(const Registry& registry, bool ends_block);
  [[nodiscard]] std::string complaint_on_leaving();

 private:
  struct Access {
    std::uint64_t container_id;
    std::string call;
    bool is_put;
    Bytes bytes;
    std::size_t hash;

    [[nodiscard]] bool has_changed() const;
  };

  std::vector<Access> accesses_;
};

}  // namespace bsp::detail
