#include "common/result.hpp"

#include <nlohmann/json.hpp>

#include <bsp/core/time.hpp>

#include "common/application.hpp"

namespace apps {

void print_result(const bsp::World& world, bool as_json, const std::vector<Field>& fields,
                  const std::string& sentence) {
  if (world.rank() != 0) return;
  nlohmann::ordered_json object;
  for (const Field& field : fields) {
    std::visit([&](const auto& value) { object[field.key] = value; }, field.value);
  }
  object["ranks"] = world.size();
  constexpr auto on_bad_text = nlohmann::ordered_json::error_handler_t::replace;
  print((as_json ? object.dump(-1, ' ', false, on_bad_text) : sentence) + "\n");
}

double timed_phase(bsp::World& world, std::string_view name, bsp::FunctionRef<void()> part) {
  world.sync("start");
  const auto phase = world.phase(name);
  const double start = bsp::clock_seconds();
  part();
  world.sync("finish");
  return bsp::clock_seconds() - start;
}

}  // namespace apps
