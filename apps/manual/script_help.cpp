#include <algorithm>
#include <sstream>

#include "manual/generators.hpp"

namespace apps::manual {
namespace {

/// Reads a row such as "-o, --output FILE  The file to write".
ArgumentDefinition argument_in(const std::string& row) {
  const std::size_t gap = row.find("  ");
  ArgumentDefinition argument{{}, "", row.substr(row.find_first_not_of(' ', gap))};
  std::string signature = row.substr(0, gap);
  std::ranges::replace(signature, ',', ' ');
  for (const std::string& word : wrap_words(signature, 0)) {
    if (word.starts_with('-')) {
      argument.names.push_back(word);
    } else {
      argument.placeholder = word;
    }
  }
  return argument;
}

}  // namespace

CommandDefinition definition_from_help(const std::string& help) {
  CommandDefinition script{"", help.substr(0, help.find(".\n"))};
  std::istringstream lines(help);
  for (std::string line, heading; std::getline(lines, line);) {
    if (line.starts_with("Usage: ")) {
      script.written_usage = line.substr(line.find(' ') + 1);
      script.name = script.written_usage.substr(0, script.written_usage.find(' '));
    } else if (!line.starts_with("  ")) {
      heading = line;
    } else if (heading != "Examples:") {
      script.arguments.push_back(argument_in(line.substr(2)));
    } else if (line.starts_with("  # ")) {
      script.examples.push_back({line.substr(4), ""});
    } else {
      script.examples.at(script.examples.size() - 1).command = line.substr(2);
    }
  }
  return script;
}

}  // namespace apps::manual
