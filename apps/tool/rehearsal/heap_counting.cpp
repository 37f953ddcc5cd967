#include "tool/rehearsal/heap_counting.hpp"

#include <cstdlib>
#include <filesystem>

namespace apps::tool {
namespace {

/// Puts `item` at the front of a variable that is a list with colons.
void prepend_to_list(Child& child, const char* variable, const std::string& item) {
  const char* inherited = std::getenv(variable);
  child.variables[variable] =
      inherited == nullptr || *inherited == '\0' ? item : item + ":" + inherited;
}

/// The library lies beside the tool in a build tree, and among the libraries when installed.
std::string heap_counter_path() {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path folder = fs::read_symlink("/proc/self/exe", error).parent_path();
  for (const fs::path& place : {folder, folder / BSP_BIN_TO_LIB / "bsp"}) {
    const fs::path found = fs::canonical(place / "libbsp_heap_counter.so", error);
    if (!error) return found;
  }
  return "";
}

}  // namespace

void preload_heap_counter(Child& child) {
  const std::string library = heap_counter_path();
  if (library.empty() || library.find_first_of(" :") != std::string::npos) return;
  prepend_to_list(child, "LD_PRELOAD", library);
  // AddressSanitizer refuses to start behind another library, though this one passes all calls on.
  prepend_to_list(child, "ASAN_OPTIONS", "verify_asan_link_order=0");
}

}  // namespace apps::tool
