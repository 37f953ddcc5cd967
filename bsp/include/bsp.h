/* BSPlib, as in the standard of 1998, on the bsp runtime. Valid C89 and C++. Compile with bspcc or
 * bspcxx, or link to bsp::bsplib; docs/bsplib.md has the rules. Sizes and offsets are bytes. Misuse
 * stops the job, with a message that begins with the primitive's name. */
#ifndef BSPLIB_H
#define BSPLIB_H

/* Programs count on these, since the headers of other BSPlib libraries include them. */
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* NOLINTBEGIN(modernize-use-using,readability-identifier-naming): C, and the standard's names */
#ifdef BSPLIB_MCBSP
/* The dialect of MulticoreBSP. Its functions take other types, and so have other symbols. */
typedef unsigned bsp_pid_t;
typedef unsigned bsp_nprocs_t;
typedef size_t bsp_size_t;
#define MCBSP_PROCESSOR_INDEX_DATATYPE unsigned int
#define MCBSP_NUMMSG_TYPE unsigned int
#define MCBSP_BYTESIZE_TYPE size_t
#define bsp_push_reg bsplib_wide_push_reg
#define bsp_put bsplib_wide_put
#define bsp_get bsplib_wide_get
#define bsp_hpput bsplib_wide_hpput
#define bsp_hpget bsplib_wide_hpget
#define bsp_set_tagsize bsplib_wide_set_tagsize
#define bsp_send bsplib_wide_send
#define bsp_qsize bsplib_wide_qsize
#define bsp_get_tag bsplib_wide_get_tag
#define bsp_move bsplib_wide_move
#define bsp_hpmove bsplib_wide_hpmove
#define bsp_begin bsplib_wide_begin
#define bsp_nprocs bsplib_wide_nprocs
#define bsp_pid bsplib_wide_pid
#else
typedef int bsp_pid_t;
typedef int bsp_nprocs_t;
typedef int bsp_size_t;
/* Spelled as in the programs that define them for themselves, so that both definitions agree. */
#define MCBSP_PROCESSOR_INDEX_DATATYPE int
#define MCBSP_NUMMSG_TYPE int
#define MCBSP_BYTESIZE_TYPE int
#endif
/* NOLINTEND(modernize-use-using,readability-identifier-naming) */

#ifdef __cplusplus
extern "C" {
#endif

/* Only process 0 returns from bsp_init and from bsp_end. */
void bsp_init(void (*spmd)(void), int argc, char** argv);
void bsp_begin(bsp_pid_t maxprocs);
void bsp_end(void);
#ifdef __GNUC__
__attribute__((__noreturn__))
#endif
void bsp_abort(const char* format, ...);

bsp_pid_t bsp_nprocs(void);
bsp_pid_t bsp_pid(void);
/* Seconds since bsp_begin. */
double bsp_time(void);

void bsp_sync(void);

/* Both take effect at the next sync. */
void bsp_push_reg(const void* address, bsp_size_t size);
void bsp_pop_reg(const void* address);

void bsp_put(bsp_pid_t pid, const void* source, void* destination, bsp_size_t offset,
             bsp_size_t size);
void bsp_get(bsp_pid_t pid, const void* source, bsp_size_t offset, void* destination,
             bsp_size_t size);
/* Nobody may touch either end of these until the sync returns. */
void bsp_hpput(bsp_pid_t pid, const void* source, void* destination, bsp_size_t offset,
               bsp_size_t size);
void bsp_hpget(bsp_pid_t pid, const void* source, bsp_size_t offset, void* destination,
               bsp_size_t size);

/* Messages can be read in the next superstep only. Without one, the status and the result of
 * bsp_hpmove are (bsp_size_t)-1. Pass NULL for a tag or a `payload_size` that you do not want. */
void bsp_set_tagsize(bsp_size_t* size);
void bsp_send(bsp_pid_t pid, const void* tag, const void* payload, bsp_size_t size);
void bsp_qsize(bsp_nprocs_t* count, bsp_size_t* payload_size);
void bsp_get_tag(bsp_size_t* status, void* tag);
void bsp_move(void* payload, bsp_size_t most);
bsp_size_t bsp_hpmove(void** tag, void** payload);

/* bsp_sync, with the source line that names the superstep in messages and in the ledger. */
void bsplib_sync_at(const char* line);

#ifdef __cplusplus
}
#endif

#define BSPLIB_QUOTE(text) #text
#define BSPLIB_LINE(number) __FILE__ ":" BSPLIB_QUOTE(number)
#define bsp_sync() bsplib_sync_at(BSPLIB_LINE(__LINE__))

#endif
