/* gb-xperf-stack.h: Stack rows, in both shapes.
 *
 * Consecutive rows of one stack make a block.  A block may be only the kernel or the user part of
 * an event's stack.
 */
#pragma once

#include "import/xperf/gb-xperf-layout.h"
#include "store/gb-writer.h"

typedef struct
{
  guint64 time; /* microseconds */
  guint32 tid;
  guint32 stack;
  gboolean all_kernel;
  gboolean all_user;
  gboolean continues; /* its frames are numbered on from an earlier block */
} GbXperfBlock;

typedef void (*GbXperfBlockFunc) (const GbXperfBlock *block, gpointer user_data);
typedef struct GbXperfStacks GbXperfStacks;

GbXperfStacks *gb_xperf_stacks_new (GbWriter *writer, GbXperfBlockFunc finished,
                                    gpointer user_data);
void gb_xperf_stacks_free (GbXperfStacks *self);

/* Reads the @fields, up to the NUL at @end, that follow a Stack row's time.  FALSE if the row
 * cannot be used. */
gboolean gb_xperf_stacks_read (GbXperfStacks *self, const GbXperfLayout *layout, guint64 time,
                               const char *fields, const char *end);

/* Finishes the block that is being read, if any. */
void gb_xperf_stacks_close (GbXperfStacks *self);

/* The stack with the frames of @inner called from those of @outer. */
guint32 gb_xperf_stacks_join (GbXperfStacks *self, guint32 outer, guint32 inner);

/* FALSE once a stack has been deeper than GB_STACK_DEPTH_LIMIT. */
gboolean gb_xperf_stacks_check (GbXperfStacks *self, GError **error);
