#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <bsp/core/bytes.hpp>
#include <bsp/core/number_format.hpp>

namespace bsp::detail {

/// An invertible hash. It is part of the file format; see docs/checkpoints.md.
[[nodiscard]] constexpr std::uint64_t mixed_bits(std::uint64_t word) {
  word *= 0xbf58'476d'1ce4'e5b9;
  word = (word ^ (word >> 32)) * 0x94d0'49bb'1331'11eb;
  return word ^ (word >> 32);
}

/// One dataset of a checkpoint. Its elements lie in the file one after the other, in global order.
struct StoredArray {
  /// Whether a file may give an array of one dimension another length.
  enum class Length : std::uint8_t { fixed, any, as_previous };
  /// What a viewer makes of it.
  enum class Role : std::uint8_t { other, field, positions, property };

  /// Such as "u" or "atoms/velocity".
  std::string path;
  /// Empty for a single value.
  std::vector<std::size_t> extents;
  NumberFormat format;
  Length length = Length::fixed;
  Role role = Role::other;

  std::uint64_t offset = 0;
  /// Empty if the user has removed it from the file, to edit the values.
  std::optional<std::uint64_t> checksum = 0;

  [[nodiscard]] std::size_t element_count() const;
  [[nodiscard]] std::size_t element_bytes() const;
  [[nodiscard]] std::size_t size_bytes() const { return element_count() * element_bytes(); }
  /// The extents of the dataset: `extents`, and then those of an element.
  [[nodiscard]] std::vector<std::size_t> shape() const;
  /// As in "64 x 64 float64".
  [[nodiscard]] std::string type_text() const;
  /// The checksum of whole elements, from number `first` on. Those of an array's parts add up to
  /// the array's, however it is cut.
  [[nodiscard]] std::uint64_t checksum_of(std::size_t first, Bytes elements) const;
};

}  // namespace bsp::detail
