#pragma once

#include <cstddef>
#include <string_view>

// Approximate matching of names, for detecting typing mistakes.

namespace bsp::detail {

/// The Levenshtein distance, ignoring letter case.
[[nodiscard]] std::size_t edit_distance(std::string_view a, std::string_view b);

/// Whether the two are equal but for letter case and punctuation, as "W-Mean" and "w_mean" are.
[[nodiscard]] bool has_same_letters(std::string_view a, std::string_view b);

/// Whether `typed` has the same letters as `word`, or differs by one typing mistake after the first
/// letter: a letter added, dropped or replaced, or two neighbours swapped. In a short word such a
/// mistake often gives another real word, so it counts only if `word` has at least four letters, or
/// five for a replaced letter.
[[nodiscard]] bool is_misspelling(std::string_view typed, std::string_view word);

}  // namespace bsp::detail
