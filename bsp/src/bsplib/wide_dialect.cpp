#include <mcbsp.h>

#include "bsplib/primitives.inc"
