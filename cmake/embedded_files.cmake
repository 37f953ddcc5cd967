# Turns the bundled machines and GPUs, and the sources of the report's page, into files that C++
# includes. bsp/CMakeLists.txt includes this, and paths are relative to its folder.

# Sets `variable` to the files' contents as C++ string literals, with commas between them.
function(bsp_quote_files variable)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(quoted "")
  set(comma "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} contents)
    string(APPEND quoted "${comma}R\"embedded(${contents})embedded\"")
    set(comma ",\n")
  endforeach()
  set(${variable} "${quoted}" PARENT_SCOPE)
endfunction()

file(GLOB machine_files CONFIGURE_DEPENDS machines/*.json)
bsp_quote_files(machines ${machine_files})
file(CONFIGURE OUTPUT generated/bundled_machines.inc CONTENT "@machines@" @ONLY)

file(GLOB gpu_files CONFIGURE_DEPENDS gpus/*.json)
bsp_quote_files(gpus ${gpu_files})
file(CONFIGURE OUTPUT generated/bundled_gpus.inc CONTENT "@gpus@" @ONLY)

# The script that starts the others comes last.
set(page_scripts format dom chart allocation answer laws scaling table timeline heat_map efficiency gpu machine main)
list(TRANSFORM page_scripts REPLACE "(.+)" "page/\\1.js")
bsp_quote_files(scripts ${page_scripts})
bsp_quote_files(template page/page.html)
bsp_quote_files(style page/style.css)
file(CONFIGURE OUTPUT generated/page_sources.inc @ONLY CONTENT [[
constexpr const char* page_template = @template@;
constexpr const char* page_style = @style@;
constexpr std::array page_scripts{@scripts@};
]])
