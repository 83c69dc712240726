/* gb-unwinder.h: takes one thread's stacks, each by how it differs from the last. */
#pragma once

#include "preload/arch/gb-arch.h"
#include "preload/unwind/gb-readable.h"
#include "preload/unwind/gb-rules.h"

#pragma GCC visibility push(hidden)

typedef struct
{
  uintptr_t ip;
  uintptr_t sp;
  GbUnwindRule rule;
  uint64_t hash; /* of the ips from the outermost frame to this one */
} GbUnwoundFrame;

typedef struct
{
  GbStackBounds own; /* the thread's stack */
  int depth;
  int n_simple; /* so many outermost frames need only sp to be unwound; -1 if none can be reused */
  GbUnwoundFrame frames[GB_MAX_FRAMES + 1]; /* the last stack, outermost first */
  GbUnwoundFrame fresh[GB_MAX_FRAMES];      /* free for other uses between two stacks */
  uintptr_t addresses[GB_MAX_FRAMES + 64];
} GbUnwinder;

/* Each leaves the stack of @caller in `frames`, and returns its hash.  The second is for when
 * GB_CAPTURE_LIBUNWIND or GB_CAPTURE_CHECK_STACKS is set and no allocator's lock is held. */
uint64_t gb_unwinder_run (GbUnwinder *self, const GbCaller *caller);
uint64_t gb_unwinder_run_with_libunwind (GbUnwinder *self, const GbCaller *caller);

#pragma GCC visibility pop
