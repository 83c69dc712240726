/* gb-pane.c: a pane's view, its history and its saved state.
 *
 * The view is the only truth: widgets ask for a new one and are then told of it.  Queries wait for
 * the next turn of the main loop and for the pane to be on screen, so that several changes cost one
 * answer.
 */
#include "draw/gb-axis.h"
#include "ui/pane/gb-pane-private.h"
#include "ui/window/gb-rules.h"

#define MAX_HISTORY 500
#define MAX_SAVED_EXPANSION (1 << 20) /* bytes */

G_DEFINE_FINAL_TYPE (GbPane, gb_pane, GTK_TYPE_WIDGET)

static const char *const layout_names[] = { "both", "graph", "table" };

void
gb_pane_say (GbPane *self, const char *format, ...)
{
  g_autofree char *message = NULL;
  g_autofree char *valid = NULL;
  va_list arguments;

  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  valid = g_utf8_make_valid (message, -1);
  g_signal_emit_by_name (self, "message", valid);
}

char *
gb_pane_format_time (GbTrace *trace, gint64 time)
{
  return time == GB_TIME_END ? g_strdup (_ ("the end")) : gb_axis_format_instant (trace, time);
}

static void
ask_rows (GbPane *self)
{
  g_autoptr (GbView) view = gb_view_copy (self->view);
  g_autoptr (GVariant) expansion = NULL;

  /* Leave out what only the graph uses, so that changing it costs the table nothing. */
  g_clear_pointer (&view->name, g_free);
  g_strfreev (view->hidden_series);
  view->hidden_series = g_new0 (char *, 1);
  view->chart = GB_CHART_LINES;
  view->budget = 0;
  if (self->asked != NULL && gb_view_equal (view, self->asked->view))
    return;

  g_clear_pointer (&self->asked, gb_question_unref);
  self->asked = gb_question_new (self->trace, view, gb_pane_get_baseline (self));
  expansion = g_steal_pointer (&self->saved_expansion);
  gb_row_loader_ask (self->feed, self->asked, expansion);
}

static void
refresh (gpointer data)
{
  GbPane *self = data;

  self->refresh_id = 0;
  if (!gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;
  /* The menu of a flame box or a bar works through the table's selection. */
  if (self->layout != GB_LAYOUT_GRAPH || self->view->chart >= GB_CHART_BARS)
    ask_rows (self);
  else
    {
      g_clear_pointer (&self->asked, gb_question_unref);
      gb_graph_set_highlight (self->graph, NULL);
    }
  gb_graph_set_view (self->graph, self->trace, self->view, gb_pane_get_baseline (self));
}

static void
update (GbPane *self)
{
  gb_pane_update_bars (self);
  gb_pane_update_body (self);
  gb_pane_update_actions (self);
  gb_pane_set_state (self, "layout", layout_names[self->layout]);
  /* Not an idle: while anything is animated, a slow machine never is. */
  if (self->refresh_id == 0)
    self->refresh_id = g_timeout_add_once (0, refresh, self);
}

/* Shows @view, and puts the one that it replaces on @pile. */
static void
replace_view (GbPane *self, GbView *view, GPtrArray *pile)
{
  /* A peak that is still being looked for is that of the old view. */
  if (self->peak_finder != NULL)
    gb_worker_cancel (self->peak_finder, 1);
  g_ptr_array_add (pile, self->view);
  if (pile->len > MAX_HISTORY)
    g_ptr_array_remove_index (pile, 0);
  self->view = view;
  g_clear_pointer (&self->saved_expansion, g_variant_unref);
  update (self);
  g_signal_emit_by_name (self, "view-changed");
}

void
gb_pane_change (GbPane *self, GbView *taken)
{
  g_autoptr (GbView) view = taken;
  g_autoptr (GError) error = NULL;

  if (!gb_view_normalize (view, &error))
    gb_pane_say (self, "%s", error->message);
  else if (gb_view_equal (view, self->view))
    update (self); /* ends the graph's preview of a range */
  else
    {
      g_ptr_array_set_size (self->future, 0);
      replace_view (self, g_steal_pointer (&view), self->past);
    }
}

void
gb_pane_travel (GbPane *self, gboolean forward)
{
  GPtrArray *from = forward ? self->future : self->past;

  if (from->len > 0)
    replace_view (self, g_ptr_array_steal_index (from, from->len - 1),
                  forward ? self->past : self->future);
}

void
gb_pane_show_table (GbPane *self)
{
  if (self->layout == GB_LAYOUT_GRAPH)
    gb_pane_set_layout (self, GB_LAYOUT_BOTH);
  ask_rows (self);
}

void
gb_pane_set_trace (GbPane *self, GbTrace *trace)
{
  GbTrace *old = self->trace;

  self->trace = gb_trace_ref (trace);
  gb_trace_unref (old);
  g_clear_pointer (&self->asked, gb_question_unref);
  update (self);
}

gboolean
gb_pane_can_ask_leaks (GbPane *self)
{
  return self->view->table->shape == GB_SHAPE_BLOCKS && self->baseline.trace == NULL;
}

/* A leak filter names moments of the view, which would pick arbitrary blocks from a baseline. */
static void
drop_leak_filter_if_comparing (GbPane *self)
{
  if (self->baseline.trace != NULL)
    gb_pane_drop_filter (self->view, self->leak_filter);
}

void
gb_pane_set_baseline (GbPane *self, const GbBaseline *baseline, const char *path)
{
  G_GNUC_UNUSED g_autoptr (GbTrace) old_trace = self->baseline.trace;
  G_GNUC_UNUSED g_autofree char *old_path = self->baseline_path;

  self->baseline = baseline != NULL
                       ? (GbBaseline){ gb_trace_ref (baseline->trace), baseline->range }
                       : (GbBaseline){ NULL };
  self->baseline_path = g_strdup (path);
  drop_leak_filter_if_comparing (self);
  g_clear_pointer (&self->asked, gb_question_unref);
  update (self);
  g_signal_emit_by_name (self, "view-changed");
}

const GbBaseline *
gb_pane_get_baseline (GbPane *self)
{
  return self->baseline.trace != NULL ? &self->baseline : NULL;
}

const GbView *
gb_pane_get_view (GbPane *self)
{
  return self->view;
}

void
gb_pane_set_view (GbPane *self, const GbView *view)
{
  if (view->table != self->view->table)
    {
      self->home = view->table;
      gb_pane_load_presets (self);
    }
  gb_pane_change (self, gb_view_copy (view));
}

GbRange
gb_pane_get_range (GbPane *self)
{
  return self->view->range;
}

void
gb_pane_set_range (GbPane *self, GbRange range)
{
  GbView *view = gb_view_copy (self->view);

  view->range = range;
  gb_pane_change (self, view);
}

void
gb_pane_set_selection (GbPane *self, const GbRange *span)
{
  gb_graph_set_selection (self->graph, span);
  gb_pane_update_actions (self);
}

GbLayout
gb_pane_get_layout (GbPane *self)
{
  return self->layout;
}

void
gb_pane_set_layout (GbPane *self, GbLayout layout)
{
  gboolean had_focus = gtk_widget_get_focus_child (self->split) != NULL;

  if (self->layout == layout)
    return;
  self->layout = layout;
  update (self);
  if (had_focus)
    gtk_widget_grab_focus (GTK_WIDGET (self));
  g_signal_emit_by_name (self, "view-changed");
}

GbGraph *
gb_pane_get_graph (GbPane *self)
{
  return self->graph;
}

void
gb_pane_set_rules (GbPane *self, const GbViewOptions *rules)
{
  gb_rules_copy (&self->options, rules);
}

static void
save_expansion (GbPane *self, GKeyFile *file, const char *group)
{
  const GbVisibleRows *sight = gb_row_loader_get_visible (self->feed);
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
gb_pane_save_state (GbPane *self, GKeyFile *file, const char *group)
{
  g_autoptr (GPtrArray) widths = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  GHashTableIter iter;
  gpointer id, width;

  gb_view_save (self->view, file, group);
  g_key_file_set_string (file, group, "layout", layout_names[self->layout]);
  g_key_file_set_boolean (file, group, "details", gtk_widget_get_visible (self->details));
  if (self->leak_filter != NULL)
    g_key_file_set_string (file, group, "leak-filter", self->leak_filter);
  save_expansion (self, file, group);

  g_hash_table_iter_init (&iter, gb_grid_get_columns (self->grid)->widths);
  while (g_hash_table_iter_next (&iter, &id, &width))
    g_ptr_array_add (widths, g_strdup_printf ("%s=%d", (char *) id, GPOINTER_TO_INT (width)));
  if (widths->len > 0)
    g_key_file_set_string_list (file, group, "widths", (const char *const *) widths->pdata,
                                widths->len);

  for (guint i = 0; self->view->filters[i] != NULL; i++)
    {
      char *name = g_hash_table_lookup (self->filter_names, self->view->filters[i]);

      g_ptr_array_add (names, name != NULL ? name : "");
    }
  if (names->len > 0)
    g_key_file_set_string_list (file, group, "filter-names", (const char *const *) names->pdata,
                                names->len);
}

void
gb_pane_restore_state (GbPane *self, GKeyFile *file, const char *group)
{
  g_autofree char *layout = g_key_file_get_string (file, group, "layout", NULL);
  g_autofree char *open_rows = g_key_file_get_string (file, group, "open-rows", NULL);
  g_auto (GStrv) widths = g_key_file_get_string_list (file, group, "widths", NULL, NULL);
  g_auto (GStrv) names = g_key_file_get_string_list (file, group, "filter-names", NULL, NULL);

  for (guint i = 0; i < G_N_ELEMENTS (layout_names); i++)
    if (g_strcmp0 (layout, layout_names[i]) == 0)
      self->layout = i;
  gtk_widget_set_visible (self->details, g_key_file_get_boolean (file, group, "details", NULL));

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
  for (guint i = 0; names != NULL && names[i] != NULL && self->view->filters[i] != NULL; i++)
    if (names[i][0] != '\0')
      g_hash_table_insert (self->filter_names, g_strdup (self->view->filters[i]),
                           g_strdup (names[i]));
  g_free (self->leak_filter);
  self->leak_filter = g_key_file_get_string (file, group, "leak-filter", NULL);
  drop_leak_filter_if_comparing (self);

  g_clear_pointer (&self->saved_expansion, g_variant_unref);
  if (open_rows != NULL)
    self->saved_expansion = g_variant_parse (NULL, open_rows, NULL, NULL, NULL);
  g_clear_pointer (&self->asked, gb_question_unref);
  update (self);
}

static void
gb_pane_map (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (gb_pane_parent_class)->map (widget);
  update (GB_PANE (widget));
}

static gboolean
gb_pane_grab_focus (GtkWidget *widget)
{
  GbPane *self = GB_PANE (widget);

  return gtk_widget_grab_focus (self->layout == GB_LAYOUT_GRAPH ? GTK_WIDGET (self->graph)
                                                                : GTK_WIDGET (self->grid));
}

static void
gb_pane_dispose (GObject *object)
{
  GbPane *self = GB_PANE (object);

  if (self->feed != NULL)
    g_object_run_dispose (G_OBJECT (self->feed));
  gb_widget_drop_menu (GTK_WIDGET (self));
  g_clear_pointer (&self->peak_finder, gb_worker_free);
  g_clear_pointer (&self->exporter, gb_worker_free);
  for (GtkWidget *child; (child = gtk_widget_get_last_child (GTK_WIDGET (self))) != NULL;)
    gtk_widget_unparent (child);
  g_clear_handle_id (&self->refresh_id, g_source_remove);
  g_clear_handle_id (&self->picked_id, g_source_remove);
  g_clear_handle_id (&self->busy_id, g_source_remove);
  g_clear_object (&self->feed);
  G_OBJECT_CLASS (gb_pane_parent_class)->dispose (object);
}

static void
gb_pane_finalize (GObject *object)
{
  GbPane *self = GB_PANE (object);
  char *texts[] = { self->path,          self->baseline_path,  self->leak_filter,
                    self->edited_filter, self->target_column,  self->target_label,
                    self->target_module, self->target_function };

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++)
    g_free (texts[i]);
  gb_trace_unref (self->trace);
  g_clear_pointer (&self->baseline.trace, gb_trace_unref);
  gb_view_options_clear (&self->options);
  gb_view_free (self->view);
  g_ptr_array_unref (self->past);
  g_ptr_array_unref (self->future);
  g_ptr_array_unref (self->presets);
  g_hash_table_unref (self->filter_names);
  g_clear_pointer (&self->asked, gb_question_unref);
  g_clear_pointer (&self->saved_expansion, g_variant_unref);
  g_object_unref (self->actions);
  G_OBJECT_CLASS (gb_pane_parent_class)->finalize (object);
}

static void
gb_pane_class_init (GbPaneClass *klass)
{
  static const char *const plain[] = { "view-changed", "close" };
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = gb_pane_dispose;
  G_OBJECT_CLASS (klass)->finalize = gb_pane_finalize;
  widget_class->map = gb_pane_map;
  widget_class->grab_focus = gb_pane_grab_focus;
  gtk_widget_class_set_css_name (widget_class, "tablepane");
  gtk_widget_class_set_layout_manager_type (widget_class, GTK_TYPE_BIN_LAYOUT);
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_GROUP);

  for (guint i = 0; i < G_N_ELEMENTS (plain); i++)
    g_signal_new (plain[i], GB_TYPE_PANE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  g_signal_new ("open-in-new-tab", GB_TYPE_PANE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 1, G_TYPE_POINTER);
  g_signal_new ("failure", GB_TYPE_PANE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                G_TYPE_STRING);
  g_signal_new ("message", GB_TYPE_PANE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                G_TYPE_STRING);
}

static void
gb_pane_init (GbPane *self)
{
  self->past = g_ptr_array_new_with_free_func ((GDestroyNotify) gb_view_free);
  self->future = g_ptr_array_new_with_free_func ((GDestroyNotify) gb_view_free);
  self->filter_names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->feed = gb_row_loader_new ();
  gtk_widget_set_overflow (GTK_WIDGET (self), GTK_OVERFLOW_HIDDEN);
}

GtkWidget *
gb_pane_new (GbTrace *trace, const char *path, const GbView *view)
{
  GbPane *self = g_object_new (GB_TYPE_PANE, NULL);
  GtkBox *box = GTK_BOX (gtk_box_new (GTK_ORIENTATION_VERTICAL, 0));

  self->trace = gb_trace_ref (trace);
  self->path = g_strdup (path);
  self->view = gb_view_copy (view);
  self->home = view->table;
  gb_pane_load_presets (self);
  gb_pane_init_actions (self);

  gtk_widget_set_parent (GTK_WIDGET (box), GTK_WIDGET (self));
  gtk_box_append (box, gb_pane_build_title_bar (self));
  gtk_box_append (box, gb_pane_build_prompt_bar (self));
  gtk_box_append (box, gb_pane_build_chip_bar (self));
  gtk_box_append (box, gb_pane_build_flip_bar (self));
  gtk_box_append (box, gb_pane_build_body (self));
  gtk_box_append (box, gb_pane_build_find_bar (self));
  update (self);
  return GTK_WIDGET (self);
}
