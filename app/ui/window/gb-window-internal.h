/* gb-window-internal.h: what the window's own files share. */
#pragma once

#include "document/gb-worker.h"
#include "ui/dialogs/gb-dialogs.h"
#include "ui/tab/gb-explorer.h"
#include "ui/widgets/gb-meter.h"
#include "ui/widgets/gb-widgets.h"
#include "ui/window/gb-rules.h"

typedef struct
{
  GtkWidget *box;
  GtkWidget *label;
} GbBanner;

struct _GbWindow
{
  GtkApplicationWindow parent_instance;

  GbDocument *document;
  GbTrace *trace;
  GbViewOptions rules;
  GbRange range;    /* of the analysis last in sight */
  GPtrArray *notes; /* warnings about the document, and about what was loaded for it */
  GPtrArray *symbol_statuses;
  gboolean was_checked; /* for a damaged cache */

  GbWorker *opener;     /* opens documents and saves their state, in order */
  GbWorker *symbolizer; /* these two serve one document */
  GbWorker *helper;
  guint save_source;
  guint message_source;
  gboolean is_changing_tabs;

  GPtrArray *page_types; /* GbPageType */
  GPtrArray *commands;   /* GbWindowCommand */
  GMenu *places[GB_N_MENU_PLACES];
  GMenu *recent_menu;
  GMenu *pages_menu;

  GtkWidget *title;
  GtkWidget *subtitle;
  GtkWidget *notes_button;
  GbBanner error;
  GbBanner warning;
  GtkStack *stack;
  GtkWidget *welcome_actions;
  GtkWidget *recent_list;
  GtkWidget *loading_title;
  GbMeter *loading_meter;
  GtkPaned *paned;
  GbExplorer *explorer;
  GtkNotebook *tabs;
  GtkWidget *message;
  GbMeter *symbols_meter;
  GbMeter *helper_meter;
  GtkWidget *rules_label;
  GtkWidget *range_label;
  GtkWidget *unzoom_button;
};

/* gb-window.c */

GbWindow *gb_window_new (GtkApplication *application);

/* Brings the title, the page in sight, the status line and the actions up to date. */
void gb_window_update (GbWindow *self);

/* Shows why @path could not be opened, naming it unless @error does. */
void gb_window_show_file_error (GbWindow *self, const char *path, const GError *error);
void gb_window_add_note (GbWindow *self, const char *text);

/* Call before removing @widget: GTK would keep it alive as the focus. */
void gb_window_release_focus (GbWindow *self, GtkWidget *widget);

/* gb-window-open.c */

typedef struct GbOpening GbOpening;

/* Begins to read a trace on a worker of its own.  Needs no window, and no display. */
GbOpening *gb_opening_new (const char *path);

/* Cancels one that no window has taken. */
void gb_opening_abandon (GbOpening *self);

/* Has a new window take @opening, and show it on a view.  @table and @options, whose contents are
 * taken over, may be NULL. */
void gb_window_take_opening (GbWindow *self, GbOpening *opening, const GbTable *table,
                             GbViewOptions *options);
void gb_window_reload (GbWindow *self);
void gb_window_cancel_opening (GbWindow *self);
void gb_window_close_document (GbWindow *self);
void gb_window_repair (GbWindow *self);
void gb_window_queue_save (GbWindow *self);

/* gb-window-jobs.c */

void gb_window_search_symbols (GbWindow *self, gboolean was_asked);
void gb_window_cancel_symbols (GbWindow *self);
void gb_window_load_profile (GbWindow *self, const char *path);
void gb_window_load_stack_tags (GbWindow *self, const char *path);
void gb_window_load_suppressions (GbWindow *self, const char *path);
void gb_window_clear_rules (GbWindow *self);
void gb_window_save_copy (GbWindow *self, const char *path);
void gb_window_cancel_saving (GbWindow *self);

/* gb-window-tabs.c */

GtkWidget *gb_window_build_tabs (GbWindow *self);

/* The tab in sight, or NULL if that is a page. */
GbAnalysisTab *gb_window_get_analysis (GbWindow *self);

/* Adds a tab and switches to it.  With a NULL @title it is named after its first card. */
GbAnalysisTab *gb_window_add_analysis (GbWindow *self, const char *title, const char *state);

/* The tab in sight, else the last one that is no page, else a new one. */
GbAnalysisTab *gb_window_ensure_analysis (GbWindow *self);
void gb_window_close_tab (GbWindow *self);
void gb_window_rename_tab (GbWindow *self);
void gb_window_clear_tabs (GbWindow *self);
void gb_window_save_tabs (GbWindow *self, GKeyFile *state);

/* Shows the saved tabs, and in one more the GbViews that a command line @asked for, if any. */
void gb_window_restore_tabs (GbWindow *self, GKeyFile *state, GPtrArray *asked);

/* Views stacked in one tab, or if they are many, in several. */
void gb_window_open_views (GbWindow *self, GPtrArray *views);

/* A range that is missing or makes no sense loads as the whole trace. */
void gb_window_save_range (GKeyFile *state, const char *group, GbRange range);
GbRange gb_window_load_range (GKeyFile *state, const char *group);

/* gb-window-commands.c */

/* Installs the actions and keys, and returns the menu bar. */
GtkWidget *gb_window_build_menus (GbWindow *self);
void gb_window_update_commands (GbWindow *self);

/* gb-welcome.c */

GtkWidget *gb_window_build_welcome (GbWindow *self);
void gb_window_update_recent (GbWindow *self);

/* gb-help.c */

void gb_window_show_shortcuts (GbWindow *self);
void gb_window_show_properties (GbWindow *self);
