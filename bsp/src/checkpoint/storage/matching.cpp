#include "checkpoint/storage/matching.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "checkpoint/storage/hdf5_format.hpp"

namespace bsp::detail {
namespace {

std::string quoted_names(std::span<const FoundArray> found) {
  constexpr std::size_t most_named = 8;
  std::vector<std::string> names;
  for (const FoundArray& one : found.first(std::min(found.size(), most_named)))
    names.push_back(fmt::format("{:?}", one.array.path));
  if (found.size() > most_named) names.emplace_back("more");
  return names.empty() ? "nothing" : fmt::to_string(fmt::join(names, ", "));
}

void adopt(StoredArray& array, const FoundArray& found, std::uint64_t file_bytes) {
  const StoredArray& stored = found.array;
  if (!found.obstacle.empty())
    throw std::runtime_error(fmt::format("its \"{}\" {}", array.path, found.obstacle));
  if (array.length == StoredArray::Length::any && !stored.extents.empty())
    array.extents[0] = stored.extents[0];
  if (array.shape() != stored.extents || array.format.kind != stored.format.kind ||
      array.format.number_bytes != stored.format.number_bytes) {
    throw std::runtime_error(
        fmt::format("is of another problem: its \"{}\" is {}, but this run's is {}", array.path,
                    stored.type_text(), array.type_text()));
  }
  if (stored.offset > file_bytes ||
      array.element_count() > (file_bytes - stored.offset) / array.element_bytes())
    throw std::runtime_error(fmt::format("is cut short, inside \"{}\"", array.path));
  array.offset = stored.offset;
  array.checksum = stored.checksum;
}

}  // namespace

std::string match_with_file(std::span<StoredArray> arrays, const std::string& path) {
  const std::uint64_t file_bytes = std::filesystem::file_size(path);
  if (file_bytes == 0) throw std::runtime_error("is empty, and so no checkpoint");
  const std::vector<FoundArray> found = list_arrays(path);
  std::vector<bool> is_used(found.size());
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const auto same = std::ranges::find(found, arrays[i].path,
                                        [](const FoundArray& one) { return one.array.path; });
    if (same == found.end()) {
      throw std::runtime_error(fmt::format("is of another program: it has no \"{}\", but {}",
                                           arrays[i].path, quoted_names(found)));
    }
    if (arrays[i].length == StoredArray::Length::as_previous) {
      arrays[i].extents = arrays[i - 1].extents;
      if (!same->array.extents.empty() && same->array.extents[0] != arrays[i].extents[0]) {
        throw std::runtime_error(fmt::format("is damaged: \"{}\" and \"{}\" differ in length",
                                             arrays[i - 1].path, arrays[i].path));
      }
    }
    adopt(arrays[i], *same, file_bytes);
    is_used[same - found.begin()] = true;
  }
  const auto unused = std::ranges::find(is_used, false);
  return unused == is_used.end() ? "" : found[unused - is_used.begin()].array.path;
}

}  // namespace bsp::detail
