/** \file
 * The BSPlib interface of `<bsp.h>`, with the types of MulticoreBSP: `unsigned` for process numbers
 * and message counts, and `size_t` for sizes.
 *
 * Include it instead of `<bsp.h>`, or before it; `bspcc --mcbsp` has the same effect. If
 * `MCBSP_COMPATIBILITY_MODE` is defined, the types remain `int`. */
#if !defined(BSPLIB_MCBSP) && !defined(MCBSP_COMPATIBILITY_MODE)
#ifdef BSPLIB_H
#error "<bsp.h> came before <mcbsp.h>, and has other types; compile with bspcc --mcbsp"
#endif
/** Makes `<bsp.h>` declare the types of MulticoreBSP. */
#define BSPLIB_MCBSP
#endif

#include <bsp.h>
