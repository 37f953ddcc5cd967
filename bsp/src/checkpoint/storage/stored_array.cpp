#include "checkpoint/storage/stored_array.hpp"

#include <array>
#include <functional>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace bsp::detail {
namespace {

std::size_t product_of(const std::vector<std::size_t>& factors) {
  return std::accumulate(factors.begin(), factors.end(), std::size_t{1}, std::multiplies<>());
}

/// Any change within one word changes the sum, and the key makes it depend on the order.
template <class Word>
std::uint64_t sum_of_mixed_words(std::uint64_t first_word, Bytes words) {
  constexpr std::uint64_t key_step = 0x9e37'79b9'7f4a'7c15;
  std::uint64_t key = first_word * key_step;
  std::uint64_t sum = 0;
  for (std::size_t at = 0; at < words.size(); at += sizeof(Word)) {
    key += key_step;
    sum += mixed_bits(load<Word>(&words[at]) + key);
  }
  return sum;
}

}  // namespace

std::size_t StoredArray::element_count() const {
  return product_of(extents);
}

std::size_t StoredArray::element_bytes() const {
  return format.number_bytes * product_of(format.shape);
}

std::vector<std::size_t> StoredArray::shape() const {
  std::vector<std::size_t> all = extents;
  all.insert(all.end(), format.shape.begin(), format.shape.end());
  return all;
}

std::string StoredArray::type_text() const {
  constexpr std::array kinds{"uint", "int", "float", "complex"};
  const std::vector<std::size_t> all = shape();
  return fmt::format("{} {}{}", all.empty() ? "one" : fmt::to_string(fmt::join(all, " x ")),
                     kinds[static_cast<std::size_t>(format.kind)], 8 * format.number_bytes);
}

std::uint64_t StoredArray::checksum_of(std::size_t first, Bytes elements) const {
  const std::size_t width = element_bytes();
  if (width % 8 == 0) return sum_of_mixed_words<std::uint64_t>(first * (width / 8), elements);
  if (width % 4 == 0) return sum_of_mixed_words<std::uint32_t>(first * (width / 4), elements);
  return sum_of_mixed_words<std::uint8_t>(first * width, elements);
}

}  // namespace bsp::detail
