/* gb-analysis-tab.h: a tab of cards stacked on one time axis.
 *
 * A card is a GbPane, or the overview of all layers of memory.  They share a range, a selection and
 * a baseline.  Signal: "changed" (), after anything that is saved or shown in the status line.
 */
#pragma once

#include "ui/pane/gb-pane.h"
#include "ui/tab/gb-comparison.h"

/* Names the overview wherever a table's id could stand. */
#define GB_OVERVIEW_ID "overview"

#define GB_TYPE_ANALYSIS_TAB (gb_analysis_tab_get_type ())
G_DECLARE_FINAL_TYPE (GbAnalysisTab, gb_analysis_tab, GB, ANALYSIS_TAB, GtkBox)

/* @state is from gb_analysis_tab_save(), or NULL.  Nothing is computed for it before
 * gb_analysis_tab_open(), so tabs that are never shown cost nothing. */
GbAnalysisTab *gb_analysis_tab_new (GbWindow *window, const char *state);
void gb_analysis_tab_open (GbAnalysisTab *self);
char *gb_analysis_tab_save (GbAnalysisTab *self);

/* Appends a pane.  The first card sets the range; later ones take it. */
GbPane *gb_analysis_tab_add_view (GbAnalysisTab *self, const GbView *view, GbLayout layout);

/* Goes to the card of a table or the overview, adding it with its default preset if need be. */
void gb_analysis_tab_show_graph (GbAnalysisTab *self, const char *id, GbLayout layout);
gboolean gb_analysis_tab_has_graph (GbAnalysisTab *self, const char *id);

/* The pane that last had the focus, else the first, else NULL. */
GbPane *gb_analysis_tab_get_pane (GbAnalysisTab *self);

/* Of the first card, or NULL. */
const char *gb_analysis_tab_suggest_title (GbAnalysisTab *self);

GbRange gb_analysis_tab_get_range (GbAnalysisTab *self);
void gb_analysis_tab_set_range (GbAnalysisTab *self, GbRange range);
gboolean gb_analysis_tab_get_selection (GbAnalysisTab *self, GbRange *selection);
GbComparison *gb_analysis_tab_get_comparison (GbAnalysisTab *self);

/* Takes up the window's new trace. */
void gb_analysis_tab_refresh (GbAnalysisTab *self);
