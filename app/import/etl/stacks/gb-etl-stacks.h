/* gb-etl-stacks.h: finds the stack of every event.
 *
 * Windows logs a stack after its event, in halves that may come any time later, and defines a
 * stack's key only after its last use.  Read backwards, all of that is known when the event is
 * reached.  So give this every record, last first; then take a walk for each event, first first.
 */
#pragma once

#include "import/etl/file/gb-etl-survey.h"
#include "import/etl/stacks/gb-etl-frames.h"

typedef struct GbEtlStacks GbEtlStacks;

/* Borrows its arguments. */
GbEtlStacks *gb_etl_stacks_new (const GbEtlSurvey *survey, GbEtlFrames *frames);
void gb_etl_stacks_free (GbEtlStacks *self);

void gb_etl_stacks_add (GbEtlStacks *self, const GbEtlRecord *record);
void gb_etl_stacks_finish (GbEtlStacks *self);

/* NULL, unless @self learnt too late that a kind of event has stacks.  The result knows that from
 * the start, and is to be given the records in its place. */
GbEtlStacks *gb_etl_stacks_new_wiser (GbEtlStacks *self);

/* Warns of the stacks that could not be used. */
void gb_etl_stacks_report (GbEtlStacks *self, GbWriter *writer);

/* The walk of the next event, or 0. */
guint32 gb_etl_stacks_take (GbEtlStacks *self);

/* FALSE if walks have been lost, which a full disk can cause. */
gboolean gb_etl_stacks_check (GbEtlStacks *self, GError **error);
