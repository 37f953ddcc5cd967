#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

#include "manual/generators.hpp"

namespace apps::manual {
namespace {

/// Removes a section from the text, and returns its blocks; none if there is no such section.
std::vector<Block> take_section(std::vector<Section>& text, const std::string& heading) {
  const auto found = std::ranges::find(text, heading, &Section::heading);
  if (found == text.end()) return {};
  std::vector<Block> blocks = std::move(found->blocks);
  text.erase(found);
  return blocks;
}

/// The definition's help for each argument, followed by its entry among `details`.
std::vector<Block> option_blocks(const CommandDefinition& command, std::vector<Block> details) {
  std::vector<Block> blocks;
  for (const ArgumentDefinition& argument : command.arguments) {
    std::string text = argument.explanation() + ".";
    const std::string term = fmt::format(
        "`{}`", argument.is_positional() ? argument.placeholder : argument.names.back());
    if (const auto found = std::ranges::find(details, term, &Block::term); found != details.end()) {
      text += " " + found->text;
      details.erase(found);
    }
    blocks.push_back({Block::Kind::term, text, fmt::format("`{}`", argument.signature())});
  }
  if (!details.empty()) {
    throw std::runtime_error(fmt::format("{} has no option {}, of which its text says: {}",
                                         command.name, details[0].term, details[0].text));
  }
  return blocks;
}

std::vector<Block> subcommand_blocks(const CommandDefinition& command) {
  std::vector<Block> blocks;
  blocks.reserve(command.subcommands.size());
  for (const CommandDefinition& subcommand : command.subcommands) {
    blocks.push_back({Block::Kind::term,
                      fmt::format("{}. See {}(1).", subcommand.summary, subcommand.page_name()),
                      fmt::format("`{}`", subcommand.last_word())});
  }
  return blocks;
}

std::vector<Block> example_blocks(const CommandDefinition& command,
                                  const std::vector<Block>& further) {
  std::vector<Block> blocks;
  for (const auto& [purpose, line] : command.examples) {
    blocks.push_back({Block::Kind::paragraph, purpose + ":"});
    blocks.push_back({Block::Kind::code, line});
  }
  blocks.insert(blocks.end(), further.begin(), further.end());
  return blocks;
}

}  // namespace

Page compose_page(const CommandDefinition& command, std::vector<Section> text) {
  std::vector<Section> sections{
      {"Synopsis", {{Block::Kind::code, command.usage()}}},
      {"Description", take_section(text, "Description")},
      {"Subcommands", subcommand_blocks(command)},
      {"Options", option_blocks(command, take_section(text, "Options"))},
      {"Examples", example_blocks(command, take_section(text, "Examples"))}};
  sections.insert(sections.end(), text.begin(), text.end());
  std::erase_if(sections, [](const Section& section) { return section.blocks.empty(); });
  return {command.name, command.page_name(), command.summary, sections};
}

}  // namespace apps::manual
