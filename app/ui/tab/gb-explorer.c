/* gb-explorer.c: thumbnails in categories, computed one after another in the background. */
#include "ui/tab/gb-explorer.h"

#include "document/gb-worker.h"
#include "draw/gb-axis.h"
#include "draw/gb-timeline.h"
#include "ui/graph/gb-canvas.h"
#include "ui/pages/gb-pages.h"
#include "ui/tab/gb-analysis-tab.h"
#include "workflow/gb-question.h"

#define THUMBNAIL_BINS 256
#define THUMBNAIL_HEIGHT 24
#define GROWTH_SHARE                                                                               \
  6 /* following a recording takes a thumbnail one part in so many of the time                     \
     */

typedef struct
{
  const char *id;
  const GbTable *table; /* NULL for the overview */
  GtkWidget *button;
  GtkWidget *summary;
  GtkWidget *canvas;
  GbSeries *series;
  GArray *legend;
  GbRange range;
  GbRange asked_range;
  gint64 asked_time;
  gint64 next_time; /* before which a recording's growth is not worth asking about */
} Thumbnail;

struct _GbExplorer
{
  GtkBox parent_instance;
  GtkWidget *list;
  GbSession *session;
  GbWorker *worker;
  guint64 tables; /* a bit for each that is listed */
  GStrv marked;
  GPtrArray *buttons;
  GPtrArray *thumbnails; /* each belongs to its canvas */
};

G_DEFINE_FINAL_TYPE (GbExplorer, gb_explorer, GTK_TYPE_BOX)

static void
thumbnail_free (gpointer data)
{
  Thumbnail *thumbnail = data;

  g_clear_pointer (&thumbnail->series, gb_series_free);
  g_clear_pointer (&thumbnail->legend, g_array_unref);
  g_free (thumbnail);
}

static void
draw_thumbnail (GbPainter *painter, GbRect area, gpointer data)
{
  Thumbnail *thumbnail = data;
  GbTimeline timeline = { NULL, thumbnail->range, thumbnail->series, thumbnail->legend };

  gb_painter_fill (painter, (GbRect){ 0, area.height - 1, area.width, 1 }, 0, painter->palette->dim,
                   0.3);
  gb_timeline_draw_thumbnail (&timeline, painter, (GbRect){ 0, 2, area.width, area.height - 3 });
}

static void
on_series (gpointer result, const GError *error, gpointer data)
{
  g_autoptr (GbColorBook) colors = gb_color_book_new ();
  Thumbnail *thumbnail = data;

  thumbnail->next_time =
      thumbnail->asked_time + (g_get_monotonic_time () - thumbnail->asked_time) * GROWTH_SHARE;
  if (result == NULL)
    {
      gtk_widget_set_tooltip_text (thumbnail->button, error->message);
      return;
    }
  g_clear_pointer (&thumbnail->series, gb_series_free);
  g_clear_pointer (&thumbnail->legend, g_array_unref);
  thumbnail->series = result;
  thumbnail->range = thumbnail->asked_range;
  thumbnail->legend = gb_legend_list (result, FALSE, NULL, colors);
  if (thumbnail->legend->len == 1)
    {
      g_autofree char *summary =
          gb_axis_format_value (g_array_index (thumbnail->legend, GbLegendEntry, 0).summary,
                                thumbnail->series->type, thumbnail->series->is_estimate);

      gb_widget_set_text (thumbnail->summary, summary);
      gtk_widget_set_tooltip_text (thumbnail->summary, gb_timeline_get_summary_title (result));
    }
  gb_canvas_invalidate (GB_CANVAS (thumbnail->canvas));
}

static void
on_drag_begin (GtkDragSource *source, GdkDrag *drag, Thumbnail *thumbnail)
{
  g_autoptr (GdkPaintable) live = gtk_widget_paintable_new (thumbnail->button);
  g_autoptr (GdkPaintable) picture = gdk_paintable_get_current_image (live);

  gtk_drag_source_set_icon (source, picture, -8, -8);
}

static void
on_right_click (GtkGesture *gesture, int n_presses, double x, double y, Thumbnail *thumbnail)
{
  GbExplorer *self = GB_EXPLORER (gtk_widget_get_ancestor (thumbnail->button, GB_TYPE_EXPLORER));
  g_autoptr (GMenu) menu = g_menu_new ();
  graphene_point_t point;

  if (!gtk_widget_compute_point (thumbnail->button, GTK_WIDGET (self), &GRAPHENE_POINT_INIT (x, y),
                                 &point))
    return;

  gb_widget_append_item (menu, _ ("Add to This Tab"), "tabs.add-both", thumbnail->id);
  gb_widget_append_item (menu, _ ("Add Graph Only"), "tabs.add-graph", thumbnail->id);
  gb_widget_append_item (menu, _ ("Open in New Tab"), "tabs.open-both", thumbnail->id);
  if (!g_str_equal (thumbnail->id, GB_OVERVIEW_ID))
    gb_widget_append_item (menu, _ ("Summary Table"), "tabs.open-table", thumbnail->id);

  gb_widget_popup (GTK_WIDGET (self), G_MENU_MODEL (menu), point.x, point.y);
}

static void
add_gestures (Thumbnail *thumbnail)
{
  g_autoptr (GtkStringObject) id = gtk_string_object_new (thumbnail->id);
  g_autoptr (GdkContentProvider) content =
      gdk_content_provider_new_typed (GTK_TYPE_STRING_OBJECT, id);
  GtkEventController *drag = g_object_new (GTK_TYPE_DRAG_SOURCE, "content", content,
                                           "propagation-phase", GTK_PHASE_CAPTURE, NULL);
  GtkEventController *click =
      g_object_new (GTK_TYPE_GESTURE_CLICK, "button", GDK_BUTTON_SECONDARY, NULL);

  g_signal_connect (drag, "drag-begin", G_CALLBACK (on_drag_begin), thumbnail);
  g_signal_connect (click, "released", G_CALLBACK (on_right_click), thumbnail);
  gtk_widget_add_controller (thumbnail->button, drag);
  gtk_widget_add_controller (thumbnail->button, click);
}

static GtkWidget *
new_button (GbExplorer *self, GtkWidget *child, const char *title, const char *help,
            const char *action, const char *id)
{
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "child", child, "has-frame", FALSE,
                                    "tooltip-text", help, "focus-on-click", FALSE, NULL);

  g_ptr_array_add (self->buttons, button);
  gb_widget_set_name (button, title);
  gtk_actionable_set_action_target (GTK_ACTIONABLE (button), "s", id);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (button), action);
  return button;
}

static void
ask (GbExplorer *self, Thumbnail *thumbnail, GbTrace *trace)
{
  g_autoptr (GbView) view = thumbnail->table != NULL ? gb_view_new (thumbnail->table) : NULL;
  GbQuestion *question = gb_question_new (trace, view, NULL);

  question->n_bins = THUMBNAIL_BINS;
  /* Counters of different kinds have no total. */
  if (view != NULL && view->table->shape == GB_SHAPE_COUNTERS)
    {
      gb_view_place_column (question->view, "counter", TRUE, 0);
      question->max_lines = GB_PLOT_MAX_LINES;
    }
  thumbnail->asked_range = gb_axis_resolve (trace, GB_RANGE_WHOLE);
  thumbnail->asked_time = g_get_monotonic_time ();
  thumbnail->next_time = G_MAXINT64;
  gb_worker_run (self->worker, 0, gb_question_find_series, question,
                 (GDestroyNotify) gb_question_unref, (GDestroyNotify) gb_series_free, on_series,
                 thumbnail);
}

/* A NULL @table is the overview. */
static GtkWidget *
new_thumbnail (GbExplorer *self, const GbTable *table)
{
  const char *title =
      table != NULL ? gb_session_get_title (self->session, table) : _ ("Memory Overview");
  const char *help =
      table != NULL ? _ (table->help) : _ ("Heap, custom, commit and resident size in one graph");
  Thumbnail *thumbnail = g_new0 (Thumbnail, 1);
  GtkWidget *label = gb_widget_new_label (title, NULL), *heading;

  thumbnail->id = table != NULL ? table->id : GB_OVERVIEW_ID;
  thumbnail->table = table;
  thumbnail->summary = gtk_label_new (NULL);
  gtk_widget_add_css_class (thumbnail->summary, "dim-label");
  thumbnail->canvas = gb_canvas_new (NULL, draw_thumbnail, NULL, thumbnail);
  g_object_set_data_full (G_OBJECT (thumbnail->canvas), "gb-thumbnail", thumbnail, thumbnail_free);
  gtk_widget_set_size_request (thumbnail->canvas, -1, THUMBNAIL_HEIGHT);
  g_object_set (label, "hexpand", TRUE, "ellipsize", PANGO_ELLIPSIZE_NONE, "single-line-mode",
                FALSE, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL);
  gtk_widget_set_valign (thumbnail->summary, GTK_ALIGN_START);
  heading =
      gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 6, NULL, label, thumbnail->summary, NULL);
  thumbnail->button = new_button (
      self, gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 2, NULL, heading, thumbnail->canvas, NULL),
      title, help, "tabs.show-graph", thumbnail->id);
  gtk_widget_add_css_class (thumbnail->button, "thumbnail");
  add_gestures (thumbnail);

  g_ptr_array_add (self->thumbnails, thumbnail);
  return thumbnail->button;
}

/* The box of the category @title, made on first use. */
static GtkBox *
get_category (GbExplorer *self, GHashTable *categories, const char *title, gboolean expanded)
{
  GtkWidget *box = g_hash_table_lookup (categories, title), *expander;

  if (box == NULL)
    {
      box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 2);
      expander = g_object_new (GTK_TYPE_EXPANDER, "child", box, "expanded", expanded,
                               "label-widget", gb_widget_new_label (title, "category"), NULL);
      gb_widget_set_name (expander, title);
      gtk_box_append (GTK_BOX (self->list), expander);
      g_hash_table_insert (categories, (gpointer) title, box);
    }
  return GTK_BOX (box);
}

static void
add_page (GbExplorer *self, const GbPageType *type, const char *action)
{
  GtkWidget *content = gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 10, NULL,
                                          gtk_image_new_from_icon_name (type->icon),
                                          gb_widget_new_label (_ (type->title), NULL), NULL);

  gtk_box_append (GTK_BOX (self->list),
                  new_button (self, content, _ (type->title), _ (type->help), action, type->id));
}

static void
fill (GbExplorer *self, GbTrace *trace)
{
  static const GbPageType flame = {
    GB_FLAME_ID, N_ ("Flame Graph"), "goldbar-flame-symbolic",
    N_ ("Every stack as wide as its share, by a measure of your choice")
  };
  g_autoptr (GHashTable) categories = g_hash_table_new (g_str_hash, g_str_equal);
  const GbTable *const *tables = gb_table_list ();

  for (const GbPageType *const *type = gb_pages_list (); *type != NULL; type++)
    {
      if (gb_pages_find ((*type)->id, trace) != NULL)
        add_page (self, *type, "tabs.show-page");
      if (type == gb_pages_list () && gb_trace_get_catalog (trace)->stacks->len > 1)
        add_page (self, &flame, "tabs.show-graph");
    }
  if (gb_series_has_layers (trace))
    gtk_box_append (get_category (self, categories, _ (tables[0]->category), TRUE),
                    new_thumbnail (self, NULL));
  for (guint i = 0; tables[i] != NULL; i++)
    if (gb_trace_has_table (trace, tables[i]))
      gtk_box_append (get_category (self, categories, _ (tables[i]->category), TRUE),
                      new_thumbnail (self, tables[i]));

  for (guint i = 0; tables[i] != NULL; i++)
    if (!gb_trace_has_table (trace, tables[i]))
      {
        GtkWidget *label =
            gb_widget_new_label (gb_session_get_title (self->session, tables[i]), "absent");

        gtk_widget_set_tooltip_text (label, tables[i]->hint != NULL ? _ (tables[i]->hint) : NULL);
        gtk_box_append (get_category (self, categories, _ ("Not in This Trace"), FALSE), label);
      }
}

static guint64
list_tables (GbTrace *trace)
{
  guint64 tables = 0;

  for (guint i = 0; gb_table_list ()[i] != NULL; i++)
    tables |= (guint64) gb_trace_has_table (trace, gb_table_list ()[i]) << i;
  return tables;
}

/* Only a trace that has grown changes the thumbnails, and they need not keep up with it. */
static void
refresh (GbExplorer *self)
{
  GbTrace *trace = gb_session_get_trace (self->session);
  gboolean is_same = self->buttons->len > 0 && list_tables (trace) == self->tables;

  if (!is_same)
    {
      g_clear_pointer (&self->worker, gb_worker_free);
      g_ptr_array_set_size (self->thumbnails, 0);
      g_ptr_array_set_size (self->buttons, 0);
      gb_widget_release_focus (self->list);
      gb_widget_clear_box (self->list);
      self->worker = gb_worker_new_yielding ();
      fill (self, trace);
      gb_explorer_mark (self, self->marked);
    }
  self->tables = list_tables (trace);
  for (guint i = 0; i < self->thumbnails->len; i++)
    {
      Thumbnail *thumbnail = self->thumbnails->pdata[i];

      if (!gb_range_equal (thumbnail->asked_range, gb_axis_resolve (trace, GB_RANGE_WHOLE))
          && (!gb_session_is_growing (self->session)
              || g_get_monotonic_time () >= thumbnail->next_time))
        ask (self, thumbnail, trace);
    }
}

void
gb_explorer_bind (GbExplorer *self, GbSession *session)
{
  self->session = session;
  gb_observe (session, "notify::trace", refresh, self);
  refresh (self);
}

void
gb_explorer_mark (GbExplorer *self, GStrv ids)
{
  G_GNUC_UNUSED g_auto (GStrv) old = self->marked;

  self->marked = g_strdupv (ids);
  for (guint i = 0; ids != NULL && i < self->buttons->len; i++)
    {
      GVariant *id = gtk_actionable_get_action_target_value (self->buttons->pdata[i]);

      gb_widget_set_class (
          self->buttons->pdata[i], "current",
          g_strv_contains ((const char *const *) ids, g_variant_get_string (id, NULL)));
    }
}

static gboolean
gb_explorer_grab_focus (GtkWidget *widget)
{
  GPtrArray *buttons = GB_EXPLORER (widget)->buttons;

  return buttons->len > 0 && gtk_widget_grab_focus (buttons->pdata[0]);
}

static void
gb_explorer_dispose (GObject *object)
{
  GbExplorer *self = GB_EXPLORER (object);

  g_clear_pointer (&self->worker, gb_worker_free);
  gb_widget_drop_menu (GTK_WIDGET (self));
  g_clear_pointer (&self->thumbnails, g_ptr_array_unref);
  g_clear_pointer (&self->buttons, g_ptr_array_unref);
  g_clear_pointer (&self->marked, g_strfreev);
  G_OBJECT_CLASS (gb_explorer_parent_class)->dispose (object);
}

static void
gb_explorer_class_init (GbExplorerClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = gb_explorer_dispose;
  GTK_WIDGET_CLASS (klass)->grab_focus = gb_explorer_grab_focus;
  gb_template_use (klass, "tab/gb-explorer.ui");
  gb_template_bind (klass, GbExplorer, list);
}

static void
gb_explorer_init (GbExplorer *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->thumbnails = g_ptr_array_new ();
  self->buttons = g_ptr_array_new ();
}
