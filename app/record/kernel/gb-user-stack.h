/* gb-user-stack.h: unwinds the user half of a kernel event's stack.
 *
 * The kernel follows frame pointers, which loses the caller of every function that keeps none, as
 * most of libc's do.  So the inner frames are unwound again from a copy of the top of the stack,
 * and the kernel's chain supplies only those beyond the copy.
 */
#pragma once

#include "base/containers/gb-range-map.h"
#include "record/kernel/gb-code-file.h"

#define GB_USER_STACK_LIMIT 256

/* The values of a span of code. */
enum
{
  GB_CODE_FILE, /* a GbCodeFile, or NULL for code that is in none */
  GB_CODE_BIAS,
};

typedef struct
{
  const guint64 *chain; /* the kernel's: the instruction pointer, then return addresses */
  guint n_chain;
  guint64 fp;
  guint64 sp;
  const guint8 *copy; /* of the stack from sp up */
  guint64 copy_size;
} GbUserState;

/* Fills @addresses, innermost first, and returns how many there are.  All lie in @code. */
guint gb_user_stack_unwind (const GbUserState *state, const GbRangeMap *code,
                            guint64 addresses[GB_USER_STACK_LIMIT]);
