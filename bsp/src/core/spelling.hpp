#pragma once

#include <cstddef>
#include <string_view>

namespace bsp::detail {

/// Levenshtein's, with no regard to case.
[[nodiscard]] std::size_t edit_distance(std::string_view a, std::string_view b);

/// Whether the two are equal but for letter case and punctuation, as "W-Mean" and "w_mean" are.
[[nodiscard]] bool has_same_letters(std::string_view a, std::string_view b);

/// Whether `typed` has the same letters as `word`, or one slip after the first letter: a letter
/// added, dropped or replaced, or two swapped. In a short word a slip often gives another real
/// word, so `word` needs four letters for that, and five for a replaced letter.
[[nodiscard]] bool is_misspelling(std::string_view typed, std::string_view word);

}  // namespace bsp::detail
