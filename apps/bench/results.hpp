#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/cases.hpp"
#include "bench/harness/setting.hpp"

// The results of bsp-bench, and their formatting as a table or as JSON.

namespace apps::bench {

struct Result {
  const Case* test;
  Comparison times;
};

struct SuiteResults {
  const Suite* suite;
  std::vector<Result> results;
};

[[nodiscard]] std::string as_table(const Setting& setting, const SuiteResults& results);
[[nodiscard]] std::string as_json(const Setting& setting, const std::vector<SuiteResults>& results);

}  // namespace apps::bench
