/* gb-pane-private.h: what the files of the pane share. */
#pragma once

#include "document/options/gb-view-options.h"
#include "ui/pane/gb-pane.h"
#include "ui/table/gb-grid.h"
#include "ui/widgets/gb-widgets.h"

/* Takes the text of the prompt bar.  On a mistake it may set @position, in characters. */
typedef gboolean (*GbPromptFunc) (GbPane *self, const char *text, guint *position, GError **error);

struct _GbPane
{
  GtkWidget parent_instance;

  GbTrace *trace;
  char *path;
  GbViewOptions options;
  GbBaseline baseline; /* its trace is NULL if there is none */
  char *baseline_path;
  GbView *view;
  GPtrArray *past; /* GbViews, the latest last */
  GPtrArray *future;
  GbLayout layout;
  const GbTable *home; /* whose presets are offered; a preset may show another table */
  GPtrArray *presets;
  GHashTable *filter_names; /* by query: what the chip of a generated filter says */
  char *leak_filter;        /* the latest that the Leaks form made */

  GbRowLoader *feed;
  GbQuestion *asked;
  GVariant *saved_expansion; /* restored, and not yet handed to the rows */
  GbWorker *peak_finder;
  GbWorker *exporter;
  guint export_format; /* while its file is being chosen */
  GSimpleActionGroup *actions;
  guint refresh_id;
  guint picked_id;
  guint busy_id;

  /* What the open menu is about. */
  char *target_column;
  char *target_label;
  char *target_function;
  char *target_module;
  gint64 target_time;

  GtkWidget *title;
  GtkWidget *preset_button;
  GtkWidget *preset_label;
  GtkWidget *chart_button;
  GtkWidget *leak_button;
  GtkWidget *leak_entries[4];
  GtkWidget *leak_error;
  GtkWidget *spinner;
  GtkWidget *chip_bar;
  GtkWidget *chips;
  GtkWidget *flip_bar;
  GtkWidget *flip_label;
  GtkWidget *flip_swap;

  GtkWidget *prompt_bar;
  GtkWidget *prompt_label;
  GtkWidget *prompt_entry;
  GtkWidget *prompt_hint;
  GbPromptFunc prompt_func;
  char *edited_filter; /* what the prompt's filter replaces, or NULL */
  GtkWidget *find_bar;
  GtkWidget *find_entry;
  GtkWidget *find_status;

  GtkWidget *split;
  GbGraph *graph;
  GtkWidget *lower; /* the table and the details */
  GbGrid *grid;
  GtkWidget *notice;
  GtkWidget *notice_title;
  GtkWidget *notice_text;
  GtkWidget *details;
};

/* gb-pane.c */

/* A step to the view @taken.  One that is not valid is reported and changes nothing. */
void gb_pane_change (GbPane *self, GbView *taken);

/* Undoes a step, or with @forward redoes one. */
void gb_pane_travel (GbPane *self, gboolean forward);

/* Makes sure that the table can be seen, and that requests to the rows are about the view. */
void gb_pane_show_table (GbPane *self);
void gb_pane_say (GbPane *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Only of blocks, and not in a comparison. */
gboolean gb_pane_can_ask_leaks (GbPane *self);

/* With its unit. */
char *gb_pane_format_time (GbTrace *trace, gint64 time);

/* gb-pane-body.c */
GtkWidget *gb_pane_build_body (GbPane *self);
void gb_pane_update_body (GbPane *self);
void gb_pane_update_details (GbPane *self);

/* Sets what View Callers and Copy Name act on; any text may be NULL. */
void gb_pane_set_target (GbPane *self, const char *label, const char *function, const char *module);
void gb_pane_target_row (GbPane *self, const GbRow *row);

/* gb-pane-bars.c */
GtkWidget *gb_pane_build_title_bar (GbPane *self);
GtkWidget *gb_pane_build_chip_bar (GbPane *self);
GtkWidget *gb_pane_build_flip_bar (GbPane *self);
void gb_pane_update_bars (GbPane *self);

/* gb-pane-prompts.c */
GtkWidget *gb_pane_build_prompt_bar (GbPane *self);
GtkWidget *gb_pane_build_find_bar (GbPane *self);
void gb_pane_prompt (GbPane *self, const char *label, const char *text, const char *hint,
                     GbPromptFunc func);

/* @query is the filter to edit, or NULL for a new one. */
void gb_pane_prompt_filter (GbPane *self, const char *query);
void gb_pane_drop_filter (GbView *view, const char *query);
void gb_pane_prompt_budget (GbPane *self);
void gb_pane_start_find (GbPane *self);
void gb_pane_find (GbPane *self, int direction);
void gb_pane_update_find_status (GbPane *self);

/* gb-pane-presets.c */
void gb_pane_load_presets (GbPane *self);
void gb_pane_apply_preset (GbPane *self, const char *name);
char *gb_pane_describe_preset (GbPane *self);
GMenuModel *gb_pane_dup_preset_menu (GbPane *self);
void gb_pane_prompt_preset_name (GbPane *self);
gboolean gb_pane_can_delete_preset (GbPane *self);
void gb_pane_delete_preset (GbPane *self);

/* gb-pane-leaks.c */
GtkWidget *gb_pane_build_leak_form (GbPane *self);
void gb_pane_show_survivors (GbPane *self, gint64 from, gint64 to, gint64 alive_at);
void gb_pane_show_live (GbPane *self, gint64 time);

/* gb-pane-actions.c */
void gb_pane_init_actions (GbPane *self);
void gb_pane_update_actions (GbPane *self);
void gb_pane_set_state (GbPane *self, const char *action, const char *state);

/* gb-pane-columns.c */
void gb_pane_init_column_actions (GbPane *self);
void gb_pane_popup_header_menu (GbPane *self, guint slot, double x, double y);

/* gb-pane-menus.c */
GMenu *gb_menu_add_section (GMenu *menu);

/* An item of @section that shows @name, which is any text, and passes it to @action. */
void gb_menu_add_name (GMenu *menu, GMenu *section, const char *name, const char *action);
GMenuModel *gb_pane_dup_chart_menu (void);
GMenuModel *gb_pane_dup_main_menu (void);

/* Takes @popover, and shows it at a point of @widget. */
void gb_pane_popup (GbPane *self, GtkWidget *popover, GtkWidget *widget, double x, double y);
void gb_pane_popup_row_menu (GbPane *self, guint64 row, double x, double y);
void gb_pane_popup_graph_menu (GbPane *self, double x, double y);
void gb_pane_popup_box_menu (GbPane *self, GStrv path, const char *label, const char *module,
                             gboolean is_frame, double x, double y);

/* gb-pane-export.c */
void gb_pane_export (GbPane *self, const char *id);

/* gb-pane-widgets.c */

/* @icon is a themed icon, or one of the pane's own: filter, graph, table, both and details. */
GtkWidget *gb_pane_icon_new (const char *icon);

/* A flat button of @type, named and explained by @name.  @action may be NULL. */
GtkWidget *gb_icon_button_new (GType type, const char *icon, const char *name, const char *action);
