#include "sort/keys.hpp"

#include <bit>
#include <map>

#include <bsp/distribution/distribution.hpp>

#include "common/hash.hpp"

namespace apps::sort {
namespace {

const std::map<std::string, Key (*)(std::uint64_t)>& generators() {
  static const std::map<std::string, Key (*)(std::uint64_t)> by_name{
      {"uniform", splitmix64},
      {"equal", [](std::uint64_t) { return Key{42}; }},
      // Half of them are 0, a quarter 1, and so on.
      {"skewed", [](std::uint64_t i) { return static_cast<Key>(std::countr_zero(splitmix64(i))); }},
      {"sorted", [](std::uint64_t i) { return i; }},
      {"reversed", [](std::uint64_t i) { return ~i; }}};
  return by_name;
}

}  // namespace

std::vector<std::string> key_kinds() {
  std::vector<std::string> names;
  for (const auto& [name, generator] : generators()) names.push_back(name);
  return names;
}

std::vector<Key> make_keys(const std::string& kind, std::size_t n, int rank, int p) {
  const auto blocks = bsp::Distribution::block(n, p);
  const auto generator = generators().at(kind);
  std::vector<Key> keys(blocks.local_size(rank));
  std::uint64_t index = blocks.first(rank);
  for (Key& key : keys) key = generator(index++);
  return keys;
}

std::uint64_t checksum(std::span<const Key> keys) {
  std::uint64_t sum = 0;
  for (const Key key : keys) sum += splitmix64(key);
  return sum;
}

}  // namespace apps::sort
