#pragma once

#include <fstream>
#include <string>
#include <string_view>

namespace bsp {

/// Opens a text file for reading, in binary mode, so line endings are not translated.
///
///     std::ifstream file = bsp::open_text_file("a.mtx");
///     std::string line;
///     std::getline(file, line);
///     std::cout << bsp::excerpt(bsp::trimmed(bsp::without_byte_order_mark(line))) << '\n';
///
/// Throws FileError if the file cannot be opened, is a folder, or starts like a gzip or UTF-16
/// file.
[[nodiscard]] std::ifstream open_text_file(const std::string& path);

/// Returns the part of `text` after a leading UTF-8 byte-order mark, if any. It is not a copy.
[[nodiscard]] std::string_view without_byte_order_mark(std::string_view text);

/// Returns the part of `text` without white space at either end. It is not a copy.
[[nodiscard]] std::string_view trimmed(std::string_view text);

/// Returns `text` with every control character replaced by '?', so that it is safe to print.
[[nodiscard]] std::string printable(std::string_view text);

/// Returns at most the first 48 bytes of `text`, printable and in single quotes, for a message.
[[nodiscard]] std::string excerpt(std::string_view text);

}  // namespace bsp
