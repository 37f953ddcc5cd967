#pragma once

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace test {

/// A fixture whose commands run in a folder of their own.
class InFolder : public testing::Test {
 protected:
  [[nodiscard]] Outcome in_folder(const std::string& command) const {
    return run("cd " + scratch.path("") + " && " + command);
  }
  [[nodiscard]] nlohmann::json result_of(const std::string& command) const {
    return json_of(in_folder(command + " --json"));
  }

  Scratch scratch;
};

}  // namespace test
