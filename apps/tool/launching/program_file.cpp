#include "tool/launching/program_file.hpp"

#include <cstdlib>
#include <sstream>

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

namespace apps::tool {
namespace {

namespace fs = std::filesystem;

bool has_dynamic_loader(Elf* file) {
  GElf_Phdr segment{};
  for (int place = 0; gelf_getphdr(file, place, &segment) != nullptr; ++place) {
    if (segment.p_type == PT_INTERP) return true;
  }
  return false;
}

/// A definition in the executable comes before that of any preloaded library.
bool defines_mpi_init(Elf* file) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file, section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int place = 0; gelf_getsym(symbols, place, &symbol) != nullptr; ++place) {
      const char* name = elf_strptr(file, header.sh_link, symbol.st_name);
      if (symbol.st_shndx != SHN_UNDEF && name != nullptr && std::string_view(name) == "MPI_Init")
        return true;
    }
  }
  return false;
}

}  // namespace

fs::path find_executable(const std::string& program) {
  const char* search_path = std::getenv("PATH");
  if (program.find('/') != std::string::npos || search_path == nullptr) return program;
  std::istringstream folders(search_path);
  std::error_code ignored;
  for (std::string folder; std::getline(folders, folder, ':');) {
    fs::path path = fs::path(folder) / program;
    if (fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0) return path;
  }
  return {};
}

std::string obstacle_to_recording(const std::string& program) {
  elf_version(EV_CURRENT);
  const int descriptor = open(find_executable(program).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return "";
  Elf* const file = elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
  std::string cause;
  if (elf_kind(file) == ELF_K_ELF && !has_dynamic_loader(file)) {
    cause = "is linked statically";
  } else if (elf_kind(file) == ELF_K_ELF && defines_mpi_init(file)) {
    cause = "has MPI, or a profiler of it, linked in statically";
  }
  elf_end(file);
  close(descriptor);
  if (cause.empty()) return "";
  return cause + ", so bsp cannot see its MPI calls; link it to MPI's shared library instead";
}

}  // namespace apps::tool
