#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <bsp/core/function_ref.hpp>
#include <bsp/runtime/world.hpp>

namespace apps {

struct Field {
  std::string key;
  std::variant<bool, std::int64_t, std::uint64_t, double, std::string> value;
};

/// Prints an application's result on rank 0: the fields as one JSON object, or else the sentence.
void print_result(const bsp::World& world, bool as_json, const std::vector<Field>& fields,
                  const std::string& sentence);

/// Collective: runs the part of an application that counts as a phase of the ledger, between two
/// syncs, and returns its seconds.
double timed_phase(bsp::World& world, std::string_view name, bsp::FunctionRef<void()> part);

}  // namespace apps
