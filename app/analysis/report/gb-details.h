/* gb-details.h: what there is to know about one block, or one function.
 *
 * Calls block.  Strings and frames in a result belong to the trace, which it keeps alive.
 */
#pragma once

#include "analysis/pivot/gb-result.h"

#define GB_HISTORY_REACH 10 /* blocks listed on either side of the one asked about */

/* A block that held an address. */
typedef struct
{
  GbOrigin origin;
  gint64 start;
  gint64 end; /* -1 if it has none */
  char *ended_by;
  char *function; /* its innermost frame, or NULL */
  gboolean is_subject;
} GbTenant;

typedef struct
{
  GbTrace *trace;
  const char *process; /* or NULL */
  GArray *stack;       /* GbFrames, outermost first */
  GArray *free_stack;  /* empty if there was no free, or it had no stack */
  GArray *other_stack; /* of a problem: the earlier block's */
  GArray *history;     /* GbTenants in time order; empty for events and without addresses */
  guint64 n_earlier;   /* left out of the history */
  guint64 n_later;
} GbBlockDetails;

/* The history covers the whole trace, within the block's process unless the table is system-wide.
 */
GbBlockDetails *gb_block_details_new (GbTrace *trace, const GbTable *table, const GbOrigin *origin,
                                      GCancellable *cancellable, GError **error);
void gb_block_details_free (GbBlockDetails *self);

/* Where @weight is At Peak, narrows @view to the blocks of its peak.  Any part of it then has its
 * share of that peak, and not the one that the part would reach alone. */
gboolean gb_details_hold_peak (GbTrace *trace, GbView *view, const GbField *weight,
                               GCancellable *cancellable, GError **error);

#define GB_SOURCE_REACH 1500 /* lines read on either side of the heaviest */

typedef struct
{
  const char *file; /* NULL for the rows with no line information */
  guint line;
  gint64 weight;
} GbSourceLine;

typedef struct
{
  GbTrace *trace;
  GArray *lines; /* GbSourceLines, by file and line */
  gboolean is_estimate;
  gint64 total;
  gint64 own;                   /* of the total, what the frame allocated itself */
  const GbSourceLine *heaviest; /* of those with a file, or NULL */
  char *text;                   /* of its file, as UTF-8; NULL if that is not on this machine */
  guint first_line;             /* of the text */
} GbSourceDetails;

/* Shares the field @weight of the rows of @view that meet @query (which may be NULL) among the
 * lines of @frame, which is a label, a bare function or a "file:line".  A row counts once, at the
 * innermost call of a recursion.  A relative path is looked for under @folder, which may be NULL,
 * and then under the working folder. */
GbSourceDetails *gb_source_details_new (GbTrace *trace, const GbView *view, const char *query,
                                        const char *frame, const GbField *weight,
                                        const char *folder, GCancellable *cancellable,
                                        GError **error);
void gb_source_details_free (GbSourceDetails *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbBlockDetails, gb_block_details_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbSourceDetails, gb_source_details_free)
