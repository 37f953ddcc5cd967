#include <stdexcept>

#include "matmul/cublas.hpp"

// Stands in for cublas.cu where the toolkit has no cuBLAS.
apps::matmul::Gemm apps::matmul::open_cublas() {
  throw std::runtime_error("this program was built without cuBLAS; set BSP_DEVICE=emulated");
}
