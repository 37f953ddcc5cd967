#pragma once

#include <optional>
#include <string>

#include <bsp/runtime/sendable.hpp>
#include <bsp/runtime/site.hpp>

#include "runtime/channel/signature.hpp"

namespace bsp::detail {

/// The call that ends a superstep. All ranks must agree on everything but the site.
struct Call {
  Operation operation;
  const Site& site;
  const ElementType* type = nullptr;
  /// Set if the input must be equally long on all ranks.
  std::optional<std::uint64_t> size_bytes = std::nullopt;
  std::optional<int> root = std::nullopt;
  /// For a call that uses a communication plan, such as a Halo: the superstep that made the plan.
  std::optional<std::uint64_t> plan = std::nullopt;
  /// Set if the ledger lists the call as a sync and not as a collective.
  bool is_recorded_as_sync = false;

  [[nodiscard]] std::uint32_t signature() const {
    Signature hash = operation.signature;
    if (type != nullptr) hash.add(type->signature);
    if (size_bytes) hash.add(*size_bytes);
    if (root) hash.add(*root);
    if (plan) hash.add(*plan);
    return hash.value();
  }

  /// Describes the call, as in "broadcast of 3 x double with root 0 (heat.cpp:52)".
  [[nodiscard]] std::string description() const;
};

}  // namespace bsp::detail
