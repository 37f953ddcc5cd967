#pragma once

#include <map>
#include <tuple>
#include <vector>

#include <bsp/cost/ledger.hpp>

namespace bsp::detail {

/// What tells the operations of one OperationLaws from those of another: the kernel, the kind,
/// whether they hold messages, whether they overlap, and whether they are in single precision.
using OperationName = std::tuple<std::string, GpuOperation::Kind, bool, bool, bool>;

[[nodiscard]] OperationName name_of(const GpuOperation& operation);

/// Sums the GPU operations of one label's supersteps, in classes of like size. A superstep lasts as
/// long as its slowest rank, which depends on the card and on how each kernel grows. So one sum
/// takes the rank that is slowest on a nominal card, and one for each kernel the rank with the most
/// of it. Groups have sums of their own.
class GpuTally {
 public:
  /// Call it for each of the label's supersteps, also for those without GPU work.
  void add(const Superstep& step);
  void add(const GpuTally& other);

  /// The sums that no other exceeds in everything, the heaviest first. `supersteps` of the label
  /// follow each other on the critical path.
  [[nodiscard]] std::vector<std::vector<GpuOperation>> loads(double supersteps) const;

 private:
  /// The name, and the rounded figures of a launch.
  using ClassKey = std::pair<OperationName, std::array<double, 9>>;
  /// The sizes in each launch are sums over its `count`.
  using Classes = std::map<ClassKey, GpuOperation>;

  struct GroupSums {
    double supersteps = 0;
    Classes of_slowest;
    std::map<OperationName, Classes> of_richest;

    void add(const GroupSums& other);
  };

  [[nodiscard]] static Classes classes_of(const Superstep& step, const GpuWork& work);

  /// By the group's first rank.
  std::map<int, GroupSums> groups_;
};

}  // namespace bsp::detail
