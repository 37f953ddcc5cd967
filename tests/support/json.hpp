#pragma once

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "support/command.hpp"

namespace test {

/// Parses a command's standard output as JSON, and expects the command to have succeeded.
inline nlohmann::json json_of(const Outcome& outcome) {
  EXPECT_EQ(outcome.status, 0) << outcome;
  return nlohmann::json::parse(outcome.out);
}

}  // namespace test
