/* gb-grid-row.c: one visible line of a table, with a cell for each slot.
 *
 * Children are in screen order.  Accessible state is sent only when it changes, since each change
 * is a D-Bus message.
 */
#include "ui/table/gb-grid-row.h"

struct _GbGridRow
{
  GtkWidget parent_instance;

  const GbColumns *columns;
  GtkAccessibleRole cell_role;
  GPtrArray *cells;
  guint key; /* or GB_NO_SLOT */
  guint placed_key;
  char *name;
  int level;
  gboolean selected;
  int expanded;
};

G_DEFINE_FINAL_TYPE (GbGridRow, gb_grid_row, GTK_TYPE_WIDGET)

static void
place_child (GtkWidget *child, GtkAllocation allocation)
{
  /* GTK insists that a widget is measured before it is placed. */
  gtk_widget_measure (child, GTK_ORIENTATION_HORIZONTAL, -1, NULL, NULL, NULL, NULL);
  gtk_widget_size_allocate (child, &allocation, -1);
}

static void
gb_grid_row_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  GbGridRow *self = GB_GRID_ROW (widget);

  for (guint i = 0; i < self->cells->len && i < self->columns->n_slots; i++)
    {
      const GbSlot *slot = &self->columns->slots[i];
      int covered = i >= self->columns->first_datum ? self->columns->frozen : 0;
      int cell_width = i == self->key && i < self->columns->n_keys
                           ? gb_columns_get_label_width (self->columns, i)
                           : slot->width;

      place_child (self->cells->pdata[i], (GtkAllocation){ slot->x, 0, cell_width, height });
      gb_grid_cell_set_span (self->cells->pdata[i], MAX (covered - slot->x, 0),
                             MIN (width - slot->x, cell_width));
    }
}

static void
gb_grid_row_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  GbGridRow *self = GB_GRID_ROW (widget);
  int frozen = self->columns->frozen;
  guint i = 0;

  for (; frozen > 0 && i < self->columns->first_datum && i < self->cells->len; i++)
    gtk_widget_snapshot_child (widget, self->cells->pdata[i], snapshot);
  gtk_snapshot_push_clip (snapshot,
                          &GRAPHENE_RECT_INIT (frozen, 0, gtk_widget_get_width (widget) - frozen,
                                               gtk_widget_get_height (widget)));
  for (; i < self->cells->len; i++)
    gtk_widget_snapshot_child (widget, self->cells->pdata[i], snapshot);
  gtk_snapshot_pop (snapshot);
}

void
gb_grid_row_fit (GbGridRow *self)
{
  while (self->cells->len < self->columns->n_slots)
    {
      GtkWidget *cell = gb_grid_cell_new (self->cell_role);

      gtk_widget_set_focusable (cell, self->cell_role == GTK_ACCESSIBLE_ROLE_COLUMN_HEADER);
      gtk_widget_set_parent (cell, GTK_WIDGET (self));
      g_ptr_array_add (self->cells, cell);
    }
  g_ptr_array_set_size (self->cells, (int) self->columns->n_slots);
}

GbGridCell *
gb_grid_row_get_cell (GbGridRow *self, guint slot)
{
  return slot < self->cells->len ? self->cells->pdata[slot] : NULL;
}

void
gb_grid_row_set_key (GbGridRow *self, guint key)
{
  self->key = key;
}

guint
gb_grid_row_get_slot_at (GbGridRow *self, double x)
{
  guint slot = gb_columns_get_slot_at (self->columns, x);

  return slot < self->columns->n_keys ? MIN (slot, self->key) : slot;
}

void
gb_grid_row_describe (GbGridRow *self, const char *name, int level, gboolean selected, int expanded)
{
  GtkAccessible *accessible = GTK_ACCESSIBLE (self);

  if (g_strcmp0 (name, self->name) != 0 || level != self->level)
    {
      g_free (self->name);
      self->name = g_strdup (name);
      self->level = level;
      gtk_accessible_update_property (accessible, GTK_ACCESSIBLE_PROPERTY_LABEL, name,
                                      GTK_ACCESSIBLE_PROPERTY_LEVEL, level, -1);
    }
  if (selected != self->selected)
    {
      self->selected = selected;
      gtk_accessible_update_state (accessible, GTK_ACCESSIBLE_STATE_SELECTED, selected, -1);
      if (selected)
        gtk_widget_set_state_flags (GTK_WIDGET (self), GTK_STATE_FLAG_SELECTED, FALSE);
      else
        gtk_widget_unset_state_flags (GTK_WIDGET (self), GTK_STATE_FLAG_SELECTED);
    }
  if (expanded != self->expanded)
    {
      self->expanded = expanded;
      if (expanded == GTK_ACCESSIBLE_VALUE_UNDEFINED)
        gtk_accessible_reset_state (accessible, GTK_ACCESSIBLE_STATE_EXPANDED);
      else
        gtk_accessible_update_state (accessible, GTK_ACCESSIBLE_STATE_EXPANDED, expanded, -1);
    }
}

void
gb_grid_row_set_shown (GbGridRow *self, gboolean shown)
{
  if (gtk_widget_get_child_visible (GTK_WIDGET (self)) == shown)
    return;
  gtk_widget_set_child_visible (GTK_WIDGET (self), shown);
  /* GTK 4.8 would go on exposing the row. */
  gtk_accessible_update_state (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_STATE_HIDDEN, !shown, -1);
}

void
gb_grid_row_place (GbGridRow *self, int y, int width, int height, gboolean columns_moved)
{
  GtkWidget *widget = GTK_WIDGET (self);

  if (!gtk_widget_get_child_visible (widget))
    return;
  place_child (widget, (GtkAllocation){ 0, y, width, height });
  /* GTK skips a row whose own size is the same. */
  if (columns_moved || self->placed_key != self->key)
    {
      self->placed_key = self->key;
      gb_grid_row_size_allocate (widget, width, height, -1);
      gtk_widget_queue_draw (widget);
    }
}

static void
gb_grid_row_dispose (GObject *object)
{
  GbGridRow *self = GB_GRID_ROW (object);

  g_clear_pointer (&self->cells, g_ptr_array_unref);
  g_clear_pointer (&self->name, g_free);
  G_OBJECT_CLASS (gb_grid_row_parent_class)->dispose (object);
}

static void
gb_grid_row_class_init (GbGridRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = gb_grid_row_dispose;
  widget_class->size_allocate = gb_grid_row_size_allocate;
  widget_class->snapshot = gb_grid_row_snapshot;
  gtk_widget_class_set_css_name (widget_class, "gridrow");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_ROW);
}

static void
gb_grid_row_init (GbGridRow *self)
{
  self->cells = g_ptr_array_new_with_free_func ((GDestroyNotify) gtk_widget_unparent);
  self->expanded = GTK_ACCESSIBLE_VALUE_UNDEFINED;
  self->key = GB_NO_SLOT;
}

GbGridRow *
gb_grid_row_new (const GbColumns *columns, GtkAccessibleRole cell_role)
{
  GbGridRow *self = g_object_new (GB_TYPE_GRID_ROW, NULL);

  self->columns = columns;
  self->cell_role = cell_role;
  gb_grid_row_fit (self);
  return self;
}
