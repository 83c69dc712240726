/* gb-find-bar.c: finds text in a summary table. */
#include "ui/pane/gb-find-bar.h"

#include "ui/widgets/gb-actions.h"
#include "ui/widgets/gb-widgets.h"

struct _GbFindBar
{
  GtkBox parent_instance;

  GtkEditable *entry;
  GtkWidget *status;
  GbSummaryTable *table;
};

G_DEFINE_FINAL_TYPE (GbFindBar, gb_find_bar, GTK_TYPE_BOX)

void
gb_find_bar_start (GbFindBar *self)
{
  gb_summary_table_reveal (self->table);
  gtk_widget_set_visible (GTK_WIDGET (self), TRUE);
  gtk_widget_grab_focus (GTK_WIDGET (self->entry));
  gtk_editable_select_region (self->entry, 0, -1);
}

static void
find (GbFindBar *self, int direction)
{
  const char *text = gtk_editable_get_text (self->entry);

  gb_grid_set_found (gb_summary_table_get_grid (self->table), text);
  if (text[0] == '\0')
    {
      gb_widget_set_text (self->status, NULL);
      if (direction != 0)
        gb_find_bar_start (self);
      return;
    }
  gb_summary_table_reveal (self->table);
  gtk_widget_set_visible (GTK_WIDGET (self), TRUE);
  gb_row_source_step (
      gb_summary_table_get_rows (self->table),
      &(GbRowStep){ .kind = GB_ROWS_FIND, .text = (char *) text, .distance = direction });
}

static void
find_next (GbFindBar *self)
{
  find (self, 1);
}

static void
find_previous (GbFindBar *self)
{
  find (self, -1);
}

static void
on_search_changed (GbFindBar *self)
{
  /* The signal is delayed, and may come after the bar was closed. */
  if (gtk_widget_get_visible (GTK_WIDGET (self)))
    find (self, 0);
}

static void
close_find (GbFindBar *self)
{
  gtk_widget_grab_focus (GTK_WIDGET (self->table));
  gtk_widget_set_visible (GTK_WIDGET (self), FALSE);
  gb_grid_set_found (gb_summary_table_get_grid (self->table), NULL);
}

static void
show_count (GbFindBar *self, GbRowSource *rows)
{
  const GbVisibleRows *sight = gb_row_source_get_visible (rows);
  g_autofree char *text = NULL;

  if (sight == NULL || !sight->has_searched)
    return;
  if (sight->n_matches == GB_ROWS_MAX_MATCHES)
    text = g_strdup_printf (_ ("%u matches or more"), sight->n_matches);
  else if (sight->n_matches > 0)
    text = g_strdup_printf (_ ("%u of %u"), sight->match, sight->n_matches);
  gb_widget_set_text (self->status, text ?: _ ("Not found"));
  gb_widget_set_class (self->status, "error", text == NULL);
}

void
gb_find_bar_bind (GbFindBar *self, GbSummaryTable *table, GActionMap *actions)
{
  static const GbAction own[] = { GB_ACTION ("find-next", find_next),
                                  GB_ACTION ("find-previous", find_previous),
                                  { NULL } };

  self->table = table;
  gb_actions_add (actions, own, self);
  gb_observe (gb_summary_table_get_rows (table), "changed", show_count, self);
}

static void
gb_find_bar_class_init (GbFindBarClass *klass)
{
  gb_template_use (klass, "pane/gb-find-bar.ui");
  gb_template_bind (klass, GbFindBar, entry);
  gb_template_bind (klass, GbFindBar, status);
  gtk_widget_class_bind_template_callback (klass, on_search_changed);
  gtk_widget_class_bind_template_callback (klass, find_next);
  gtk_widget_class_bind_template_callback (klass, close_find);
  gtk_widget_class_add_binding_action (GTK_WIDGET_CLASS (klass), GDK_KEY_Return, GDK_SHIFT_MASK,
                                       "pane.find-previous", NULL);
}

static void
gb_find_bar_init (GbFindBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
