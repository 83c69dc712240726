/* gb-pane-leaks.c: the form that asks what survives from a span, or is live at an instant.
 *
 * Either answer is a filter.  It is read from Size, since a block that is alive at the instant
 * asked about may be freed later and so have no impacting size.
 */
#include "analysis/series/gb-series.h"
#include "analysis/view/gb-expr.h"
#include "base/gb-units.h"
#include "ui/pane/gb-pane-private.h"
#include "workflow/gb-question.h"

#define MAX_MARKS_OFFERED 100

enum
{
  FROM,
  TO,
  ALIVE_AT,
  LIVE_AT,
};

/* Takes @query and @name.  The range is widened unless it takes in all of @needed. */
static void
apply (GbPane *self, char *query, char *name, GbRange needed)
{
  GbView *view = gb_view_copy (self->view);

  gb_pane_drop_filter (view, self->leak_filter);
  gb_view_add_filter (view, query);
  g_free (self->leak_filter);
  self->leak_filter = g_strdup (query);
  g_hash_table_insert (self->filter_names, query, name);

  if (view->range.from > needed.from || view->range.to < needed.to)
    view->range = GB_RANGE_WHOLE;
  if (!g_strv_contains ((const char *const *) view->group, "size"))
    gb_view_place_column (view, "size", FALSE, 0);
  g_free (view->sort);
  view->sort = g_strdup ("-size");
  gb_pane_change (self, view);
  gb_pane_show_table (self);
}

/* The name of the mark at @time, or the time itself. */
static char *
describe_time (GbPane *self, gint64 time)
{
  const GbCatalog *catalog = gb_trace_get_catalog (self->trace);

  for (guint i = 1; i < catalog->marks->len; i++)
    if (gb_catalog_mark (catalog, i)->time == (guint64) time && gb_catalog_mark (catalog, i)->name)
      return g_strdup_printf ("“%s”",
                              gb_catalog_string (catalog, gb_catalog_mark (catalog, i)->name));
  return gb_pane_format_time (self->trace, time);
}

void
gb_pane_show_survivors (GbPane *self, gint64 from, gint64 to, gint64 alive_at)
{
  g_autofree char *first = describe_time (self, from);
  g_autofree char *last = describe_time (self, to);
  g_autofree char *alive = describe_time (self, alive_at);

  apply (self, gb_expr_survivors (self->trace, from, to, alive_at),
         g_strdup_printf (_ ("Allocated from %s to %s, alive at %s"), first, last, alive),
         (GbRange){ from, to });
}

void
gb_pane_show_live (GbPane *self, gint64 time)
{
  g_autofree char *when = describe_time (self, time);
  gint64 within = MIN (time, MAX (gb_trace_get_duration (self->trace) - 1, 0));

  apply (self, gb_expr_live_at (self->trace, time), g_strdup_printf (_ ("Live at %s"), when),
         (GbRange){ within, within + 1 });
}

static gpointer
find_peak_query (gpointer data, GCancellable *cancellable, GError **error)
{
  GbQuestion *question = data;

  return gb_series_dup_peak_query (question->trace, question->view, cancellable, error);
}

static void
on_peak_query (gpointer query, const GError *error, gpointer data)
{
  GbPane *self = data;

  if (error != NULL)
    gb_pane_say (self, "%s", error->message);
  else
    apply (self, query, g_strdup (_ ("Live at the peak")), self->view->range);
}

/* The answer replaces the form's last filter, so the peak is looked for without that. */
static void
show_live_at_peak (GbPane *self)
{
  g_autoptr (GbView) view = gb_view_copy (self->view);

  gb_pane_drop_filter (view, self->leak_filter);
  if (self->peak_finder == NULL)
    self->peak_finder = gb_worker_new ();
  gb_worker_run (self->peak_finder, 1, find_peak_query, gb_question_new (self->trace, view, NULL),
                 (GDestroyNotify) gb_question_unref, g_free, on_peak_query, self);
}

static gboolean
refuse (GbPane *self, guint field, const char *reason)
{
  gb_widget_set_text (self->leak_error, reason);
  gtk_widget_set_visible (self->leak_error, TRUE);
  gtk_widget_add_css_class (self->leak_entries[field], "error");
  gtk_widget_grab_focus (self->leak_entries[field]);
  return FALSE;
}

static void
clear_refusal (GbPane *self)
{
  gtk_widget_set_visible (self->leak_error, FALSE);
  for (guint i = 0; i < G_N_ELEMENTS (self->leak_entries); i++)
    gtk_widget_remove_css_class (self->leak_entries[i], "error");
}

/* An empty field leaves @time as it is. */
static gboolean
read_field (GbPane *self, guint field, gint64 *time)
{
  const char *text = gtk_editable_get_text (GTK_EDITABLE (self->leak_entries[field]));
  g_autoptr (GError) error = NULL;

  return text[0] == '\0' || gb_instant_parse (time, self->trace, text, &error)
         || refuse (self, field, error->message);
}

static void
close_form (GbPane *self)
{
  gtk_menu_button_popdown (GTK_MENU_BUTTON (self->leak_button));
  gtk_widget_grab_focus (GTK_WIDGET (self));
}

static void
on_show_survivors (GbPane *self)
{
  gint64 from = 0;
  gint64 to = GB_TIME_END;
  gint64 alive_at = GB_TIME_END;

  if (!read_field (self, FROM, &from) || !read_field (self, TO, &to)
      || !read_field (self, ALIVE_AT, &alive_at))
    return;
  if (to <= from)
    refuse (self, TO, _ ("The span must end after it starts"));
  else if (alive_at < to)
    refuse (self, ALIVE_AT, _ ("This cannot be before the end of the span"));
  else
    {
      close_form (self);
      gb_pane_show_survivors (self, from, to, alive_at);
    }
}

static void
on_show_live (GbPane *self)
{
  gint64 time = GB_TIME_END;

  if (!read_field (self, LIVE_AT, &time))
    return;
  close_form (self);
  gb_pane_show_live (self, time);
}

static void
on_show_peak (GbPane *self)
{
  close_form (self);
  show_live_at_peak (self);
}

static void
fill_field (GbPane *self, guint field, gint64 time)
{
  g_autofree char *text = time == 0 || time == GB_TIME_END
                              ? g_strdup ("")
                              : gb_format_time (time, gb_trace_get_time_scale (self->trace));

  gtk_editable_set_text (GTK_EDITABLE (self->leak_entries[field]), text);
}

/* What was typed last time stays, unless the graph has something to offer. */
static void
on_form_shown (GbPane *self)
{
  GbRange span = self->view->range;
  gboolean selected = gb_graph_get_selection (self->graph, &span);

  if (selected && span.from == span.to)
    fill_field (self, LIVE_AT, span.from);
  else if (span.from > 0 || span.to != GB_TIME_END)
    {
      fill_field (self, FROM, span.from);
      fill_field (self, TO, span.to);
    }
  clear_refusal (self);
}

static void
on_mark_chosen (GSimpleAction *action, GVariant *name, gpointer entry)
{
  gtk_editable_set_text (entry, g_variant_get_string (name, NULL));
}

static GtkWidget *
new_mark_button (GbPane *self, GtkWidget *entry)
{
  static const GActionEntry choose = { "choose", on_mark_chosen, "s" };
  const GbCatalog *catalog = gb_trace_get_catalog (self->trace);
  g_autoptr (GSimpleActionGroup) actions = g_simple_action_group_new ();
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  g_autoptr (GMenu) menu = g_menu_new ();
  GtkWidget *button;

  for (guint i = 1; i < catalog->marks->len && g_hash_table_size (seen) < MAX_MARKS_OFFERED; i++)
    {
      guint32 name = gb_catalog_mark (catalog, i)->name;

      if (name != 0 && g_hash_table_add (seen, GUINT_TO_POINTER (name)))
        gb_menu_add_name (menu, menu, gb_catalog_string (catalog, name), "mark.choose");
    }
  button = g_object_new (GTK_TYPE_MENU_BUTTON, "menu-model", menu, "tooltip-text",
                         _ ("Choose a mark"), "visible", g_hash_table_size (seen) > 0, NULL);
  g_action_map_add_action_entries (G_ACTION_MAP (actions), &choose, 1, entry);
  gtk_widget_insert_action_group (button, "mark", G_ACTION_GROUP (actions));
  return button;
}

static void
add_field (GbPane *self, GtkGrid *form, guint field, int row, const char *name)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);
  GtkWidget *entry = g_object_new (GTK_TYPE_ENTRY, "hexpand", TRUE, "placeholder-text",
                                   field == FROM ? _ ("the start") : _ ("the end"), NULL);

  self->leak_entries[field] = entry;
  gb_widget_set_name (entry, name);
  g_signal_connect_swapped (entry, "changed", G_CALLBACK (clear_refusal), self);
  g_signal_connect_swapped (entry, "activate",
                            G_CALLBACK (field == LIVE_AT ? on_show_live : on_show_survivors), self);
  gtk_box_append (GTK_BOX (box), entry);
  if (gb_trace_get_catalog (self->trace)->marks->len > 1)
    {
      gtk_widget_add_css_class (box, "linked");
      gtk_box_append (GTK_BOX (box), new_mark_button (self, entry));
    }
  gtk_grid_attach (form, g_object_new (GTK_TYPE_LABEL, "label", name, "xalign", 1.0, NULL), 0, row,
                   1, 1);
  gtk_grid_attach (form, box, 1, row, 1, 1);
}

static GtkWidget *
add_button (GbPane *self, GtkGrid *form, int column, int row, const char *label, GCallback clicked)
{
  GtkWidget *button = gtk_button_new_with_label (label);

  g_signal_connect_swapped (button, "clicked", clicked, self);
  gtk_grid_attach (form, button, column, row, 1, 1);
  return button;
}

GtkWidget *
gb_pane_build_leak_form (GbPane *self)
{
  GtkGrid *form = g_object_new (GTK_TYPE_GRID, "column-spacing", 10, "row-spacing", 6, NULL);
  GtkWidget *popover = g_object_new (GTK_TYPE_POPOVER, "child", form, NULL);
  GtkWidget *hint = gtk_label_new (_ ("Give times in seconds, or the names of marks."));

  self->leak_error = g_object_new (GTK_TYPE_LABEL, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                                   "max-width-chars", 36, "xalign", 0.0, NULL);
  gtk_widget_add_css_class (self->leak_error, "mistake");
  gtk_widget_add_css_class (hint, "hint");
  gtk_widget_add_css_class (GTK_WIDGET (form), "form");

  gtk_grid_attach (form, hint, 0, 0, 2, 1);
  add_field (self, form, FROM, 1, _ ("Allocated from"));
  add_field (self, form, TO, 2, _ ("Allocated until"));
  add_field (self, form, ALIVE_AT, 3, _ ("Still alive at"));
  gtk_widget_add_css_class (
      add_button (self, form, 1, 4, _ ("Show Survivors"), G_CALLBACK (on_show_survivors)),
      "suggested-action");
  gtk_grid_attach (form, gtk_separator_new (GTK_ORIENTATION_HORIZONTAL), 0, 5, 2, 1);
  add_field (self, form, LIVE_AT, 6, _ ("Live at"));
  add_button (self, form, 0, 7, _ ("Live at the Peak"), G_CALLBACK (on_show_peak));
  add_button (self, form, 1, 7, _ ("Show Live Blocks"), G_CALLBACK (on_show_live));
  gtk_grid_attach (form, self->leak_error, 0, 8, 2, 1);
  g_signal_connect_swapped (popover, "show", G_CALLBACK (on_form_shown), self);
  return popover;
}
