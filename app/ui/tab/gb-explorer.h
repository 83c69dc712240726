/* gb-explorer.h: the Graph Explorer: a thumbnail for each graph that the trace has.
 *
 * A click activates win.show-graph with the table's id, and a drag carries that id as a
 * GtkStringObject.
 */
#pragma once

#include "ui/tab/gb-analysis-tab.h"

#define GB_TYPE_EXPLORER (gb_explorer_get_type ())
G_DECLARE_FINAL_TYPE (GbExplorer, gb_explorer, GB, EXPLORER, GtkBox)

GtkWidget *gb_explorer_new (void);

/* Lists the graphs of @trace and the GbPageTypes of @pages.  A NULL @trace empties it. */
void gb_explorer_show (GbExplorer *self, GbTrace *trace, GPtrArray *pages);

/* Marks the graphs that @analysis, which may be NULL, has. */
void gb_explorer_mark_open (GbExplorer *self, GbAnalysisTab *analysis);
