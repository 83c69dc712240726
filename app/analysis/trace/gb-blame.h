/* gb-blame.h: which frames of a trace are the user's own, and stacks made short by that. */
#pragma once

#include "analysis/trace/gb-owners.h"

/* Of the frame "module!function".  One that @trace lacks is judged by that text alone. */
GbOwner gb_trace_get_owner (GbTrace *trace, const char *label);

/* Whether a frame belongs in a folded run.  Installed and platform code does only @under_mine,
 * which is to say below a frame of the user's: elsewhere it is all that there is to read. */
static inline gboolean
gb_owner_folds (GbOwner owner, gboolean under_mine)
{
  return owner < (under_mine ? GB_OWNER_MINE : GB_OWNER_PLATFORM);
}

/* The line for a run of @n_frames folded frames that starts with @label. */
char *gb_format_folded_run (const char *label, guint n_frames);

/* @labels with short names, and each run of library frames as one. */
GStrv gb_trace_fold_stack (GbTrace *trace, const char *const *labels, guint n_labels);

/* For each stack of a trace that is still being written, a number for the frame that it would be
 * blamed on.  It suits a GbBlamer. */
guint32 *gb_blame_stacks (const GbCatalog *catalog);

/* FALSE if @pattern, as --mine takes it, would change nothing in @trace. */
gboolean gb_trace_has_match (GbTrace *trace, const char *pattern);
