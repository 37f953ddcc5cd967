// Writes the man pages and the shell completion. cmake/manuals.cmake runs it as
//
//     bsp-manual-generator APPS_FOLDER SHARE_FOLDER DATE DEFINITION...
//
// A DEFINITION is a program's NAME.json, or a script's NAME.help.

#include <cstdio>
#include <fstream>
#include <span>
#include <sstream>
#include <stdexcept>

#include "common/command_line.hpp"
#include "manual/generators.hpp"

namespace apps::manual {
namespace {

namespace fs = std::filesystem;

struct Generator {
  fs::path sources;
  fs::path share;
  std::string date;

  void write(const fs::path& name, const std::string& contents) const {
    const fs::path path = share / name;
    fs::create_directories(path.parent_path());
    if (!(std::ofstream(path) << contents << std::flush))
      throw std::runtime_error("cannot write " + path.string());
  }

  [[nodiscard]] fs::path text_of(const CommandDefinition& command) const {
    const std::string name = command.page_name() + ".1.md";
    for (const auto& entry : fs::recursive_directory_iterator(sources)) {
      if (entry.path().filename() == name) return entry.path();
    }
    throw std::runtime_error("there is no " + name + " under " + sources.string());
  }

  void write_pages(const CommandDefinition& command) const {
    const Page page = compose_page(command, read_sections(text_of(command), sources));
    write("man/man1/" + page.name + ".1", roff_of(page, date));
    write("commands/" + page.name + ".md", markdown_of(page));
    for (const CommandDefinition& subcommand : command.subcommands) write_pages(subcommand);
  }

  void write_all_for(const fs::path& definition) const {
    std::ostringstream text;
    if (!(text << std::ifstream(definition).rdbuf()))
      throw std::runtime_error("cannot read " + definition.string());
    // The scripts mostly take another program's arguments, so the shells' own completion suits
    // them.
    if (definition.extension() == ".help") return write_pages(definition_from_help(text.str()));
    const CommandDefinition program = CommandDefinition::from_json(text.str());
    write_pages(program);
    write("bash-completion/completions/" + program.name, bash_completion_of(program));
    write("zsh/site-functions/_" + program.name, zsh_completion_of(program));
  }
};

}  // namespace
}  // namespace apps::manual

int main(int argc, char** argv) {
  try {
    if (argc < 5) throw std::runtime_error("needs APPS_FOLDER SHARE_FOLDER DATE DEFINITION...");
    const apps::manual::Generator generator{argv[1], argv[2], argv[3]};
    for (const char* definition : std::span(argv, argc).subspan(4))
      generator.write_all_for(definition);
    return apps::exit_done;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bsp-manual-generator: %s\n", error.what());
    return apps::exit_failed;
  }
}
