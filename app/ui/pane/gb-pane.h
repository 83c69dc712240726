/* gb-pane.h: one table's card: its title bar, filters, graph, summary table and details.
 *
 * A pane owns a view and the history of its changes, and runs every query on its own workers.
 * Setters copy or reference their arguments.  It installs its own actions ("pane.*") and keys,
 * which work while the focus is inside it.
 *
 * Signals:
 *   "view-changed" ()            the view, layout or baseline is different, whoever changed it
 *   "close" ()                   the user asked to remove the pane
 *   "open-in-new-tab" (GbView *) a borrowed view to show in a tab of its own
 *   "message" (const char *)     a sentence of plain text for the window's status line
 *   "failure" (const char *)     one that must stay in sight until it is dismissed
 */
#pragma once

#include "document/options/gb-view-options.h"
#include "ui/graph/gb-graph.h"

#include <gtk/gtk.h>

#define GB_TYPE_PANE (gb_pane_get_type ())
G_DECLARE_FINAL_TYPE (GbPane, gb_pane, GB, PANE, GtkWidget)

typedef enum
{
  GB_LAYOUT_BOTH,
  GB_LAYOUT_GRAPH,
  GB_LAYOUT_TABLE,
} GbLayout;

/* @path is the trace's file, for Copy as Command and to keep exports from replacing it. */
GtkWidget *gb_pane_new (GbTrace *trace, const char *path, const GbView *view);

/* The same store with new symbols, tags or suppressions.  Open rows are kept. */
void gb_pane_set_trace (GbPane *self, GbTrace *trace);

/* Shows the view minus @baseline, the file @path; both NULL to stop comparing. */
void gb_pane_set_baseline (GbPane *self, const GbBaseline *baseline, const char *path);
const GbBaseline *gb_pane_get_baseline (GbPane *self);

/* Valid until the next change.  Setting a view or a range is a step that can be undone. */
const GbView *gb_pane_get_view (GbPane *self);
void gb_pane_set_view (GbPane *self, const GbView *view);
GbRange gb_pane_get_range (GbPane *self);
void gb_pane_set_range (GbPane *self, GbRange range);

/* Selects @span on the graph, or with NULL nothing.  Emits nothing. */
void gb_pane_set_selection (GbPane *self, const GbRange *span);

GbLayout gb_pane_get_layout (GbPane *self);
void gb_pane_set_layout (GbPane *self, GbLayout layout);

/* The view (as gb_view_save() writes it), layout, open rows and column widths, as one group.
 * Restore onto a pane made from gb_view_load() of that group; missing or bad keys are skipped. */
void gb_pane_save_state (GbPane *self, GKeyFile *file, const char *group);
void gb_pane_restore_state (GbPane *self, GKeyFile *file, const char *group);

/* A key of the pane, for menus and the shortcuts window.  Texts must go through _(). */
typedef struct
{
  const char *section; /* equal sections are adjacent */
  const char *title;
  const char *accelerator; /* for gtk_accelerator_parse(); alternatives are split by spaces */
  const char *action;      /* "pane.undo", taking no parameter; NULL for a key of the table */
} GbPaneShortcut;

/* Ends with a NULL title. */
const GbPaneShortcut *gb_pane_list_shortcuts (void);

/* So that neighbours can follow a zoom or a pan while it lasts. */
GbGraph *gb_pane_get_graph (GbPane *self);

/* The window's rules, for Copy as Command and to keep exports from replacing their files. */
void gb_pane_set_rules (GbPane *self, const GbViewOptions *rules);
