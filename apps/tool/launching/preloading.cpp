#include "tool/launching/preloading.hpp"

#include <cstdlib>
#include <filesystem>

#include <bsp/core/error.hpp>

namespace apps::tool {
namespace {

/// Puts `item` at the front of a variable that is a list with colons.
void prepend_to_list(Child& child, const char* variable, const std::string& item) {
  const char* inherited = std::getenv(variable);
  std::string& list =
      child.variables.try_emplace(variable, inherited == nullptr ? "" : inherited).first->second;
  list = list.empty() ? item : item + ":" + list;
}

}  // namespace

std::string own_file(const std::string& name) {
  namespace fs = std::filesystem;
  std::error_code error;
  // It lies beside the tool in a build tree, and among the libraries when installed.
  const fs::path folder = fs::read_symlink("/proc/self/exe", error).parent_path();
  for (const fs::path& place : {folder, folder / BSP_BIN_TO_LIB / "bsp", folder / BSP_BIN_TO_LIB}) {
    const fs::path found = fs::canonical(place / name, error);
    if (!error) return found;
  }
  throw bsp::Error(name + " is not where it was installed with " + (folder / "bsp").string());
}

bool preload(Child& child, const std::string& name) {
  const std::string library = own_file(name);
  const std::filesystem::path path(library);
  if (library.find(':') != std::string::npos) return false;
  if (library.find(' ') == std::string::npos) {
    prepend_to_list(child, "LD_PRELOAD", library);
  } else {
    // A space separates the entries of LD_PRELOAD, but not those of the search path.
    prepend_to_list(child, "LD_PRELOAD", path.filename());
    prepend_to_list(child, "LD_LIBRARY_PATH", path.parent_path());
  }
  // AddressSanitizer refuses to start behind another library, though these pass all calls on.
  prepend_to_list(child, "ASAN_OPTIONS", "verify_asan_link_order=0");
  return true;
}

void preload_recorder(Child& child) {
  if (!preload(child, "libbsp_record.so"))
    throw bsp::Error("bsp is installed under a path with a colon, which LD_PRELOAD cannot hold");
}

}  // namespace apps::tool
