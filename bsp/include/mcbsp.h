/* <bsp.h> with the types of MulticoreBSP: unsigned for processes, and size_t for sizes. */
#if !defined(BSPLIB_MCBSP) && !defined(MCBSP_COMPATIBILITY_MODE)
#ifdef BSPLIB_H
#error "<bsp.h> came before <mcbsp.h>, and has other types; compile with bspcc --mcbsp"
#endif
#define BSPLIB_MCBSP
#endif

#include <bsp.h>
