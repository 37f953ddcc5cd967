#include "trace/recorder/mpi_library.hpp"

#include <filesystem>
#include <span>

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include "core/system.hpp"

namespace bsp::detail::trace {
namespace {

/// Looks in a loaded library and in those that it needs.
void* find_from(const char* library_path, const char* symbol) {
  void* library = dlopen(library_path, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  void* found = dlsym(library, symbol);
  dlclose(library);
  return found;
}

std::string module_of(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 ? info.dli_fname : "";
}

}  // namespace

AnyFunction find_wrapped_function(const char* symbol, const void* caller) {
  void* found = dlsym(RTLD_NEXT, symbol);
  // The libraries of a plug-in, such as a Python module, are not in the global scope.
  if (found == nullptr) found = find_from(module_of(caller).c_str(), symbol);
  if (found == nullptr) {
    refuse(std::string("the program calls ") + symbol +
           ", but links no MPI library that has it; put the recorder before MPI's libraries, and "
           "link with -Wl,--no-as-needed");
  }
  return reinterpret_cast<AnyFunction>(found);
}

void require_own_mpi() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(info->dlpi_name);
        return 0;
      },
      &paths);
  // Every MPI has this function, and no profiler wraps it.
  const char* const marker = "PMPI_Get_library_version";
  const void* own = find_from(module_of(reinterpret_cast<const void*>(&refuse)).c_str(), marker);
  for (const std::string& path : paths) {
    const void* found = find_from(path.empty() ? nullptr : path.c_str(), marker);
    if (found == nullptr || found == own) continue;
    refuse("the program's MPI is " + module_of(found) + ", but bsp was built on " + module_of(own) +
           "; build bsp with the program's MPI (cmake -DMPI_CXX_COMPILER=ITS_MPICXX), and record "
           "with that");
  }
}

CodeAddress locate_code(const void* address) {
  // Not dladdr, which searches all symbols of the file.
  CodeAddress code{"", std::bit_cast<Word>(address)};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* result) {
        CodeAddress& found = *static_cast<CodeAddress*>(result);
        for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
          if (segment.p_type != PT_LOAD ||
              found.address - info->dlpi_addr - segment.p_vaddr >= segment.p_memsz)
            continue;
          found = {*info->dlpi_name == '\0' ? "/proc/self/exe" : info->dlpi_name,
                   found.address - info->dlpi_addr};
          return 1;
        }
        return 0;
      },
      &code);
  std::error_code ignored;
  // The assembler has another executable, and perhaps another working directory.
  code.module_path = code.module_path == "/proc/self/exe"
                         ? std::filesystem::read_symlink(code.module_path, ignored)
                         : std::filesystem::absolute(code.module_path, ignored);
  return code;
}

void refuse(const std::string& message) {
  print_error_line("bsp: " + message);
  _exit(1);
}

}  // namespace bsp::detail::trace
