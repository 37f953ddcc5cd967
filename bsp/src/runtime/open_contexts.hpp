#pragma once

#include <memory>
#include <vector>

#include "runtime/family.hpp"

namespace bsp::detail {

/// The contexts of a standalone job that some rank may yet sync. A rank that ends the program
/// announces that on each, so that none waits for it in vain. All ranks hold the same list.
class OpenContexts final : public Background {
 public:
  OpenContexts() = default;
  OpenContexts(const OpenContexts&) = delete;
  OpenContexts& operator=(const OpenContexts&) = delete;
  ~OpenContexts();

  void add(Family& family) { families_.push_back(family.shared_from_this()); }
  [[nodiscard]] bool holds(const Family& family) const;
  /// Collective over `lobby`: lets go of those that every rank is done with, so that a program
  /// which never closes its contexts does not pile them up.
  void prune(Channel& lobby);

  /// See the same functions of Family.
  void depart();
  void progress() override;
  void take_leave();

 private:
  std::vector<std::shared_ptr<Family>> families_;
};

}  // namespace bsp::detail
