/* gb-legend.c: the legend under a timeline, where it takes no width from it.  Rows are reused, so
 * the focus outlives a refresh. */
#include "ui/graph/gb-legend.h"

#include "draw/gb-axis.h"
#include "draw/gb-timeline.h"
#include "ui/graph/gb-canvas.h"
#include "ui/widgets/gb-widgets.h"

#define MAX_ROWS (GB_PLOT_MAX_LINES + 2)
#define MAX_TITLE_BYTES 1000

typedef struct
{
  GbLegend *legend;
  GtkWidget *button;
  GtkWidget *swatch;
  GtkWidget *title;
  GtkWidget *value;
  GbLegendEntry entry; /* without its pointers */
  char *name;
} Row;

struct _GbLegend
{
  GtkBox parent_instance;
  GtkWidget *heading;
  Row rows[MAX_ROWS];
  guint n_rows;
  gboolean is_refreshing;
};

G_DEFINE_FINAL_TYPE (GbLegend, gb_legend, GTK_TYPE_BOX)

static void
request (Row *row, gboolean alone)
{
  GbLegend *self = row->legend;
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) hidden = NULL;
  gboolean is_alone = !row->entry.hidden;

  for (Row *other = self->rows; other < self->rows + self->n_rows; other++)
    is_alone &= other == row || other->entry.hidden;
  for (Row *other = self->rows; other < self->rows + self->n_rows; other++)
    if (alone ? other != row && !is_alone : other->entry.hidden != (other == row))
      g_strv_builder_add (builder, other->name);
  hidden = g_strv_builder_end (builder);
  g_signal_emit_by_name (self, "changed", hidden);
}

static void
on_toggled (Row *row)
{
  if (!row->legend->is_refreshing)
    request (row, FALSE);
}

static void
on_pressed (GtkGesture *gesture, int n_presses, double x, double y, Row *row)
{
  GdkModifierType state =
      gtk_event_controller_get_current_event_state (GTK_EVENT_CONTROLLER (gesture));

  if ((state & GDK_CONTROL_MASK) != 0
      || gtk_gesture_single_get_current_button (GTK_GESTURE_SINGLE (gesture))
             == GDK_BUTTON_SECONDARY)
    {
      gtk_gesture_set_state (gesture, GTK_EVENT_SEQUENCE_CLAIMED);
      request (row, TRUE);
    }
}

static void
draw_swatch (GbPainter *painter, GbRect area, gpointer data)
{
  Row *row = data;

  gb_painter_fill (painter, area, 2.5, gb_legend_entry_get_color (&row->entry, painter->palette),
                   row->entry.hidden ? 0.25 : 1);
}

static GtkWidget *
build_row (GbLegend *self, Row *row)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  GtkGesture *click = gtk_gesture_click_new ();

  row->legend = self;
  row->swatch = gb_canvas_new (NULL, draw_swatch, NULL, row);
  gtk_widget_set_size_request (row->swatch, 10, 10);
  gtk_widget_set_valign (row->swatch, GTK_ALIGN_CENTER);
  row->title = g_object_new (GTK_TYPE_LABEL, "xalign", 0.f, "max-width-chars", 30, "width-chars", 4,
                             "single-line-mode", TRUE, NULL);
  row->value = gtk_label_new (NULL);
  gtk_widget_add_css_class (row->value, "dim-label");
  gtk_box_append (GTK_BOX (box), row->swatch);
  gtk_box_append (GTK_BOX (box), row->title);
  gtk_box_append (GTK_BOX (box), row->value);

  row->button = g_object_new (GTK_TYPE_TOGGLE_BUTTON, "child", box, "has-frame", FALSE, "halign",
                              GTK_ALIGN_START, "focus-on-click", FALSE, NULL);
  g_signal_connect_swapped (row->button, "toggled", G_CALLBACK (on_toggled), row);
  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (click), 0);
  gtk_event_controller_set_propagation_phase (GTK_EVENT_CONTROLLER (click), GTK_PHASE_CAPTURE);
  g_signal_connect (click, "pressed", G_CALLBACK (on_pressed), row);
  gtk_widget_add_controller (row->button, GTK_EVENT_CONTROLLER (click));
  return row->button;
}

static void
fill_row (Row *row, const GbLegendEntry *entry, const GbSeries *series)
{
  g_autofree char *title =
      g_utf8_make_valid (entry->title, strnlen (entry->title, MAX_TITLE_BYTES));
  g_autofree char *value = gb_axis_format_value (entry->summary, series->type, series->is_estimate);
  g_autofree char *wrapped = gb_widget_dup_tip (title);
  g_autofree char *tip =
      g_strdup_printf (_ ("%s\nClick to hide or show it, right-click to show it alone"), wrapped);

  g_free (row->name);
  row->name = g_strdup (entry->name);
  row->entry =
      (GbLegendEntry){ .slot = entry->slot, .is_total = entry->is_total, .hidden = entry->hidden };
  gtk_label_set_text (GTK_LABEL (row->title), title);
  gtk_label_set_ellipsize (GTK_LABEL (row->title), gb_painter_choose_cut (title));
  gtk_label_set_text (GTK_LABEL (row->value), value);
  gtk_widget_set_tooltip_text (row->button, tip);
  gtk_toggle_button_set_active (GTK_TOGGLE_BUTTON (row->button), !entry->hidden);
  gtk_accessible_update_property (GTK_ACCESSIBLE (row->button), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  title, GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, value, -1);
  gb_canvas_invalidate (GB_CANVAS (row->swatch));
}

void
gb_legend_show (GbLegend *self, const GbSeries *series, const GArray *entries)
{
  /* The graph itself says all that a legend of one line could. */
  self->n_rows =
      series != NULL
              && (entries->len > 1
                  || (entries->len == 1 && g_array_index (entries, GbLegendEntry, 0).hidden))
          ? MIN (entries->len, MAX_ROWS)
          : 0;
  gtk_widget_set_visible (GTK_WIDGET (self), self->n_rows > 0);
  gtk_label_set_text (GTK_LABEL (self->heading),
                      self->n_rows > 0 ? gb_timeline_get_summary_title (series) : "");
  self->is_refreshing = TRUE;
  for (guint i = 0; i < MAX_ROWS; i++)
    {
      if (series != NULL && i < self->n_rows)
        fill_row (&self->rows[i], &g_array_index (entries, GbLegendEntry, i), series);
      gtk_widget_set_visible (gtk_widget_get_parent (self->rows[i].button), i < self->n_rows);
    }
  self->is_refreshing = FALSE;
}

gboolean
gb_legend_focus (GbLegend *self)
{
  return self->n_rows > 0 && gtk_widget_grab_focus (self->rows[0].button);
}

static void
gb_legend_finalize (GObject *object)
{
  for (guint i = 0; i < MAX_ROWS; i++)
    g_free (GB_LEGEND (object)->rows[i].name);
  G_OBJECT_CLASS (gb_legend_parent_class)->finalize (object);
}

static void
gb_legend_class_init (GbLegendClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gb_legend_finalize;
  gtk_widget_class_set_css_name (GTK_WIDGET_CLASS (klass), "gblegend");
  g_signal_new ("changed", GB_TYPE_LEGEND, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                G_TYPE_STRV);
}

static void
gb_legend_init (GbLegend *self)
{
  GtkFlowBox *list =
      g_object_new (GTK_TYPE_FLOW_BOX, "selection-mode", GTK_SELECTION_NONE, "hexpand", TRUE,
                    "accessible-role", GTK_ACCESSIBLE_ROLE_GROUP, "min-children-per-line", 3,
                    "max-children-per-line", MAX_ROWS, NULL);

  self->heading = g_object_new (GTK_TYPE_LABEL, "xalign", 1.f, "valign", GTK_ALIGN_START, NULL);
  gtk_widget_add_css_class (self->heading, "dim-label");
  for (guint i = 0; i < MAX_ROWS; i++)
    gtk_flow_box_append (list, g_object_new (GTK_TYPE_FLOW_BOX_CHILD, "child",
                                             build_row (self, &self->rows[i]), "focusable", FALSE,
                                             "accessible-role", GTK_ACCESSIBLE_ROLE_GROUP, NULL));
  gtk_box_append (GTK_BOX (self), self->heading);
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (list));
}

GtkWidget *
gb_legend_new (void)
{
  return g_object_new (GB_TYPE_LEGEND, "orientation", GTK_ORIENTATION_HORIZONTAL, "visible", FALSE,
                       NULL);
}
