/* gb-analysis-tab.h: a tab of cards stacked on one time axis.
 *
 * A card is a GbPane, or the overview of all layers of memory.  They share one GbTabModel.
 * Signal: "changed" (), after a change to its cards or their views.
 */
#pragma once

#include "ui/pane/gb-pane.h"

/* These name the overview, and the main table's flame graph, wherever a table's id could stand. */
#define GB_OVERVIEW_ID "overview"
#define GB_FLAME_ID "flame"

#define GB_TYPE_ANALYSIS_TAB (gb_analysis_tab_get_type ())
G_DECLARE_FINAL_TYPE (GbAnalysisTab, gb_analysis_tab, GB, ANALYSIS_TAB, GtkBox)

/* @state is from gb_analysis_tab_save(), or NULL.  Nothing is made of it before
 * gb_analysis_tab_open(), so tabs that are never shown cost nothing. */
GbAnalysisTab *gb_analysis_tab_new (GbSession *session, const char *state);
void gb_analysis_tab_open (GbAnalysisTab *self);
char *gb_analysis_tab_save (GbAnalysisTab *self);
GbTabModel *gb_analysis_tab_get_model (GbAnalysisTab *self);

/* Appends a pane.  The first card sets the range; later ones take it. */
GbPane *gb_analysis_tab_add_view (GbAnalysisTab *self, const GbView *view);

/* Appends the card of a table, with its default preset and a GbViewModel's @layout. */
void gb_analysis_tab_add_graph (GbAnalysisTab *self, const char *id, const char *layout);

/* The ids of its cards, from the top down. */
GStrv gb_analysis_tab_list_graphs (GbAnalysisTab *self);

/* The pane that last had the focus, else the first, else NULL. */
GbPane *gb_analysis_tab_get_pane (GbAnalysisTab *self);

/* After what its first pane shows. */
char *gb_analysis_tab_suggest_title (GbAnalysisTab *self);
