/* gb-xperf-window.h: holds rows back until their stacks have arrived.
 *
 * The window keeps the last GB_XPERF_WINDOW rows and stacks, and hands rows on in file order.
 */
#pragma once

#include "import/xperf/gb-xperf-stack.h"
#include "import/xperf/gb-xperf-system.h"

#define GB_XPERF_WINDOW (1 << 18)

typedef struct GbXperfWindow GbXperfWindow;

typedef struct
{
  guint64 rows;             /* handed on */
  guint64 undeclared;       /* rows dropped for having neither a header line nor a stack */
  guint64 orphans;          /* stacks that belong to no row */
  guint32 first_undeclared; /* the name of such a row */
  guint32 first_guessed;    /* that of a row with a stack, but no header line */
} GbXperfCounts;

/* Borrows its arguments, and adds to @counts. */
GbXperfWindow *gb_xperf_window_new (GbWinSystem *system, GbXperfStacks *stacks,
                                    GbXperfCounts *counts);
void gb_xperf_window_free (GbXperfWindow *self);

/* From now on each stack is whole and directly follows its row, as in Goldbar's own dumps. */
void gb_xperf_window_set_adjacent (GbXperfWindow *self);

void gb_xperf_window_add_row (GbXperfWindow *self, const GbXperfRow *row);
void gb_xperf_window_add_block (GbXperfWindow *self, const GbXperfBlock *block);
void gb_xperf_window_flush (GbXperfWindow *self);
