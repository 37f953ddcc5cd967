/** \file
 * The BSPlib standard of 1998, on the bsp runtime: its twenty primitives, in C89 and C++.
 *
 *     int left = -1, self;
 *     bsp_begin(bsp_nprocs());
 *     self = bsp_pid();
 *     bsp_push_reg(&left, sizeof left);
 *     bsp_sync();
 *     bsp_put((self + 1) % bsp_nprocs(), &self, &left, 0, sizeof self);
 *     bsp_sync();
 *     printf("process %d follows process %d\n", self, left);
 *     bsp_end();
 *
 * Compile with `bspcc` or `bspcxx`, or link to `bsp::bsplib` in CMake or `bsp-bsplib` in
 * pkg-config. Start with `bsprun`. docs/bsplib.md has more on porting.
 *
 * Sizes and offsets are in bytes. A superstep's communication costs `g h + l`, where h is the most
 * words of 8 bytes that any process sends to or receives from the others, g is the time per word,
 * and l the time of a barrier. BSPlib cannot declare work, so predictions use the timed compute.
 *
 * No primitive returns an error: misuse stops the job, with a message that begins with the
 * primitive's name. A NULL pointer for a result is misuse, unless the primitive's comment allows
 * it. Only `bsp_init`, `bsp_begin`, `bsp_nprocs` and `bsp_abort` may be called before `bsp_begin`
 * or after `bsp_end`.
 *
 * The `BSP_` variables of core/options.hpp apply, except `BSP_RANKS`. That is refused, since
 * BSPlib programs keep their state in globals; `bsp rehearse` uses processes for them. */
#ifndef BSPLIB_H
#define BSPLIB_H

/* Existing programs rely on these, since the headers of other BSPlib libraries include them. */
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
/** A process's number, or a number of processes. With `<mcbsp.h>` it is `unsigned`. */
typedef int bsp_pid_t;
/** A number of messages. With `<mcbsp.h>` it is `unsigned`. */
typedef int bsp_nprocs_t;
/** A size or an offset in bytes. With `<mcbsp.h>` it is `size_t`. */
typedef int bsp_size_t;
/* Spelled as in programs that define these macros themselves, so that both definitions agree. */
/** MulticoreBSP's name for `bsp_pid_t`. */
#define MCBSP_PROCESSOR_INDEX_DATATYPE int
/** MulticoreBSP's name for `bsp_nprocs_t`. */
#define MCBSP_NUMMSG_TYPE int
/** MulticoreBSP's name for `bsp_size_t`. */
#define MCBSP_BYTESIZE_TYPE int
#endif
/* NOLINTEND(modernize-use-using,readability-identifier-naming) */

#ifdef __cplusplus
extern "C" {
#endif

/** Lets a program run sequential code before its SPMD part. It is needed if `bsp_begin` is not the
 * first statement of `main`; then make this call the first, since every process runs `main` that
 * far.
 *
 * Process 0 returns, has standard input, runs any sequential code, and calls `spmd` itself. If it
 * exits before `bsp_begin`, the job ends with its status. The others run `spmd` at once and never
 * return. `spmd` must call `bsp_begin` and `bsp_end`. Processes do not share globals, so a value
 * that `main` sets is on process 0 only. */
void bsp_init(void (*spmd)(void), int argc, char** argv);
/** Starts the SPMD part on `maxprocs` processes, or on all that were launched if those are fewer.
 * Every process calls it, once in the program. Process 0's argument is used, and must be at
 * least 1. Spare processes exit with status 0. */
void bsp_begin(bsp_pid_t maxprocs);
/** Ends the SPMD part. Every process calls it; process 0 returns, and the others exit with
 * status 0. Requests made since the last `bsp_sync` are dropped. To exit without it fails the
 * job. */
void bsp_end(void);
/** Prints a message, formatted as by `printf`, and stops all processes with a failure status. One
 * process may call it alone. */
#ifdef __GNUC__
__attribute__((__noreturn__))
#endif
void bsp_abort(const char* format, ...);

/** The number of processes in the SPMD part. Before `bsp_begin`, the number that were launched. */
bsp_pid_t bsp_nprocs(void);
/** This process's number, from 0 to `bsp_nprocs() - 1`. */
bsp_pid_t bsp_pid(void);
/** The seconds that have passed on this process since `bsp_begin`. Does not communicate. */
double bsp_time(void);

/** Ends the superstep: waits for all processes, and delivers every put, get and message. Gets read
 * first; then puts are written, in order of source process and then of issue, also where areas
 * overlap. After that, registrations and a new tag size take effect. Every process calls it.
 *
 * Cost: `g h + l`. */
void bsp_sync(void);

/** Registers `size` bytes at `address` for remote access, from the next `bsp_sync` on. Every
 * process makes the same number of calls in a superstep, and the k-th calls of all processes form
 * one association. Addresses and sizes may differ; a process with nothing to offer passes NULL.
 * The memory must stay valid while others access it. A newer registration of an address hides the
 * older. Pushes and pops may still be pending at `bsp_end`.
 *
 * Cost: nothing towards h, but each process stores 16 bytes per process for each association. */
void bsp_push_reg(const void* address, bsp_size_t size);
/** Removes the newest registration of `address`, at the next `bsp_sync`. Every process must pop the
 * same association in the same superstep; pops need not nest. It is misuse if `address` is not
 * registered. */
void bsp_pop_reg(const void* address);

/** Writes `size` bytes from `source` to process `pid`, at the next `bsp_sync`. They go to `offset`
 * in the area associated with `destination`, an address that the caller has registered. `source`
 * is copied at the call. A size of 0 does nothing. Otherwise an invalid `pid`, an unregistered
 * address or a range outside the remote area is misuse, found at the call.
 *
 * Cost: `size` bytes towards h. */
void bsp_put(bsp_pid_t pid, const void* source, void* destination, bsp_size_t offset,
             bsp_size_t size);
/** Reads `size` bytes from process `pid`, at `offset` in the area associated with `source`, an
 * address that the caller has registered. It sees what `pid` holds on entering the next
 * `bsp_sync`, before any put. `destination` need not be registered, and must stay valid until that
 * sync returns. Misuse is as for `bsp_put`.
 *
 * Cost: `size` bytes towards h. */
void bsp_get(bsp_pid_t pid, const void* source, bsp_size_t offset, void* destination,
             bsp_size_t size);
/** An unbuffered `bsp_put`, with the same checks, which may save a copy. Until the next `bsp_sync`
 * returns, both the source and the destination must stay valid, and no process may touch either.
 *
 * Cost: `size` bytes towards h. */
void bsp_hpput(bsp_pid_t pid, const void* source, void* destination, bsp_size_t offset,
               bsp_size_t size);
/** An unbuffered `bsp_get`, with the same checks, under the rules of `bsp_hpput`.
 *
 * Cost: `size` bytes towards h. */
void bsp_hpget(bsp_pid_t pid, const void* source, bsp_size_t offset, void* destination,
               bsp_size_t size);

/** Sets the size of message tags to `*size` from the next superstep on, and writes the previously
 * set size to `*size`. It is 0 at first. All processes must set the same size in the same
 * superstep. */
void bsp_set_tagsize(bsp_size_t* size);
/** Sends a message to process `pid`, at the next `bsp_sync`. The tag, of the current tag size, and
 * the `size` bytes of payload are copied at the call. Either may be NULL if its size is 0.
 * Messages are queued in order of source process and then of sending. They can be read in the next
 * superstep only: the sync that ends it discards the unread ones.
 *
 * Cost: the tag size plus `size` bytes towards h. */
void bsp_send(bsp_pid_t pid, const void* tag, const void* payload, bsp_size_t size);
/** Gives the number of unread messages in this process's queue, and the total bytes of their
 * payloads. `payload_size` may be NULL. A result that does not fit its type stops the job. */
void bsp_qsize(bsp_nprocs_t* count, bsp_size_t* payload_size);
/** Sets `*status` to the payload size of the first unread message, and copies its tag to `tag`
 * unless that is NULL. The message stays queued. If there is none, `*status` is
 * `(bsp_size_t)-1`. */
void bsp_get_tag(bsp_size_t* status, void* tag);
/** Removes the first unread message, and copies up to `most` bytes of its payload to `payload`; the
 * rest is discarded. It is misuse if the queue is empty. */
void bsp_move(void* payload, bsp_size_t most);
/** Removes the first unread message, points `*tag` and `*payload` at its contents, and returns the
 * payload size, or `(bsp_size_t)-1` if the queue is empty. `tag` may be NULL. The memory belongs
 * to bsp, is aligned for any type, and is valid until the next `bsp_sync`. */
bsp_size_t bsp_hpmove(void** tag, void** payload);

/** For internal use. It is what the macro `bsp_sync` calls. `line` names the superstep in messages
 * and in the ledger. */
void bsplib_sync_at(const char* line);

#ifdef __cplusplus
}
#endif

/** For internal use. */
#define BSPLIB_QUOTE(text) #text
/** For internal use. */
#define BSPLIB_LINE(number) __FILE__ ":" BSPLIB_QUOTE(number)
/** `bsp_sync` is a macro as well as a function, so that messages and the ledger can name the
 * superstep by the line of the call. */
#define bsp_sync() bsplib_sync_at(BSPLIB_LINE(__LINE__))

#endif
