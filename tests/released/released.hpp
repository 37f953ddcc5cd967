#pragma once

#include <ranges>
#include <sstream>
#include <string>

#include <bsp/bsp.hpp>

/// Prints a line with the rank and the values. A range stands in brackets.
template <class... Values>
void show(bsp::World& world, const char* name, const Values&... values) {
  std::ostringstream line;
  const auto append = [&]<class Value>(const Value& value) {
    if constexpr (std::ranges::range<Value> && !std::same_as<Value, std::string>) {
      line << " [";
      for (const auto& element : value) line << ' ' << element;
      line << " ]";
    } else {
      line << ' ' << value;
    }
  };
  (append(values), ...);
  world.log(name, " on ", world.rank(), ":", line.str());
}

/// Makes the calls that the manual lists in tables, on 4 ranks.
void tables(int argc, char** argv);

/// Reads model.json, and fits the ledgers that are named after the first argument.
void models(int argc, char** argv);
