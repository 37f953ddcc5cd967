#include "bsplib/registrations.hpp"

#include <fmt/format.h>

#include <bsp/core/error.hpp>

#include "bsplib/misuse.hpp"

namespace bsp::bsplib {

using namespace detail;

void Registrations::push(const void* address, std::size_t size_bytes) {
  associations_.emplace(next_id_, Association{address});
  by_address_[address].push_back(next_id_++);
  pushes_.push_back(
      {reinterpret_cast<std::uintptr_t>(address), address == nullptr ? 0 : size_bytes});
}

void Registrations::pop(const void* address) {
  const std::vector<Id>& ids = by_address_[address];
  if (address == nullptr && !ids.empty()) {
    pops_.push_back(of_null);
    return;
  }
  const auto newest = std::find_if(ids.rbegin(), ids.rend(),
                                   [&](Id id) { return !associations_.at(id).is_popped; });
  if (newest == ids.rend()) throw UsageError(fmt::format("{} is not registered", address));
  associations_.at(*newest).is_popped = true;
  pops_.push_back(*newest);
}

void Registrations::look_up(const void* address) {
  if (address == nullptr) throw UsageError("NULL stands for no registered area");
  const std::vector<Id>& ids = by_address_[address];
  const auto newest = std::find_if(ids.rbegin(), ids.rend(),
                                   [&](Id id) { return !associations_.at(id).areas.empty(); });
  if (newest != ids.rend()) {
    recent_address_ = address;
    recent_areas_ = associations_.at(*newest).areas.data();
    return;
  }
  throw UsageError(fmt::format("{} is not registered{}", address,
                               ids.empty() ? "" : " until the sync after its bsp_push_reg"));
}

void Registrations::pack_changes(Buffer& packed) const {
  packed.push(pushes_.size());
  packed.push(pops_.size());
  packed.append(std::as_bytes(std::span(pushes_)));
  packed.append(std::as_bytes(std::span(pops_)));
}

void Registrations::apply_changes(std::span<const Bytes> by_rank) {
  std::map<Id, int> popped_by;
  for (int rank = 0; rank < std::ssize(by_rank); ++rank) {
    ByteReader reader(by_rank[rank]);
    const auto require_equal = [&](const char* primitive, std::size_t own) {
      const std::size_t its = reader.done() ? 0 : reader.read<std::size_t>();
      if (its == own) return;
      throw Misuse(primitive, fmt::format("this process made {} such calls, but process {} made {}",
                                          own, rank, its));
    };
    require_equal("bsp_push_reg", pushes_.size());
    require_equal("bsp_pop_reg", pops_.size());
    for (Id id = next_id_ - pushes_.size(); id < next_id_; ++id) {
      std::vector<Area>& areas = associations_.at(id).areas;
      areas.resize(by_rank.size());
      areas[rank] = reader.read<Area>();
    }
    while (!reader.done()) popped_by.try_emplace(reader.read<Id>(), rank);
  }
  popped_by.erase(of_null);
  remove(popped_by);
  pushes_.clear();
  pops_.clear();
  recent_areas_ = nullptr;
}

void Registrations::remove(const std::map<Id, int>& popped_by) {
  const auto erase = [&](Id id) {
    const auto ids = by_address_.find(associations_.at(id).address);
    std::erase(ids->second, id);
    if (ids->second.empty()) by_address_.erase(ids);
    associations_.erase(id);
  };
  for (const auto& [id, rank] : popped_by) {
    const Association& association = associations_.at(id);
    if (popped_by.size() > pops_.size() ||
        (association.address != nullptr && !association.is_popped)) {
      throw Misuse("bsp_pop_reg",
                   "the processes pop different registrations; all must pop those of "
                   "the same bsp_push_reg");
    }
    erase(id);
  }
  // The remaining pops are those in which every process passed NULL.
  for (std::size_t left = pops_.size() - popped_by.size(); left > 0; --left) {
    const std::vector<Id>& ids = by_address_[nullptr];
    const auto newest = std::find_if(ids.rbegin(), ids.rend(), [&](Id id) {
      return std::ranges::all_of(associations_.at(id).areas,
                                 [](const Area& area) { return area.address == 0; });
    });
    if (newest == ids.rend())
      throw Misuse("bsp_pop_reg", "all processes pop NULL, but it is not what they all pushed");
    erase(*newest);
  }
}

}  // namespace bsp::bsplib
