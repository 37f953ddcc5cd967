#pragma once

#include <map>
#include <string>
#include <vector>

#include <bsp/cost/gpu_work.hpp>

#include "core/buffer.hpp"

namespace bsp::detail {

/// Appends `operation`, or adds it to the count of an equal one among the most recent.
void add_operation(std::vector<GpuOperation>& operations, const GpuOperation& operation);

/// The GPU work of several supersteps, by `step_key`. Ranks that issued the same operations share
/// an entry.
class GpuLog {
 public:
  void add(std::uint64_t key, GpuWork work);
  [[nodiscard]] std::span<const GpuWork> of(std::uint64_t key) const;

  void pack(Buffer& packed) const;
  /// Deserializes and adds what another log's `pack` has written.
  void merge(ByteReader& reader);
  void merge(const GpuLog& other);
  void erase(std::uint64_t key) { steps_.erase(key); }
  void clear() { steps_.clear(); }

 private:
  std::map<std::uint64_t, std::vector<GpuWork>> steps_;
};

}  // namespace bsp::detail
