/* gb-summary-table.c: keeps a grid's rows up with a view.
 *
 * A query waits for the next turn of the main loop and for the table to be on screen, so that
 * several changes cost one answer.
 */
#include "ui/pane/gb-summary-table.h"

#include "ui/pane/gb-column-menu.h"
#include "ui/pane/gb-row-actions.h"
#include "ui/widgets/gb-actions.h"
#include "ui/widgets/gb-widgets.h"

#define PICK_DELAY 120                /* ms: a held arrow key should start no queries */
#define BUSY_DELAY 200                /* ms: quicker work should not flicker */
#define MAX_SAVED_EXPANSION (1 << 20) /* bytes */

struct _GbSummaryTable
{
  GtkWidget parent_instance;

  GbGrid *grid;
  GbPivotRows *rows;
  GtkWidget *notice;
  GtkWidget *notice_title;
  GtkWidget *notice_text;
  GtkSpinner *spinner;
  GMenuModel *row_menu;

  GbViewModel *model;
  GbColumnMenu *column_menu;
  GbRowActions *row_actions;
  GbQuestion *asked;
  GVariant *saved_expansion; /* restored, and not yet handed to the rows */
  GtkWidget *menu_owner;     /* weak */
  guint ask_source;
  guint picked_source;
  guint busy_source;
};

G_DEFINE_FINAL_TYPE (GbSummaryTable, gb_summary_table, GTK_TYPE_WIDGET)

GbGrid *
gb_summary_table_get_grid (GbSummaryTable *self)
{
  return self->grid;
}

GbPivotRows *
gb_summary_table_get_rows (GbSummaryTable *self)
{
  return self->rows;
}

static void
ask_rows (GbSummaryTable *self)
{
  g_autoptr (GbQuestion) question = gb_view_model_dup_question (self->model, NULL);
  g_autoptr (GVariant) expansion = g_steal_pointer (&self->saved_expansion);
  const GbQuestion *old = self->asked;
  GbView *view = question->view;

  /* Leave out what only the graph uses, so that changing it costs the table nothing. */
  g_clear_pointer (&view->name, g_free);
  g_strfreev (view->hidden_series);
  view->hidden_series = g_new0 (char *, 1);
  view->chart = GB_CHART_LINES;
  view->budget = 0;
  if (old != NULL && gb_view_equal (view, old->view) && old->trace == question->trace
      && old->baseline.trace == question->baseline.trace
      && gb_range_equal (old->baseline.range, question->baseline.range))
    return;
  g_clear_pointer (&self->asked, gb_question_unref);
  self->asked = g_steal_pointer (&question);
  gb_pivot_rows_ask (self->rows, self->asked, expansion);
}

static void
on_ask_due (gpointer data)
{
  GbSummaryTable *self = data;

  self->ask_source = 0;
  if (gtk_widget_get_mapped (data))
    ask_rows (self);
}

static void
queue_ask (GbSummaryTable *self)
{
  if (self->ask_source == 0)
    self->ask_source = g_timeout_add_once (0, on_ask_due, self);
}

void
gb_summary_table_reveal (GbSummaryTable *self)
{
  gb_view_model_show_table (self->model);
  ask_rows (self);
}

static void
on_settled (gpointer data)
{
  GB_SUMMARY_TABLE (data)->picked_source = 0;
  g_signal_emit_by_name (data, "settled");
}

static void
on_picked (GbSummaryTable *self)
{
  const GbVisibleRows *sight = gb_row_source_get_visible (self->rows);

  /* An open menu keeps the target that it was opened on. */
  if (self->menu_owner == NULL || !gb_widget_has_open_menu (self->menu_owner))
    gb_row_actions_target_row (self->row_actions, sight != NULL && sight->cursor_row != NULL
                                                      ? sight->cursor_row->rows
                                                      : NULL);
  g_clear_handle_id (&self->picked_source, g_source_remove);
  self->picked_source = g_timeout_add_once (PICK_DELAY, on_settled, self);
}

static void
show_notice (GbSummaryTable *self, const char *title, const char *text)
{
  gtk_widget_set_visible (self->notice, title != NULL);
  gb_widget_set_text (self->notice_title, title != NULL ? title : "");
  gb_widget_set_text (self->notice_text, text != NULL ? text : "");
}

static void
update_notice (GbSummaryTable *self)
{
  const GbVisibleRows *sight = gb_row_source_get_visible (self->rows);
  const GbView *view = sight != NULL ? sight->question->view : NULL;

  gb_session_check_error (gb_view_model_get_session (self->model),
                          gb_pivot_rows_get_error (self->rows));
  if (gb_pivot_rows_get_error (self->rows) != NULL)
    show_notice (self, _ ("This table cannot be shown"),
                 gb_pivot_rows_get_error (self->rows)->message);
  else if (sight == NULL || sight->page->n_total > 0)
    show_notice (self, NULL, NULL);
  else if (!gb_trace_has_table (sight->question->trace, view->table))
    show_notice (self, _ ("This trace has no such data"),
                 view->table->hint != NULL ? _ (view->table->hint) : NULL);
  else if (view->filters[0] != NULL)
    show_notice (self, _ ("Nothing matches the filters"),
                 _ ("Remove a filter above, or undo with Ctrl+Z."));
  else if (view->flip != GB_FLIP_NONE)
    show_notice (self, _ ("No stack here has that frame"),
                 _ ("Zoom out, or go back to all stacks."));
  else if (sight->question->baseline.trace != NULL)
    show_notice (self, _ ("No differences"), _ ("Choose other columns or another range."));
  else
    show_notice (self, _ ("Nothing in this range"),
                 _ ("Zoom out with Ctrl+0, or undo with Ctrl+Z."));
}

static void
show_busy (gpointer data)
{
  GbSummaryTable *self = data;

  self->busy_source = 0;
  gtk_spinner_start (self->spinner);
  gtk_widget_add_css_class (GTK_WIDGET (self->grid), "stale");
  if (gb_row_source_get_visible (self->rows) == NULL)
    show_notice (self, _ ("Adding up…"), NULL);
}

static void
on_busy_changed (GbSummaryTable *self)
{
  gboolean busy = gb_pivot_rows_is_busy (self->rows);

  gb_session_hold (gb_view_model_get_session (self->model), self, busy);
  g_clear_handle_id (&self->busy_source, g_source_remove);
  if (busy && !gb_session_is_growing (gb_view_model_get_session (self->model)))
    self->busy_source = g_timeout_add_once (BUSY_DELAY, show_busy, self);
  else
    {
      gtk_spinner_stop (self->spinner);
      gtk_widget_remove_css_class (GTK_WIDGET (self->grid), "stale");
    }
}

static void
on_failed (GbSummaryTable *self, const char *message)
{
  gb_session_say (gb_view_model_get_session (self->model), "%s", message);
}

static void
on_row_activated (GbSummaryTable *self)
{
  g_object_set (self->model, "details", TRUE, NULL);
}

static void
popup_row_menu (GbSummaryTable *self, GtkWidget *owner, double x, double y)
{
  g_set_weak_pointer (&self->menu_owner, owner);
  gb_widget_popup (owner, self->row_menu, x, y);
}

static void
on_row_menu (GbSummaryTable *self, guint64 row, double x, double y)
{
  gb_row_actions_target_row (self->row_actions, gb_row_source_get_row (self->rows, row));
  popup_row_menu (self, GTK_WIDGET (self), x, y);
}

void
gb_summary_table_pick_box (GbSummaryTable *self, GStrv path)
{
  ask_rows (self);
  gb_row_source_step (self->rows, &(GbRowStep){ .kind = GB_ROWS_REVEAL, .path = path });
}

void
gb_summary_table_popup_box (GbSummaryTable *self, GStrv path, const GbFlameBox *box, double x,
                            double y, GtkWidget *graph)
{
  gb_summary_table_pick_box (self, path);
  gb_row_actions_target_box (self->row_actions, box);
  popup_row_menu (self, graph, x, y);
}

static void
expand_all (GbSummaryTable *self)
{
  gb_summary_table_reveal (self);
  gb_row_source_step (self->rows, &(GbRowStep){ .kind = GB_ROWS_OPEN_ALL });
}

static void
collapse_all (GbSummaryTable *self)
{
  gb_row_source_step (self->rows, &(GbRowStep){ .kind = GB_ROWS_CLOSE_ALL });
}

static void
focus_part (GbSummaryTable *self, GVariant *unused, GAction *action)
{
  gb_summary_table_reveal (self);
  gb_grid_focus_part (self->grid, g_str_equal (g_action_get_name (action), "focus-headers"));
}

static void
open_columns (GbSummaryTable *self)
{
  gb_summary_table_reveal (self);
  gb_column_menu_popup (self->column_menu, GB_NO_SLOT, 0, 0);
}

void
gb_summary_table_bind (GbSummaryTable *self, GbViewModel *model, GActionMap *actions)
{
  static const GbAction own[] = {
    GB_ACTION ("expand-all", expand_all),  GB_ACTION ("collapse-all", collapse_all),
    GB_ACTION ("focus-table", focus_part), GB_ACTION ("focus-headers", focus_part),
    GB_ACTION ("columns", open_columns),   { NULL }
  };

  self->model = g_object_ref (model);
  self->column_menu = gb_column_menu_new (model, GTK_WIDGET (self), self->grid, actions);
  self->row_actions = gb_row_actions_new (model, self->rows, actions);
  gb_actions_add (actions, own, self);
  gb_observe (model, "notify::view", queue_ask, self);
}

static void
save_expansion (GbSummaryTable *self, GKeyFile *file, const char *group)
{
  const GbVisibleRows *sight = gb_row_source_get_visible (self->rows);
  GVariant *expansion = self->saved_expansion;
  g_autofree char *text = NULL;

  if (expansion == NULL && sight != NULL && sight->question == self->asked)
    expansion = sight->expansion;
  if (expansion == NULL || g_variant_get_size (expansion) > MAX_SAVED_EXPANSION)
    return;
  text = g_variant_print (expansion, TRUE);
  g_key_file_set_string (file, group, "open-rows", text);
}

void
gb_summary_table_save (GbSummaryTable *self, GKeyFile *file, const char *group)
{
  g_autoptr (GPtrArray) widths = g_ptr_array_new_with_free_func (g_free);
  GHashTableIter iter;
  gpointer id, width;

  save_expansion (self, file, group);
  g_hash_table_iter_init (&iter, gb_grid_get_columns (self->grid)->widths);
  while (g_hash_table_iter_next (&iter, &id, &width))
    g_ptr_array_add (widths, g_strdup_printf ("%s=%d", (char *) id, GPOINTER_TO_INT (width)));
  if (widths->len > 0)
    g_key_file_set_string_list (file, group, "widths", (const char *const *) widths->pdata,
                                widths->len);
}

void
gb_summary_table_restore (GbSummaryTable *self, GKeyFile *file, const char *group)
{
  g_autofree char *open_rows = g_key_file_get_string (file, group, "open-rows", NULL);
  g_auto (GStrv) widths = g_key_file_get_string_list (file, group, "widths", NULL, NULL);

  for (guint i = 0; widths != NULL && widths[i] != NULL; i++)
    {
      const char *equals = strchr (widths[i], '=');
      guint64 width;

      if (equals != NULL
          && g_ascii_string_to_unsigned (equals + 1, 10, GB_MIN_COLUMN_WIDTH, G_MAXINT16, &width,
                                         NULL))
        g_hash_table_insert (gb_grid_get_columns (self->grid)->widths,
                             g_strndup (widths[i], equals - widths[i]), GINT_TO_POINTER (width));
    }
  if (open_rows != NULL && self->saved_expansion == NULL)
    self->saved_expansion = g_variant_parse (NULL, open_rows, NULL, NULL, NULL);
}

static gboolean
gb_summary_table_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (GTK_WIDGET (GB_SUMMARY_TABLE (widget)->grid));
}

static void
gb_summary_table_dispose (GObject *object)
{
  GbSummaryTable *self = GB_SUMMARY_TABLE (object);

  if (self->rows != NULL)
    g_object_run_dispose (G_OBJECT (self->rows));
  if (self->model != NULL)
    gb_session_hold (gb_view_model_get_session (self->model), self, FALSE);
  g_clear_object (&self->model);
  gb_widget_drop_menu (GTK_WIDGET (self));
  for (GtkWidget *child; (child = gtk_widget_get_first_child (GTK_WIDGET (self))) != NULL;)
    gtk_widget_unparent (child);
  g_clear_weak_pointer (&self->menu_owner);
  g_clear_handle_id (&self->ask_source, g_source_remove);
  g_clear_handle_id (&self->picked_source, g_source_remove);
  g_clear_handle_id (&self->busy_source, g_source_remove);
  g_clear_pointer (&self->column_menu, gb_column_menu_free);
  g_clear_pointer (&self->row_actions, gb_row_actions_free);
  g_clear_pointer (&self->asked, gb_question_unref);
  g_clear_pointer (&self->saved_expansion, g_variant_unref);
  G_OBJECT_CLASS (gb_summary_table_parent_class)->dispose (object);
}

static void
gb_summary_table_class_init (GbSummaryTableClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = gb_summary_table_dispose;
  widget_class->grab_focus = gb_summary_table_grab_focus;
  gtk_widget_class_set_layout_manager_type (widget_class, GTK_TYPE_BIN_LAYOUT);
  g_type_ensure (GB_TYPE_GRID);
  g_type_ensure (GB_TYPE_PIVOT_ROWS);
  gb_template_use (widget_class, "pane/gb-summary-table.ui");
  gb_template_bind (widget_class, GbSummaryTable, grid);
  gb_template_bind (widget_class, GbSummaryTable, rows);
  gb_template_bind (widget_class, GbSummaryTable, notice);
  gb_template_bind (widget_class, GbSummaryTable, notice_title);
  gb_template_bind (widget_class, GbSummaryTable, notice_text);
  gb_template_bind (widget_class, GbSummaryTable, spinner);
  gb_template_bind (widget_class, GbSummaryTable, row_menu);
  gtk_widget_class_bind_template_callback (widget_class, queue_ask);
  gtk_widget_class_bind_template_callback (widget_class, update_notice);
  gtk_widget_class_bind_template_callback (widget_class, on_picked);
  gtk_widget_class_bind_template_callback (widget_class, on_busy_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_failed);
  gtk_widget_class_bind_template_callback (widget_class, on_row_menu);
  gtk_widget_class_bind_template_callback (widget_class, on_row_activated);
  g_signal_new ("settled", GB_TYPE_SUMMARY_TABLE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 0);
}

static void
gb_summary_table_init (GbSummaryTable *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
