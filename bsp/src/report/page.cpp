#include <map>

#include <bsp/report/report.hpp>

#include "cost/json/json_output.hpp"
#include "report/answer.hpp"
#include "report/page_data.hpp"

namespace bsp::report {
namespace {

/// The contents of the files in page/, which the build turns into string literals.
#include <page_sources.inc>

/// Keeps the whole page below 5 MB.
constexpr std::size_t most_data_bytes = 4'700'000;

std::string as_html(const std::string& text) {
  const auto valid = detail::OrderedJson::parse(detail::json_text(text)).get<std::string>();
  std::string html;
  for (const char byte : valid) {
    if (byte == '<' || byte == '&') {
      html += byte == '<' ? "&lt;" : "&amp;";
    } else {
      html += byte;
    }
  }
  return html;
}

}  // namespace

std::string page_html(const Study& study) {
  std::string script;
  for (const char* source : page_scripts) script += source;
  const std::map<std::string_view, std::string> parts{
      {"title", as_html(title_of(study.runs[study.focus].ledger))},
      {"text", as_html(study_text(study, false))},
      {"style", page_style},
      {"script", script},
      {"data", page_data(study, most_data_bytes)}};

  // Substitute in one pass, so that a "{{" inside a user's label is never taken for a placeholder.
  std::string html;
  std::string_view rest = page_template;
  for (auto open = rest.find("{{"); open != std::string_view::npos; open = rest.find("{{")) {
    const auto close = rest.find("}}", open);
    html.append(rest.substr(0, open)).append(parts.at(rest.substr(open + 2, close - open - 2)));
    rest.remove_prefix(close + 2);
  }
  return html.append(rest);
}

}  // namespace bsp::report
