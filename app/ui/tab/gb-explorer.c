/* gb-explorer.c: thumbnails in categories, computed one after another in the background. */
#include "ui/tab/gb-explorer.h"

#include "document/gb-worker.h"
#include "draw/gb-axis.h"
#include "draw/gb-timeline.h"
#include "ui/graph/gb-canvas.h"
#include "ui/widgets/gb-widgets.h"
#include "workflow/gb-question.h"

#define THUMBNAIL_BINS 256
#define THUMBNAIL_HEIGHT 26

typedef struct
{
  const char *id;
  GtkWidget *button;
  GtkWidget *summary;
  GtkWidget *canvas;
  GbSeries *series;
  GArray *legend;
  GbRange range;
} Thumbnail;

struct _GbExplorer
{
  GtkBox parent_instance;
  GtkWidget *list;
  GbWorker *worker;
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

  if (result == NULL)
    {
      gtk_widget_set_tooltip_text (thumbnail->button, error->message);
      return;
    }
  thumbnail->series = result;
  thumbnail->legend = gb_legend_list (result, FALSE, NULL, colors);
  if (thumbnail->legend->len == 1)
    {
      g_autofree char *summary = gb_axis_format_value (
          g_array_index (thumbnail->legend, GbLegendEntry, 0).summary, thumbnail->series->type);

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

  gb_widget_append_item (menu, _ ("Add Graph Only"), "win.add-graph-only", thumbnail->id, NULL);
  gb_widget_append_item (menu, _ ("Open in New Tab"), "win.open-graph", thumbnail->id, NULL);
  if (!g_str_equal (thumbnail->id, GB_OVERVIEW_ID))
    gb_widget_append_item (menu, _ ("Summary Table"), "win.open-table", thumbnail->id, NULL);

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
new_button (GtkWidget *child, const char *title, const char *help, const char *action,
            const char *id)
{
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "child", child, "has-frame", FALSE,
                                    "tooltip-text", help, "focus-on-click", FALSE, NULL);

  gb_widget_set_name (button, title);
  gtk_actionable_set_action_target (GTK_ACTIONABLE (button), "s", id);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (button), action);
  return button;
}

/* A NULL @table is the overview. */
static GtkWidget *
new_thumbnail (GbExplorer *self, GbTrace *trace, const GbTable *table)
{
  const char *title = table != NULL ? _ (table->title) : _ ("Memory Overview");
  const char *help =
      table != NULL ? _ (table->help) : _ ("Heap, custom, commit and resident size in one graph");
  g_autoptr (GbView) view = table != NULL ? gb_view_new (table) : NULL;
  GbQuestion *question = gb_question_new (trace, view, NULL);
  Thumbnail *thumbnail = g_new0 (Thumbnail, 1);
  GtkWidget *label = gb_widget_new_label (title, NULL), *heading;

  thumbnail->id = table != NULL ? table->id : GB_OVERVIEW_ID;
  thumbnail->range = gb_axis_resolve (trace, GB_RANGE_WHOLE);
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
      gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 2, NULL, heading, thumbnail->canvas, NULL),
      title, help, "win.show-graph", thumbnail->id);
  gtk_widget_add_css_class (thumbnail->button, "gb-thumbnail");
  add_gestures (thumbnail);

  g_ptr_array_add (self->thumbnails, thumbnail);
  question->n_bins = THUMBNAIL_BINS;

  /* Counters of different kinds have no total. */
  if (table != NULL && table->shape == GB_SHAPE_COUNTERS)
    {
      gb_view_place_column (question->view, "counter", TRUE, 0);
      question->max_lines = GB_PLOT_MAX_LINES;
    }
  gb_worker_run (self->worker, 0, gb_question_find_series, question,
                 (GDestroyNotify) gb_question_unref, (GDestroyNotify) gb_series_free, on_series,
                 thumbnail);
  return thumbnail->button;
}

/* The box of the category @title, made on first use. */
static GtkBox *
get_category (GbExplorer *self, GHashTable *categories, const char *title, gboolean expanded)
{
  GtkWidget *box = g_hash_table_lookup (categories, title), *expander;

  if (box == NULL)
    {
      box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 4);
      expander = g_object_new (GTK_TYPE_EXPANDER, "child", box, "expanded", expanded,
                               "label-widget", gb_widget_new_label (title, "gb-category"), NULL);
      gb_widget_set_name (expander, title);
      gtk_box_append (GTK_BOX (self->list), expander);
      g_hash_table_insert (categories, (gpointer) title, box);
    }
  return GTK_BOX (box);
}

static void
add_pages (GbExplorer *self, GHashTable *categories, GbTrace *trace, GPtrArray *pages)
{
  for (guint i = 0; i < pages->len; i++)
    {
      const GbPageType *type = pages->pdata[i];
      GtkWidget *button;

      if (type->is_available != NULL && !type->is_available (trace))
        continue;
      button = new_button (gb_widget_new_label (_ (type->title), NULL), _ (type->title),
                           type->help != NULL ? _ (type->help) : NULL, "win.show-page", type->id);
      gtk_widget_add_css_class (button, "gb-page");
      gtk_box_append (get_category (self, categories, _ ("Pages"), TRUE), button);
    }
}

void
gb_explorer_show (GbExplorer *self, GbTrace *trace, GPtrArray *pages)
{
  g_autoptr (GHashTable) categories = g_hash_table_new (g_str_hash, g_str_equal);
  const GbTable *const *tables = gb_table_list ();

  g_clear_pointer (&self->worker, gb_worker_free);
  g_ptr_array_set_size (self->thumbnails, 0);
  gb_widget_clear_box (self->list);
  if (trace == NULL)
    return;

  self->worker = gb_worker_new ();
  add_pages (self, categories, trace, pages);
  if (gb_series_has_layers (trace))
    gtk_box_append (get_category (self, categories, _ (tables[0]->category), TRUE),
                    new_thumbnail (self, trace, NULL));
  for (guint i = 0; tables[i] != NULL; i++)
    if (gb_trace_has_table (trace, tables[i]))
      gtk_box_append (get_category (self, categories, _ (tables[i]->category), TRUE),
                      new_thumbnail (self, trace, tables[i]));
  for (guint i = 0; tables[i] != NULL; i++)
    if (!gb_trace_has_table (trace, tables[i]))
      {
        GtkWidget *label = gb_widget_new_label (_ (tables[i]->title), "gb-absent");

        gtk_widget_set_tooltip_text (label, tables[i]->hint != NULL ? _ (tables[i]->hint) : NULL);
        gtk_box_append (get_category (self, categories, _ ("Not in This Trace"), FALSE), label);
      }
}

void
gb_explorer_mark_open (GbExplorer *self, GbAnalysisTab *analysis)
{
  for (guint i = 0; i < self->thumbnails->len; i++)
    {
      Thumbnail *thumbnail = self->thumbnails->pdata[i];

      if (analysis != NULL && gb_analysis_tab_has_graph (analysis, thumbnail->id))
        gtk_widget_add_css_class (thumbnail->button, "gb-open");
      else
        gtk_widget_remove_css_class (thumbnail->button, "gb-open");
    }
}

static gboolean
gb_explorer_grab_focus (GtkWidget *widget)
{
  GPtrArray *thumbnails = GB_EXPLORER (widget)->thumbnails;

  return thumbnails->len > 0
         && gtk_widget_grab_focus (((Thumbnail *) thumbnails->pdata[0])->button);
}

static void
gb_explorer_dispose (GObject *object)
{
  GbExplorer *self = GB_EXPLORER (object);

  g_clear_pointer (&self->worker, gb_worker_free);
  gb_widget_drop_menu (GTK_WIDGET (self));
  g_clear_pointer (&self->thumbnails, g_ptr_array_unref);
  G_OBJECT_CLASS (gb_explorer_parent_class)->dispose (object);
}

static void
gb_explorer_class_init (GbExplorerClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = gb_explorer_dispose;
  GTK_WIDGET_CLASS (klass)->grab_focus = gb_explorer_grab_focus;
}

static void
gb_explorer_init (GbExplorer *self)
{
  self->thumbnails = g_ptr_array_new ();
  self->list = gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 2, "gb-explorer", NULL);
  gtk_box_append (GTK_BOX (self),
                  g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child",
                                g_object_new (GTK_TYPE_VIEWPORT, "child", self->list,
                                              "scroll-to-focus", TRUE, NULL),
                                "hscrollbar-policy", GTK_POLICY_NEVER, "vexpand", TRUE, NULL));
  gb_widget_set_name (GTK_WIDGET (self), _ ("Graph Explorer"));
}

GtkWidget *
gb_explorer_new (void)
{
  return g_object_new (GB_TYPE_EXPLORER, "orientation", GTK_ORIENTATION_VERTICAL, "width-request",
                       170, "hexpand", FALSE, NULL);
}
