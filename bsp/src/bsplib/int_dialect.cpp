#include <bsp.h>

#include "bsplib/primitives.inc"
