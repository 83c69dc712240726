/* gb-summits-private.h: the peaks of a tree of groups, from their steps. */
#pragma once

#include "analysis/scan/gb-steps-internal.h"

typedef struct GbSummits GbSummits;

/* Borrows @parents, which is as for gb_peak_find_for_groups(). */
GbSummits *gb_summits_new (guint n_groups, const guint32 *parents);
void gb_summits_free (GbSummits *self);

/* These three suit a GbSweep. */
gint64 *gb_summits_get_levels (GbSummits *self);
void gb_summits_take_steps (const GbLevelStep *steps, gsize n, GbTick first, gpointer self);
void gb_summits_take_passage (const GbPassage *passage, gpointer data);

void gb_summits_finish (GbSummits *self, gint64 *peaks);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbSummits, gb_summits_free)
