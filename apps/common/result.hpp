#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <bsp/core/function_ref.hpp>
#include <bsp/runtime/world.hpp>

namespace apps {

/// One key and value of an application's JSON result.
struct Field {
  std::string key;
  std::variant<bool, std::int64_t, std::uint64_t, double, std::string> value;
};

/// Prints an application's result on rank 0: `fields` as one JSON object if `as_json` is set, and
/// otherwise `sentence`.
void print_result(const bsp::World& world, bool as_json, const std::vector<Field>& fields,
                  const std::string& sentence);

/// Collective: runs `part` between two syncs, as the ledger's phase `name`, and returns its
/// duration in seconds.
double timed_phase(bsp::World& world, std::string_view name, bsp::FunctionRef<void()> part);

}  // namespace apps
