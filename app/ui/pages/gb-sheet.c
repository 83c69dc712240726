/* gb-sheet.c: the sheet's size, scrolling and focus.
 *
 * The children are the header and then the lines, in screen order.
 */
#include "ui/pages/gb-sheet-private.h"
#include "ui/widgets/gb-widgets.h"

#include <math.h>

#define INDENT 16
#define MEASURED_ROWS 1000
#define MAX_NATURAL_ROWS 40
#define MAX_NATURAL_WIDTH 460
#define MIN_WIDE_WIDTH 150

static const char *const scroll_properties[] = { "hadjustment", "vadjustment", "hscroll-policy",
                                                 "vscroll-policy" };

static gboolean
get_border (GtkScrollable *scrollable, GtkBorder *border)
{
  border->top = (gint16) GB_SHEET (scrollable)->header_height;
  return TRUE;
}

static void
init_scrollable (GtkScrollableInterface *iface)
{
  iface->get_border = get_border;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (GbSheet, gb_sheet, GTK_TYPE_WIDGET,
                               G_IMPLEMENT_INTERFACE (GTK_TYPE_SCROLLABLE, init_scrollable))

static GbCellLook
get_look (GbSheet *self, const GbSheetRow *row, guint column)
{
  GbColumnKind kind = gb_sheet_rows_column (self->records, column)->kind;
  GbCellLook look = { .right_aligned = kind == GB_COLUMN_NUMBER || kind == GB_COLUMN_WEIGHT };

  if (row != NULL && column == 0)
    {
      look.arrow = row->arrow;
      look.indent = (int) row->depth * INDENT;
    }
  if (row != NULL && kind == GB_COLUMN_WEIGHT)
    look.share = row->share;
  return look;
}

/* Laying out text is slow, so only a cell about as long as the longest so far is measured. */
static int
measure_column (GbSheet *self, guint column)
{
  GtkWidget *widget = GTK_WIDGET (self);
  int width = gb_measure_text (GTK_WIDGET (self->header),
                               gb_sheet_rows_column (self->records, column)->title);
  guint n_rows = gb_sheet_count_rows (self);
  gsize longest = 0;

  for (guint i = 0; i < MIN (n_rows, MEASURED_ROWS) && width < MAX_NATURAL_WIDTH; i++)
    {
      guint row = i < MEASURED_ROWS / 2 || n_rows < MEASURED_ROWS ? i : n_rows - MEASURED_ROWS + i;
      const char *text = gb_sheet_rows_get_cell (self->records, row, column);
      GbCellLook look = get_look (self, gb_sheet_rows_row (self->records, row), column);
      gsize length = strlen (text) + look.indent / 4;
      int lead = look.arrow != GB_ARROW_NONE ? look.indent + GB_ARROW_WIDTH : 0;

      if (length > longest || (n_rows <= MAX_NATURAL_ROWS && length + 4 > longest))
        width = MAX (width, lead + gb_measure_text (widget, text));
      longest = MAX (longest, length);
    }
  return MIN (width + 2 * GB_CELL_PADDING + 12, MAX_NATURAL_WIDTH);
}

static void
place_columns (GbSheet *self, int width)
{
  GtkAdjustment *across = self->adjustments[GTK_ORIENTATION_HORIZONTAL];
  GbSlot *slots = self->columns.slots;
  int spare = width, total = 0, x;

  for (guint i = 0; i < self->columns.n_slots; i++)
    {
      if (!self->is_measured)
        slots[i].natural = measure_column (self, i);
      spare -= slots[i].width = slots[i].natural;
    }
  self->is_measured = TRUE;
  for (guint i = 0; i < self->columns.n_slots; i++)
    {
      if (gb_sheet_rows_column (self->records, i)->kind == GB_COLUMN_WIDE && !self->is_manual)
        slots[i].width = MAX (slots[i].natural + spare, MIN_WIDE_WIDTH);
      total += slots[i].width;
    }

  gtk_adjustment_configure (across, MIN (gtk_adjustment_get_value (across), MAX (total - width, 0)),
                            0, MAX (total, width), 40, width / 2.0, width);
  x = -(int) gtk_adjustment_get_value (across);
  for (guint i = 0; i < self->columns.n_slots; x += slots[i++].width)
    slots[i].x = x;
}

static void
bind_line (GbSheet *self, GbGridRow *line, guint index)
{
  const GbSheetRow *row = gb_sheet_rows_row (self->records, index);
  guint first, n_selected = gb_sheet_get_selection (self, &first);
  int expanded = row->arrow == GB_ARROW_OPEN     ? TRUE
                 : row->arrow == GB_ARROW_CLOSED ? FALSE
                                                 : GTK_ACCESSIBLE_VALUE_UNDEFINED;

  for (guint i = 0; i < self->columns.n_slots; i++)
    {
      GbCellLook look = get_look (self, row, i);

      gb_grid_cell_set (gb_grid_row_get_cell (line, i),
                        gb_sheet_rows_get_cell (self->records, index, i), NULL, &look);
    }
  gb_grid_row_describe (line, gb_grid_cell_get_text (gb_grid_row_get_cell (line, 0)),
                        (int) row->depth + 1, index >= first && index - first < n_selected,
                        expanded);
}

static void
fit_line (GbSheet *self, GbGridRow *line)
{
  gb_grid_row_fit (line);
  for (guint i = 0; i < self->columns.n_slots; i++)
    {
      GtkWidget *cell = GTK_WIDGET (gb_grid_row_get_cell (line, i));
      gboolean is_link = gb_sheet_rows_column (self->records, i)->kind == GB_COLUMN_LINK;

      gtk_widget_set_css_classes (cell, (const char *[]){ is_link ? "gb-link" : NULL, NULL });
      gtk_widget_set_cursor_from_name (cell, is_link ? "pointer" : NULL);
    }
}

static void
bind_lines (GbSheet *self, double top)
{
  double page = MAX (self->n_lines, 1), upper = MAX (gb_sheet_count_rows (self), page);
  guint n_shown;

  top = CLAMP (top, 0, upper - page);
  self->top = (guint) round (top);
  self->is_allocating = TRUE;
  gtk_adjustment_configure (self->adjustments[GTK_ORIENTATION_VERTICAL], top, 0, upper, 1, page,
                            page);
  self->is_allocating = FALSE;

  n_shown = MIN (self->n_lines, gb_sheet_count_rows (self) - self->top);
  while (self->lines->len < n_shown)
    {
      GbGridRow *line = gb_grid_row_new (&self->columns, GTK_ACCESSIBLE_ROLE_GRID_CELL);

      g_object_set (line, "focusable", TRUE, "focus-on-click", FALSE, NULL);
      gtk_widget_set_parent (GTK_WIDGET (line), GTK_WIDGET (self));
      fit_line (self, line);
      g_ptr_array_add (self->lines, line);
    }
  for (guint i = 0; i < self->lines->len; i++)
    {
      gb_grid_row_set_shown (self->lines->pdata[i], i < n_shown);
      if (i < n_shown)
        bind_line (self, self->lines->pdata[i], self->top + i);
    }
}

static gboolean
has_focus_within (GtkWidget *widget)
{
  return gtk_widget_is_focus (widget) || gtk_widget_get_focus_child (widget) != NULL;
}

static void
scroll_to (GbSheet *self, double top)
{
  gboolean had_focus = has_focus_within (GTK_WIDGET (self));

  bind_lines (self, top);
  if (had_focus)
    gtk_widget_grab_focus (GTK_WIDGET (self));
  gtk_widget_queue_allocate (GTK_WIDGET (self));
}

static void
on_scrolled (GbSheet *self)
{
  if (!self->is_allocating)
    scroll_to (self, gtk_adjustment_get_value (self->adjustments[GTK_ORIENTATION_VERTICAL]));
}

static void
gb_sheet_measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                  int *natural, int *minimum_baseline, int *natural_baseline)
{
  GbSheet *self = GB_SHEET (widget);
  g_autoptr (PangoLayout) sample = gtk_widget_create_pango_layout (widget, "Xg");
  int n_rows = (int) CLAMP (gb_sheet_count_rows (self), 1, MAX_NATURAL_ROWS);

  pango_layout_get_pixel_size (sample, NULL, &self->line_height);
  self->line_height += 6;
  self->header_height = self->line_height + 6;
  *minimum = *natural = GB_MIN_COLUMN_WIDTH;
  if (orientation == GTK_ORIENTATION_VERTICAL)
    {
      *minimum = self->header_height + self->line_height;
      *natural = self->header_height + n_rows * self->line_height;
    }
}

static void
gb_sheet_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  GbSheet *self = GB_SHEET (widget);

  self->n_lines = MAX ((height - self->header_height) / MAX (self->line_height, 1), 1);
  self->is_allocating = TRUE;
  place_columns (self, width);
  bind_lines (self, gtk_adjustment_get_value (self->adjustments[GTK_ORIENTATION_VERTICAL]));
  gb_grid_row_place (self->header, 0, width, self->header_height, TRUE);
  for (int i = 0, y = self->header_height; i < (int) self->lines->len; i++, y += self->line_height)
    gb_grid_row_place (self->lines->pdata[i], y, width, self->line_height, TRUE);
}

static gboolean
gb_sheet_grab_focus (GtkWidget *widget)
{
  GbSheet *self = GB_SHEET (widget);
  guint line = self->cursor - self->top;

  if (self->cursor != GB_SHEET_NO_ROW && line < MIN (self->n_lines, self->lines->len))
    return gtk_widget_grab_focus (self->lines->pdata[line]);
  return GTK_WIDGET_CLASS (gb_sheet_parent_class)->grab_focus (widget);
}

/* The whole sheet is one stop for Tab. */
static gboolean
gb_sheet_focus (GtkWidget *widget, GtkDirectionType direction)
{
  return !has_focus_within (widget) && gtk_widget_grab_focus (widget);
}

void
gb_sheet_select (GbSheet *self, guint anchor, guint cursor)
{
  double top = self->top;

  self->anchor = anchor;
  self->cursor = cursor;
  if (cursor != GB_SHEET_NO_ROW && self->n_lines > 0)
    top = CLAMP (top, cursor + 1.0 - self->n_lines, cursor);
  scroll_to (self, top);
  if (cursor != GB_SHEET_NO_ROW)
    g_signal_emit_by_name (self, "picked", gb_sheet_get_picked (self));
}

void
gb_sheet_pick (GbSheet *self, guint row)
{
  row = row < gb_sheet_count_rows (self) ? row : GB_SHEET_NO_ROW;
  gb_sheet_select (self, row, row);
}

const GbSheetRow *
gb_sheet_get_picked (GbSheet *self)
{
  return self->cursor != GB_SHEET_NO_ROW ? gb_sheet_rows_row (self->records, self->cursor) : NULL;
}

guint
gb_sheet_get_selection (GbSheet *self, guint *first)
{
  *first = MIN (self->anchor, self->cursor);
  return self->cursor != GB_SHEET_NO_ROW ? MAX (self->anchor, self->cursor) - *first + 1 : 0;
}

GbSheetRows *
gb_sheet_get_records (GbSheet *self)
{
  return self->records;
}

void
gb_sheet_set_records (GbSheet *self, GbSheetRows *records, gboolean keep_place)
{
  GbSheetRows *old = self->records;
  guint n_slots = records != NULL ? MIN (records->columns->len, GB_SHEET_MAX_COLUMNS) : 0;

  self->records = records != NULL ? g_atomic_rc_box_acquire (records) : NULL;
  g_clear_pointer (&old, gb_sheet_rows_unref);
  if (!keep_place || !self->is_manual || n_slots != self->columns.n_slots)
    self->is_manual = self->is_measured = FALSE;
  if (!keep_place || self->cursor >= gb_sheet_count_rows (self))
    self->cursor = GB_SHEET_NO_ROW;
  self->anchor = self->cursor;
  self->resized = GB_NO_SLOT;
  self->columns.n_slots = n_slots;

  gb_grid_row_fit (self->header);
  for (guint i = 0; i < n_slots; i++)
    {
      GbGridCell *cell = gb_grid_row_get_cell (self->header, i);
      GbCellLook look = get_look (self, NULL, i);

      gtk_widget_set_focusable (GTK_WIDGET (cell), FALSE);
      gb_grid_cell_set (cell, gb_sheet_rows_column (records, i)->title, NULL, &look);
    }
  for (guint i = 0; i < self->lines->len; i++)
    fit_line (self, self->lines->pdata[i]);
  scroll_to (self, keep_place ? self->top : 0);
  if (!keep_place)
    gtk_adjustment_set_value (self->adjustments[GTK_ORIENTATION_HORIZONTAL], 0);

  /* Even a hidden scrollbar asks for more height than one row needs. */
  g_object_set (gtk_widget_get_parent (GTK_WIDGET (self)), "vscrollbar-policy",
                gb_sheet_count_rows (self) > 1 ? GTK_POLICY_AUTOMATIC : GTK_POLICY_EXTERNAL, NULL);
  gtk_widget_queue_resize (GTK_WIDGET (self));
}

static void
gb_sheet_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GbSheet *self = GB_SHEET (object);
  GtkAdjustment *given;

  if (id > G_N_ELEMENTS (self->adjustments) || (given = g_value_get_object (value)) == NULL)
    return;
  if (self->adjustments[id - 1] != NULL)
    g_signal_handlers_disconnect_by_data (self->adjustments[id - 1], self);
  g_set_object (&self->adjustments[id - 1], given);
  g_signal_connect_object (given, "value-changed", G_CALLBACK (on_scrolled), self,
                           G_CONNECT_SWAPPED);
}

static void
gb_sheet_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GbSheet *self = GB_SHEET (object);

  if (id > G_N_ELEMENTS (self->adjustments))
    g_value_set_enum (value, GTK_SCROLL_MINIMUM);
  else
    g_value_set_object (value, self->adjustments[id - 1]);
}

static void
gb_sheet_dispose (GObject *object)
{
  GbSheet *self = GB_SHEET (object);
  GtkWidget *child;

  self->is_allocating = TRUE;
  g_ptr_array_set_size (self->lines, 0);
  while ((child = gtk_widget_get_last_child (GTK_WIDGET (self))) != NULL)
    gtk_widget_unparent (child);
  g_clear_object (&self->adjustments[0]);
  g_clear_object (&self->adjustments[1]);
  G_OBJECT_CLASS (gb_sheet_parent_class)->dispose (object);
}

static void
gb_sheet_finalize (GObject *object)
{
  GbSheet *self = GB_SHEET (object);

  g_clear_pointer (&self->records, gb_sheet_rows_unref);
  g_ptr_array_unref (self->lines);
  g_free (self->columns.slots);
  G_OBJECT_CLASS (gb_sheet_parent_class)->finalize (object);
}

static void
gb_sheet_class_init (GbSheetClass *klass)
{
  static const char *const signals[] = { "picked", "activated", "toggled" };
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = gb_sheet_get_property;
  object_class->set_property = gb_sheet_set_property;
  object_class->finalize = gb_sheet_finalize;
  object_class->dispose = gb_sheet_dispose;
  widget_class->measure = gb_sheet_measure;
  widget_class->size_allocate = gb_sheet_size_allocate;
  widget_class->grab_focus = gb_sheet_grab_focus;
  widget_class->focus = gb_sheet_focus;
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_TREE_GRID);
  gtk_widget_class_set_css_name (widget_class, "summarytable");

  for (guint i = 0; i < G_N_ELEMENTS (scroll_properties); i++)
    g_object_class_override_property (object_class, i + 1, scroll_properties[i]);
  for (guint i = 0; i < G_N_ELEMENTS (signals); i++)
    g_signal_new (signals[i], GB_TYPE_SHEET, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                  G_TYPE_POINTER);
}

static void
gb_sheet_init (GbSheet *self)
{
  self->columns.slots = g_new0 (GbSlot, GB_SHEET_MAX_COLUMNS);
  self->lines = g_ptr_array_new ();
  self->cursor = self->anchor = GB_SHEET_NO_ROW;
  self->resized = GB_NO_SLOT;
  self->header = gb_grid_row_new (&self->columns, GTK_ACCESSIBLE_ROLE_COLUMN_HEADER);
  gtk_widget_add_css_class (GTK_WIDGET (self->header), "header");
  gtk_widget_set_parent (GTK_WIDGET (self->header), GTK_WIDGET (self));
  gb_sheet_init_input (self);
}

GbSheet *
gb_sheet_new (const char *name, GtkWidget **frame)
{
  GbSheet *self = g_object_new (GB_TYPE_SHEET, "focusable", TRUE, "has-tooltip", TRUE, "overflow",
                                GTK_OVERFLOW_HIDDEN, NULL);

  gb_widget_set_name (GTK_WIDGET (self), name);
  *frame = g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self, "propagate-natural-height", TRUE,
                         "hexpand", TRUE, "overlay-scrolling", FALSE, NULL);
  return self;
}
