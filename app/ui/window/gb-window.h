/* gb-window.h: the application window, as its pages and dialogs use it.
 *
 * A window shows at most one document.  Opening another closes every tab, so a page sees only one.
 *
 * Signals:
 *   "trace-changed" ()    a document was opened or closed, or its trace was replaced
 *   "symbols-changed" ()  a search for symbols began or ended
 */
#pragma once

#include "document/options/gb-view-options.h"

#include <gtk/gtk.h>

#define GB_TYPE_WINDOW (gb_window_get_type ())
G_DECLARE_FINAL_TYPE (GbWindow, gb_window, GB, WINDOW, GtkApplicationWindow)

/* Called once for each new window: the place to add its pages, actions and menu items. */
void gb_window_add_features (GbWindow *window);

/* Both are borrowed, and NULL while no trace is open. */
GbDocument *gb_window_get_document (GbWindow *self);
GbTrace *gb_window_get_trace (GbWindow *self);

/* The range of the tab of graphs that was last in sight, or else the whole trace. */
GbRange gb_window_get_range (GbWindow *self);

/* FROM:TO for a text field, or "" for the whole of @trace. */
char *gb_window_format_range (GbTrace *trace, GbRange range);

/* The --symbols, --stack-tags and --suppressions in use.  They change with "trace-changed". */
const GbViewOptions *gb_window_get_rules (GbWindow *self);

/* Call after gb_document_set_symbols() and the like: every view takes up the new trace. */
void gb_window_refresh_trace (GbWindow *self);

/* Opens a trace in the background, in place of the present one, or loads a file of rules. */
void gb_window_open (GbWindow *self, const char *path);

/* Shows a copy of @view in a new tab. */
void gb_window_open_view (GbWindow *self, const GbView *view);

/* A kind of page.  The Graph Explorer and the View menu offer it, and a tab of it is restored with
 * the trace.  Titles are marked with N_(). */
typedef struct
{
  const char *id; /* "summary" */
  const char *title;
  const char *help;                          /* a tooltip, or NULL */
  gboolean (*is_available) (GbTrace *trace); /* must be cheap; NULL for always */
  GtkWidget *(*create) (GbWindow *window);
} GbPageType;

/* @type must live for ever. */
void gb_window_register_page (GbWindow *self, const GbPageType *type);

/* Switches to the tab of a registered page, making it if need be. */
void gb_window_show_page (GbWindow *self, const char *id);

typedef enum
{
  GB_MENU_FILE_CAPTURE, /* after Open: making traces */
  GB_MENU_TRACE_SYMBOLS,
  GB_N_MENU_PLACES
} GbMenuPlace;

/* A window action, "win.NAME", with its menu item and its line in the shortcuts window. */
typedef struct
{
  const char *name;
  const char *label;       /* marked with N_(), with a mnemonic */
  const char *accelerator; /* alternatives are split by spaces; may be NULL */
  gboolean needs_trace;
  void (*run) (GbWindow *window);
} GbWindowCommand;

/* @command must live for ever.  Those of GB_MENU_FILE_CAPTURE are on the welcome page too. */
void gb_window_add_command (GbWindow *self, GbMenuPlace place, const GbWindowCommand *command);

/* Plain text: a passing remark in the status line, and an error that stays until dismissed. */
void gb_window_show_message (GbWindow *self, const char *text);
void gb_window_show_error (GbWindow *self, const char *text);

/* Looks for PDB files in the background along the saved paths, with progress in the status line,
 * and refreshes the trace.  It also happens by itself when a trace is opened. */
void gb_window_load_symbols (GbWindow *self);
gboolean gb_window_is_loading_symbols (GbWindow *self);

/* The GbModuleStatuses of the last search that ran to its end, or NULL.  Borrowed. */
GPtrArray *gb_window_get_symbol_statuses (GbWindow *self);
