#include "tool/rehearsal/plan.hpp"

#include <algorithm>
#include <fstream>
#include <span>
#include <sstream>

#include <fmt/format.h>
#include <unistd.h>

#include <bsp/core/input_file.hpp>
#include <bsp/core/output_file.hpp>

#include "common/command_line.hpp"
#include "tool/values.hpp"

namespace apps::tool {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t longest_input_bytes = 16 << 20;

bool may_be_input(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && fs::file_size(path, ignored) <= longest_input_bytes;
}

std::string contents_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

/// What follows the '=' in a word such as "--input=FILE", or else the whole word.
std::string value_in(const std::string& word) {
  return may_be_input(word) ? word : word.substr(word.find('=') + 1);
}

bool has_placeholder(const std::string& text, const std::string& name, bool is_file) {
  return Run{0, "", {{name, ""}}}.fill_in(text, is_file) != Run{0, ""}.fill_in(text, is_file);
}

InputTemplate read_input_option(const std::string& option, const std::vector<std::string>& words) {
  const std::size_t equals = may_be_input(option) ? std::string::npos : option.rfind('=');
  InputTemplate input{option.substr(0, equals), "",
                      equals == std::string::npos ? "" : option.substr(equals + 1)};
  if (!fs::exists(input.path))
    throw bsp::FileError(input.path, "--input names no file that exists");
  if (!may_be_input(input.path))
    throw bsp::FileError(input.path, "--input needs a file of at most 16 MiB");
  if (input.place.empty() && std::ranges::count(words, input.path, value_in) == 0) {
    throw WrongUsage(fmt::format(
        "the program's arguments do not name {0}; if it reads a file of a "
        "fixed name, keep the template under another, and give --input TEMPLATE=THAT_NAME",
        input.path));
  }
  input.text = contents_of(input.path);
  return input;
}

/// Adds the text files among the arguments that have the placeholder.
void find_inputs_with(const std::string& name, Plan& plan) {
  for (const std::string& word : std::span(plan.pattern).subspan(1)) {
    const std::string path = value_in(word);
    if (!may_be_input(path) || std::ranges::count(plan.inputs, path, &InputTemplate::path) > 0)
      continue;
    std::string text = contents_of(path);
    if (text.find('\0') == std::string::npos && has_placeholder(text, name, true))
      plan.inputs.push_back({path, std::move(text), ""});
  }
}

void require_placeholder(const std::string& name, Plan& plan) {
  const auto is_in_word = [&](const std::string& word) {
    return has_placeholder(word, name, false);
  };
  const auto is_in_file = [&](const InputTemplate& input) {
    return has_placeholder(input.text, name, true);
  };
  if (std::ranges::any_of(plan.pattern, is_in_word)) return;
  if (std::ranges::none_of(plan.inputs, is_in_file)) find_inputs_with(name, plan);
  if (std::ranges::any_of(plan.inputs, is_in_file)) return;
  throw WrongUsage(
      fmt::format("--set varies {0}, but the program's arguments have no {{{0}}}, nor has a file "
                  "that they name; for a file of a fixed name, give --input TEMPLATE=THAT_NAME",
                  name));
}

}  // namespace

std::map<std::string, double> Run::sizes() const {
  std::map<std::string, double> all = parameters;
  all["p"] = p;
  return all;
}

std::string Run::fill_in(std::string text, bool is_file) const {
  std::map<std::string, std::string> values = texts;
  values["p"] = std::to_string(p);
  for (const auto& [variable, value] : values) {
    const std::string mark = "{" + variable + "}";
    for (std::size_t at = 0; (at = text.find(mark, at)) != std::string::npos;) {
      const bool is_kept = is_file && at > 0 && text[at - 1] == '$';
      if (!is_kept) text.replace(at, mark.size(), value);
      at += is_kept ? mark.size() : value.size();
    }
  }
  return text;
}

std::vector<std::string> Run::fill_in(std::vector<std::string> words) const {
  for (std::string& word : words) word = fill_in(word);
  return words;
}

Plan::Plan(std::vector<std::string> words, const std::string& ranks,
           const std::vector<std::string>& assignments,
           const std::vector<std::string>& input_options)
    : pattern(std::move(words)) {
  for (const int p : parse_counts("--ranks", ranks)) runs.push_back({p, fmt::format("p{}", p)});
  for (const std::string& option : input_options)
    inputs.push_back(read_input_option(option, pattern));
  for (const auto& [name, texts, values] : parse_assignments(assignments)) {
    require_placeholder(name, *this);
    std::vector<Run> varied;
    for (const Run& base : runs) {
      for (std::size_t i = 0; i < texts.size(); ++i) {
        Run& run = varied.emplace_back(base);
        run.name += fmt::format("-{}{}", name, texts[i]);
        run.texts[name] = texts[i];
        run.parameters[name] = values[i];
      }
    }
    runs = std::move(varied);
  }
}

std::vector<std::string> Plan::input_options() const {
  std::vector<std::string> options;
  options.reserve(inputs.size());
  for (const auto& [path, text, place] : inputs)
    options.push_back(place.empty() ? path : fmt::format("{}={}", path, place));
  return options;
}

RunInputs::RunInputs(const Plan& plan, const Run& run) : words_(plan.pattern) {
  try {
    for (const auto& [path, text, place] : plan.inputs) {
      // A copy lies beside its original, so that paths in it mean the same, unless that folder is
      // read-only.
      const fs::path name = fmt::format("bsp-{}-{}", getpid(), fs::path(path).filename().string());
      const fs::path folder = fs::absolute(path).parent_path();
      const fs::path beside = (access(folder.c_str(), W_OK) == 0 ? fs::path(path).parent_path()
                                                                 : fs::temp_directory_path()) /
                              name;
      const fs::path copy = place.empty() ? beside : fs::path(place);
      if (fs::exists(fs::symlink_status(copy)))
        throw bsp::OverwriteError(copy,
                                  "is there already, and --input would replace it; move it away");
      bsp::OutputFile file(copy);
      file.write(run.fill_in(text, true));
      file.commit();
      written_.push_back(copy);
      for (std::string& word : std::span(words_).subspan(1)) {
        if (value_in(word) == path) word.replace(word.size() - path.size(), path.size(), copy);
      }
    }
  } catch (...) {
    remove();
    throw;
  }
  words_ = run.fill_in(words_);
}

void RunInputs::remove() {
  std::error_code ignored;
  for (const fs::path& path : written_) fs::remove(path, ignored);
}

}  // namespace apps::tool
