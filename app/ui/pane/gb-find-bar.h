/* gb-find-bar.h: finds text in a summary table, and counts its matches. */
#pragma once

#include "ui/pane/gb-summary-table.h"

#define GB_TYPE_FIND_BAR (gb_find_bar_get_type ())
G_DECLARE_FINAL_TYPE (GbFindBar, gb_find_bar, GB, FIND_BAR, GtkBox)

/* Borrows @table, and adds its actions to @actions. */
void gb_find_bar_bind (GbFindBar *self, GbSummaryTable *table, GActionMap *actions);
void gb_find_bar_start (GbFindBar *self);
