# Rewrites nvcc's entries in a compilation database for Clang, which then reads kernels as well as
# host code, but compiles for no device.

def nvcc_only:
  "-forward-unknown-to-host-compiler|-Werror all-warnings|-(Xcompiler|ccbin)=\\S+"
  + "|\"?--(generate-code=|Werror=|extended-lambda|expt-)\\S*";

# To Clang, the = in -isystem=PATH stands for the system root. CUDA 13 has moved CUB and libcu++ to cccl.
def clang($toolkit):
  "clang++ --cuda-path=\($toolkit) --cuda-host-only -nocudalib -Wno-unknown-cuda-version --sysroot=/"
  + " -isystem \($toolkit)/include/cccl";

map(
  if .file | endswith(".cu") then
    .command |= (sub("^(?<toolkit>\\S+)/bin/nvcc"; clang(.toolkit))
      | gsub(" (\(nvcc_only))"; "")
      | gsub("--options-file "; "@")
      | sub("-x cu "; "-x cuda "))
  else . end
)
