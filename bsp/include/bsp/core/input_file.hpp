#pragma once

#include <fstream>
#include <string>
#include <string_view>

namespace bsp {

/// Opens a text file to read. Throws FileError if it is missing, a folder, compressed or UTF-16.
[[nodiscard]] std::ifstream open_text_file(const std::string& path);

/// `text` without a leading UTF-8 byte-order mark.
[[nodiscard]] std::string_view without_byte_order_mark(std::string_view text);

/// `text` without white space at either end.
[[nodiscard]] std::string_view trimmed(std::string_view text);

/// `text` with every control character replaced by '?', so that it cannot steer a terminal.
[[nodiscard]] std::string printable(std::string_view text);

/// A short, printable, quoted part of `text`, for a message.
[[nodiscard]] std::string excerpt(std::string_view text);

}  // namespace bsp
