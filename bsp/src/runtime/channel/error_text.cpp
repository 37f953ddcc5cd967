#include "runtime/channel/error_text.hpp"

#include <boost/core/demangle.hpp>
#include <fmt/format.h>

namespace bsp::detail {

std::string source_line(const std::source_location& location) {
  const std::string_view path = location.file_name();
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), location.line());
}

std::string source_line(const Site& site) {
  return site.location.line() == 0 ? std::string(site.label) : source_line(site.location);
}

std::string site_text(const Site& site) {
  const std::string line = source_line(site);
  return site.label.empty() || site.label == line ? line
                                                  : fmt::format("\"{}\", {}", site.label, line);
}

std::string fault_text(int rank, std::string_view scope, std::uint64_t superstep, const Site* site,
                       std::string_view cause) {
  return fmt::format("bsp: rank {}{}, superstep {}{}: {}", rank, scope, superstep,
                     site == nullptr ? "" : " (" + site_text(*site) + ")", cause);
}

bool is_own_message(std::string_view message) {
  return message.starts_with("bsp: ");
}

std::string message_of(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const std::bad_alloc&) {
    return "out of memory";
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception that is not a std::exception was thrown";
  }
}

std::string own_message_of(const std::exception_ptr& exception) {
  const std::string message = message_of(exception);
  return is_own_message(message) ? message : "bsp: " + message;
}

std::string type_name(const std::type_info& type) {
  return boost::core::demangle(type.name());
}

std::string index_text(std::uint64_t index) {
  return std::to_string(static_cast<std::int64_t>(index));
}

std::string cannot_rehearse(std::string_view call) {
  return fmt::format(
      "bsp: a program that calls {} cannot run in one process, since its code outside the blocks "
      "must run on every rank; unset BSP_RANKS, and start it with mpirun or bsp rehearse",
      call);
}

}  // namespace bsp::detail
