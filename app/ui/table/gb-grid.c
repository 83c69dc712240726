/* gb-grid.c: the table widget: its size, scrolling and focus.
 *
 * The children are the header, the lines and the totals, in that order, so that accessible order is
 * screen order.  The line that shows the cursor has the focus; while there is none, the table has.
 */
#include "ui/table/gb-grid.h"

#include "ui/table/gb-grid-input.h"

#include <math.h>

#define MAX_NATURAL_LINES 40
#define FOLLOW_MARGIN 3 /* lines kept in sight beyond the cursor */

enum
{
  PROP_HADJUSTMENT = 1,
  PROP_VADJUSTMENT,
  PROP_HSCROLL_POLICY,
  PROP_VSCROLL_POLICY,
  PROP_ROWS,
};

struct _GbGrid
{
  GtkWidget parent_instance;

  GbGridLines shown;
  GbGridHeader head;
  char *tree_id;
  GtkAdjustment *adjustments[2]; /* by GtkOrientation */
  gboolean allocating;
  guint scroll_tick;
};

static gboolean
gb_grid_get_border (GtkScrollable *scrollable, GtkBorder *border)
{
  *border = (GtkBorder){ .top = (gint16) GB_GRID (scrollable)->shown.header_height };
  return TRUE;
}

static void
gb_grid_scrollable_init (GtkScrollableInterface *iface)
{
  iface->get_border = gb_grid_get_border;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (GbGrid, gb_grid, GTK_TYPE_WIDGET,
                               G_IMPLEMENT_INTERFACE (GTK_TYPE_SCROLLABLE, gb_grid_scrollable_init))

static guint64
count_rows (GbGrid *self)
{
  const GbVisibleRows *sight = gb_row_source_get_visible (self->shown.rows);

  return sight != NULL ? sight->page->n_total : 0;
}

/* Shows the rows that the scrollbar asks for if they are at hand, and else some that are. */
static void
update_top (GbGrid *self)
{
  const GbVisibleRows *sight = gb_row_source_get_visible (self->shown.rows);
  guint64 wanted = (guint64) round (gtk_adjustment_get_value (self->adjustments[1]));
  guint64 first, end, last_top;

  if (self->shown.rows != NULL)
    gb_row_source_set_window (self->shown.rows, wanted, self->shown.n_lines);
  if (sight == NULL)
    return;
  first = sight->page->first;
  end = first + sight->page->n_rows;
  last_top = MAX (first, end - MIN (end, self->shown.n_lines));
  self->shown.top =
      wanted >= first && wanted <= last_top ? wanted : CLAMP (self->shown.top, first, last_top);
}

static void
configure_rows (GbGrid *self, double top)
{
  double page = MAX (self->shown.n_lines, 1);
  double upper = MAX ((double) count_rows (self), page);

  gtk_adjustment_configure (self->adjustments[1], CLAMP (top, 0, upper - page), 0, upper, 1, page,
                            page);
}

static void
add_lines (GbGrid *self)
{
  while (self->shown.lines->len < MIN (self->shown.n_lines, count_rows (self)))
    {
      GbGridRow *line = gb_grid_row_new (&self->shown.columns, GTK_ACCESSIBLE_ROLE_GRID_CELL);

      gtk_widget_set_focusable (GTK_WIDGET (line), TRUE);
      gtk_widget_set_focus_on_click (GTK_WIDGET (line), FALSE);
      gtk_widget_insert_before (GTK_WIDGET (line), GTK_WIDGET (self),
                                GTK_WIDGET (self->shown.totals));
      g_ptr_array_add (self->shown.lines, line);
    }
}

static void
measure_lines (GbGrid *self)
{
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), "Xg");
  int height;

  pango_layout_get_pixel_size (layout, NULL, &height);
  self->shown.line_height = height + 6;
  self->shown.header_height = height + 12;
}

static void
gb_grid_measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                 int *natural, int *minimum_baseline, int *natural_baseline)
{
  GbGrid *self = GB_GRID (widget);

  measure_lines (self);
  *minimum = self->shown.header_height + self->shown.line_height
             + gb_grid_lines_get_footer_height (&self->shown);
  *natural =
      *minimum
      + ((int) CLAMP (count_rows (self), 1, MAX_NATURAL_LINES) - 1) * self->shown.line_height;
  if (orientation == GTK_ORIENTATION_HORIZONTAL)
    *minimum = *natural = GB_MIN_COLUMN_WIDTH;
}

/* TRUE if any moved. */
static gboolean
place_columns (GbGrid *self, int width)
{
  GtkAdjustment *across = self->adjustments[0];
  g_autofree GbSlot *old =
      g_memdup2 (self->shown.columns.slots, self->shown.columns.n_slots * sizeof *old);
  double scroll = gtk_adjustment_get_value (across);

  gb_columns_place (&self->shown.columns, width, (int) scroll);
  gtk_adjustment_configure (across, MIN (scroll, MAX (self->shown.columns.total - width, 0)), 0,
                            MAX (self->shown.columns.total, width), 40, width / 2.0, width);

  for (guint i = 0; i < self->shown.columns.n_slots; i++)
    if (old[i].x != self->shown.columns.slots[i].x
        || old[i].width != self->shown.columns.slots[i].width)
      return TRUE;
  return FALSE;
}

static void
gb_grid_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  GbGrid *self = GB_GRID (widget);
  gboolean moved;
  int footer;

  measure_lines (self);
  footer = gb_grid_lines_get_footer_height (&self->shown);
  self->shown.n_lines =
      MAX ((height - self->shown.header_height - footer) / self->shown.line_height, 1);
  self->allocating = TRUE;
  configure_rows (self, gtk_adjustment_get_value (self->adjustments[1]));
  update_top (self);
  add_lines (self);
  if (self->head.drag == GB_DRAG_NONE)
    gb_grid_lines_measure_columns (&self->shown);
  moved = place_columns (self, width);
  gb_grid_lines_bind (&self->shown);
  self->allocating = FALSE;

  gb_grid_row_place (self->shown.header, 0, width, self->shown.header_height, moved);
  for (guint i = 0; i < self->shown.lines->len; i++)
    gb_grid_row_place (self->shown.lines->pdata[i],
                       self->shown.header_height + (int) i * self->shown.line_height, width,
                       self->shown.line_height, moved);
  gb_grid_row_place (self->shown.totals, height - footer, width, footer, moved);
}

static void
gb_grid_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  static const GdkRGBA gold = { 0.93f, 0.71f, 0.13f, 1 };
  GbGrid *self = GB_GRID (widget);

  GTK_WIDGET_CLASS (gb_grid_parent_class)->snapshot (widget, snapshot);
  if (self->shown.columns.bar != GB_NO_SLOT)
    {
      int x = self->shown.columns.slots[self->shown.columns.bar].x;

      gtk_snapshot_append_color (
          snapshot, &gold, &GRAPHENE_RECT_INIT (x, 0, GB_BAR_WIDTH, self->shown.header_height));
      gtk_snapshot_append_color (
          snapshot, &gold,
          &GRAPHENE_RECT_INIT (x + 2, 0, GB_BAR_WIDTH - 4, gtk_widget_get_height (widget)));
    }
  gb_grid_header_snapshot_drag (&self->head, snapshot);
}

static gboolean
gb_grid_grab_focus (GtkWidget *widget)
{
  GbGrid *self = GB_GRID (widget);
  const GbVisibleRows *sight = gb_row_source_get_visible (self->shown.rows);
  GtkWidget *target = GTK_WIDGET (gb_grid_row_get_cell (self->shown.header, self->head.focus));

  if (target == NULL && sight != NULL)
    target = GTK_WIDGET (gb_grid_lines_find_row (&self->shown, sight->cursor));
  if (target != NULL && gtk_widget_get_child_visible (target))
    return gtk_widget_is_focus (target) || gtk_widget_grab_focus (target);
  return GTK_WIDGET_CLASS (gb_grid_parent_class)->grab_focus (widget);
}

static gboolean
holds_focus (GbGrid *self)
{
  GtkWidget *widget = GTK_WIDGET (self);

  return gtk_widget_is_focus (widget) || gtk_widget_get_focus_child (widget) != NULL;
}

/* The whole table is one stop for Tab. */
static gboolean
gb_grid_focus (GtkWidget *widget, GtkDirectionType direction)
{
  GbGrid *self = GB_GRID (widget);

  self->head.focus = GB_NO_SLOT;
  return !holds_focus (self) && gtk_widget_grab_focus (widget);
}

static void
sync_focus (GbGrid *self)
{
  if (holds_focus (self))
    gtk_widget_grab_focus (GTK_WIDGET (self));
}

static void
refresh (GbGrid *self)
{
  if (self->allocating)
    return;
  update_top (self);
  add_lines (self);
  gb_grid_lines_bind (&self->shown);
  sync_focus (self);
  gtk_widget_queue_allocate (GTK_WIDGET (self));
}

static gboolean
on_scroll_tick (GtkWidget *widget, GdkFrameClock *clock, gpointer unused)
{
  GB_GRID (widget)->scroll_tick = 0;
  refresh (GB_GRID (widget));
  return G_SOURCE_REMOVE;
}

/* However many turns of the wheel come before a frame, the cells are filled once. */
static void
on_scrolled (GbGrid *self)
{
  if (self->scroll_tick == 0 && !self->allocating)
    self->scroll_tick =
        gtk_widget_add_tick_callback (GTK_WIDGET (self), on_scroll_tick, NULL, NULL);
}

static double
follow_cursor (GbGrid *self, double top, double cursor)
{
  double lines = self->shown.n_lines;
  double margin = MIN (FOLLOW_MARGIN, floor (lines / 3));

  if (cursor < top - lines || cursor > top + 2 * lines)
    return cursor - floor (lines / 2);
  return CLAMP (top, cursor + 1 + margin - lines, cursor - margin);
}

static void
on_rows_changed (GbGrid *self)
{
  const GbVisibleRows *sight = gb_row_source_get_visible (self->shown.rows);
  double top = gtk_adjustment_get_value (self->adjustments[1]);

  if (sight != NULL)
    {
      if (g_strcmp0 (sight->tree_id, self->tree_id) != 0)
        top = 0;
      g_free (self->tree_id);
      self->tree_id = g_strdup (sight->tree_id);
      if (sight->follow && self->shown.n_lines > 0)
        top = follow_cursor (self, top, (double) sight->cursor);

      if (gb_columns_set (&self->shown.columns, sight->headings))
        {
          self->head.drag = GB_DRAG_NONE;
          for (GtkWidget *line = gtk_widget_get_first_child (GTK_WIDGET (self)); line != NULL;
               line = gtk_widget_get_next_sibling (line))
            gb_grid_row_fit (GB_GRID_ROW (line));
        }
    }
  configure_rows (self, top);
  refresh (self);
  if (self->shown.columns.bar == GB_NO_SLOT)
    gtk_widget_queue_resize (GTK_WIDGET (self));
}

static void
set_adjustment (GbGrid *self, GtkOrientation orientation, GtkAdjustment *adjustment)
{
  GtkAdjustment **slot = &self->adjustments[orientation];

  if (*slot != NULL)
    g_signal_handlers_disconnect_by_data (*slot, self);
  g_clear_object (slot);
  *slot =
      g_object_ref_sink (adjustment != NULL ? adjustment : gtk_adjustment_new (0, 0, 0, 0, 0, 0));
  g_signal_connect_object (*slot, "value-changed", G_CALLBACK (on_scrolled), self,
                           G_CONNECT_SWAPPED);
}

static void
gb_grid_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  if (id == PROP_ROWS && g_set_object (&GB_GRID (object)->shown.rows, g_value_get_object (value)))
    g_signal_connect_object (g_value_get_object (value), "changed", G_CALLBACK (on_rows_changed),
                             object, G_CONNECT_SWAPPED);
  else if (id == PROP_HADJUSTMENT || id == PROP_VADJUSTMENT)
    set_adjustment (GB_GRID (object), id - PROP_HADJUSTMENT, g_value_get_object (value));
}

static void
gb_grid_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  if (id == PROP_HADJUSTMENT || id == PROP_VADJUSTMENT)
    g_value_set_object (value, GB_GRID (object)->adjustments[id - PROP_HADJUSTMENT]);
  else if (id == PROP_ROWS)
    g_value_set_object (value, GB_GRID (object)->shown.rows);
  else
    g_value_set_enum (value, GTK_SCROLL_MINIMUM);
}

static void
gb_grid_dispose (GObject *object)
{
  GbGrid *self = GB_GRID (object);

  for (guint i = 0; i < G_N_ELEMENTS (self->adjustments); i++)
    if (self->adjustments[i] != NULL)
      g_signal_handlers_disconnect_by_data (self->adjustments[i], self);
  if (self->shown.rows != NULL)
    g_signal_handlers_disconnect_by_data (self->shown.rows, self);
  g_ptr_array_set_size (self->shown.lines, 0);
  for (GtkWidget *line; (line = gtk_widget_get_first_child (GTK_WIDGET (self))) != NULL;)
    gtk_widget_unparent (line);
  G_OBJECT_CLASS (gb_grid_parent_class)->dispose (object);
}

static void
gb_grid_finalize (GObject *object)
{
  GbGrid *self = GB_GRID (object);

  g_clear_object (&self->adjustments[0]);
  g_clear_object (&self->adjustments[1]);
  g_clear_object (&self->shown.rows);
  g_ptr_array_unref (self->shown.lines);
  gb_columns_clear (&self->shown.columns);
  g_free (self->tree_id);
  g_free (self->shown.found);
  G_OBJECT_CLASS (gb_grid_parent_class)->finalize (object);
}

static void
gb_grid_class_init (GbGridClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  object_class->set_property = gb_grid_set_property;
  object_class->get_property = gb_grid_get_property;
  object_class->dispose = gb_grid_dispose;
  object_class->finalize = gb_grid_finalize;
  widget_class->measure = gb_grid_measure;
  widget_class->size_allocate = gb_grid_size_allocate;
  widget_class->snapshot = gb_grid_snapshot;
  widget_class->focus = gb_grid_focus;
  widget_class->grab_focus = gb_grid_grab_focus;

  g_object_class_override_property (object_class, PROP_HADJUSTMENT, "hadjustment");
  g_object_class_override_property (object_class, PROP_VADJUSTMENT, "vadjustment");
  g_object_class_override_property (object_class, PROP_HSCROLL_POLICY, "hscroll-policy");
  g_object_class_override_property (object_class, PROP_VSCROLL_POLICY, "vscroll-policy");
  g_object_class_install_property (
      object_class, PROP_ROWS,
      g_param_spec_object ("rows", NULL, NULL, GB_TYPE_ROW_SOURCE, G_PARAM_READWRITE));
  gtk_widget_class_set_css_name (widget_class, "gbgrid");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_TREE_GRID);

  g_signal_new ("move-requested", GB_TYPE_GRID, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                2, G_TYPE_UINT, G_TYPE_UINT);
  g_signal_new ("header-menu", GB_TYPE_GRID, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 3,
                G_TYPE_UINT, G_TYPE_DOUBLE, G_TYPE_DOUBLE);
  g_signal_new ("row-menu", GB_TYPE_GRID, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 3,
                G_TYPE_UINT64, G_TYPE_DOUBLE, G_TYPE_DOUBLE);
  g_signal_new ("row-activated", GB_TYPE_GRID, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                0);
  g_signal_new ("sort-requested", GB_TYPE_GRID, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                1, G_TYPE_UINT);
}

static GbGridRow *
add_fixed_line (GbGrid *self, GtkAccessibleRole cell_role, const char *css_class)
{
  GbGridRow *line = gb_grid_row_new (&self->shown.columns, cell_role);

  gtk_widget_add_css_class (GTK_WIDGET (line), css_class);
  gtk_widget_set_parent (GTK_WIDGET (line), GTK_WIDGET (self));
  return line;
}

static void
gb_grid_init (GbGrid *self)
{
  GtkWidget *widget = GTK_WIDGET (self);

  gb_columns_init (&self->shown.columns);
  self->shown.lines = g_ptr_array_new ();
  self->shown.header = add_fixed_line (self, GTK_ACCESSIBLE_ROLE_COLUMN_HEADER, "header");
  self->shown.totals = add_fixed_line (self, GTK_ACCESSIBLE_ROLE_GRID_CELL, "totals");
  gtk_widget_set_focusable (widget, TRUE);
  gtk_widget_set_overflow (widget, GTK_OVERFLOW_HIDDEN);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_MULTI_SELECTABLE,
                                  TRUE, -1);
  gb_grid_header_init (&self->head, widget, &self->shown);
  gb_grid_input_install (&self->head);
}

GbColumns *
gb_grid_get_columns (GbGrid *self)
{
  return &self->shown.columns;
}

void
gb_grid_set_found (GbGrid *self, const char *text)
{
  g_free (self->shown.found);
  self->shown.found = g_strdup (text);
  gb_grid_lines_bind (&self->shown);
}

void
gb_grid_focus_part (GbGrid *self, gboolean header)
{
  gb_grid_header_focus (&self->head, header && self->shown.columns.n_slots > 0 ? 0 : GB_NO_SLOT);
}
