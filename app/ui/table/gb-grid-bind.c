/* gb-grid-bind.c: fills the summary table's widgets from the page at hand. */
#include "ui/table/gb-grid-private.h"

#define INDENT_STEP 14
#define MIN_INDENT_STEP 4
#define MAX_NATURAL_WIDTH 340
#define MAX_LAST_KEY_WIDTH 520

/* How the levels on screen share the room that a key column has for indenting. */
typedef struct
{
  guint skipped;
  int step;
  int room;
} Indenting;

int
gb_grid_get_sort_direction (GbGrid *self, guint slot)
{
  const GbVisibleRows *sight = gb_row_loader_get_visible (self->feed);
  const GbSlot *column = &self->columns.slots[slot];
  const char *sort = sight->question->view->sort;

  if (column->id == NULL)
    return 0;
  if (sort != NULL)
    return !g_str_equal (sort + (sort[0] == '-'), column->id) ? 0 : sort[0] == '-' ? -1 : 1;
  return -(self->columns.bar > 0 && slot > self->columns.bar
           && column->field.column == sight->weight.column
           && column->field.aggregate == sight->weight.aggregate);
}

static void
bind_header (GbGrid *self)
{
  gb_grid_row_describe (self->header, _ ("Column headers"), 1, FALSE,
                        GTK_ACCESSIBLE_VALUE_UNDEFINED);
  for (guint i = 0; i < self->columns.n_slots; i++)
    {
      const GbSlot *slot = &self->columns.slots[i];
      int direction = gb_grid_get_sort_direction (self, i);
      GbCellLook look = { .right_aligned = slot->right_aligned, .mute = slot->id == NULL };

      if (direction != 0)
        look.arrow = direction > 0 ? GB_ARROW_ASCENDING : GB_ARROW_DESCENDING;
      gb_grid_cell_set (gb_grid_row_get_cell (self->header, i), slot->title, NULL, &look);
    }
}

/* In a comparison, growth has a sign as shrinkage does. */
static char *
dup_cell_text (GbGrid *self, guint slot, const GbCell *cell)
{
  const GbField *field = &self->columns.slots[slot].field;
  GbType type = field->column != NULL ? gb_field_get_type (field) : GB_TYPE_TEXT;
  gboolean grew = gb_row_loader_get_visible (self->feed)->question->baseline.trace != NULL
                  && (type == GB_TYPE_BYTES || type == GB_TYPE_COUNT)
                  && g_ascii_strtod (cell->plain, NULL) > 0;

  return g_strconcat (grew ? "+" : "", cell->text, NULL);
}

static void
bind_data (GbGrid *self, GbGridRow *line, const GbPage *page, const GbCell *cells)
{
  guint bar = self->columns.bar;

  gb_grid_cell_set (gb_grid_row_get_cell (line, bar), "", NULL, &(GbCellLook){ 0 });
  for (guint i = 0; i < page->n_cells && bar + 1 + i < self->columns.n_slots; i++)
    {
      GbCellLook look = { .right_aligned = self->columns.slots[bar + 1 + i].right_aligned,
                          .share = line != self->totals ? cells[i].share : 0 };
      g_autofree char *text = dup_cell_text (self, bar + 1 + i, &cells[i]);

      if (look.right_aligned && g_str_equal (cells[i].plain, "0"))
        look.dim_bytes = strlen (text);
      gb_grid_cell_set (gb_grid_row_get_cell (line, bar + 1 + i), text, NULL, &look);
    }
}

static void
bind_keys (GbGrid *self, GbGridRow *line, guint column, const char *label, const GbCellLook *look)
{
  for (guint i = 0; i < self->columns.bar; i++)
    gb_grid_cell_set (gb_grid_row_get_cell (line, i), i == column ? label : "",
                      line != self->totals ? self->found : NULL,
                      i == column ? look : &(GbCellLook){ 0 });
}

/* Deep stacks would be indented out of sight, so the levels that no row on screen has are skipped
 * and the rest are drawn closer. */
static Indenting
choose_indenting (GbGrid *self, guint column)
{
  Indenting indenting = { 0, INDENT_STEP, self->columns.slots[column].width * 2 / 5 };
  guint least = G_MAXUINT;
  guint most = 0;
  guint fitting = indenting.room / INDENT_STEP;

  for (guint i = 0; i < self->n_lines; i++)
    {
      const GbRow *row = gb_row_loader_get_row (self->feed, self->top + i);

      if (row != NULL && row->column == column)
        {
          least = MIN (least, row->indent);
          most = MAX (most, row->indent);
        }
    }
  if (most > MAX (fitting, 1))
    {
      indenting.skipped = MIN (least, most - fitting);
      indenting.step = CLAMP (indenting.room / (int) MAX (most - indenting.skipped, 1),
                              MIN_INDENT_STEP, INDENT_STEP);
    }
  return indenting;
}

static GbArrow
choose_arrow (GbGrid *self, const GbRow *row, guint64 index)
{
  const GbRow *parent = gb_row_loader_get_row (self->feed, row->parent);
  const GbRow *child = gb_row_loader_get_row (self->feed, index + 1);

  if (!row->expandable)
    return GB_ARROW_BLANK;
  if (!row->expanded)
    return GB_ARROW_CLOSED;
  if (parent != NULL && child != NULL && parent->column == row->column
      && child->column == row->column && parent->indent == row->indent
      && child->indent == row->indent)
    return GB_ARROW_RUN;
  return GB_ARROW_OPEN;
}

static void
bind_line (GbGrid *self, GbGridRow *line, guint64 index, const Indenting *indentings)
{
  const GbRow *row = gb_row_loader_get_row (self->feed, index);
  const char *label = row->label != NULL ? row->label : "";
  const char *bang = strchr (label, '!');
  GbCellLook look = { .arrow = choose_arrow (self, row, index) };
  guint named_by = self->columns.bar > 0 ? row->column : 1;
  GbGridCell *name;

  if (row->column < self->columns.bar)
    {
      const Indenting *indenting = &indentings[row->column];

      look.indent = MIN ((int) (row->indent - indenting->skipped) * indenting->step,
                         MAX (indenting->room * 3 / 2, INDENT_STEP));
    }
  if (row->kind == GB_ROW_SELF || row->kind == GB_ROW_LEAF)
    look.dim_bytes = strlen (label);
  else if (row->kind == GB_ROW_FRAME && bang != NULL)
    look.dim_bytes = bang + 1 - label;

  bind_keys (self, line, row->column, label, &look);
  bind_data (self, line, gb_row_loader_get_visible (self->feed)->page, row->cells);
  name = gb_grid_row_get_cell (line, named_by);
  gb_grid_row_describe (line, name != NULL ? gb_grid_cell_get_text (name) : "",
                        (int) row->depth + 1, gb_row_loader_is_selected (self->feed, index),
                        row->expandable ? row->expanded : GTK_ACCESSIBLE_VALUE_UNDEFINED);
}

void
gb_grid_bind (GbGrid *self)
{
  const GbVisibleRows *sight = gb_row_loader_get_visible (self->feed);
  g_autofree Indenting *indentings = g_new0 (Indenting, self->columns.bar + 1);

  for (guint i = 0; i < self->columns.bar; i++)
    indentings[i] = choose_indenting (self, i);
  for (guint i = 0; i < self->lines->len; i++)
    {
      gboolean shown =
          i < self->n_lines && gb_row_loader_get_row (self->feed, self->top + i) != NULL;

      /* GTK would take the focus out of the table along with the line. */
      if (!shown && gtk_widget_is_focus (self->lines->pdata[i]))
        gtk_root_set_focus (gtk_widget_get_root (GTK_WIDGET (self)), GTK_WIDGET (self));
      gb_grid_row_set_shown (self->lines->pdata[i], shown);
      if (shown)
        bind_line (self, self->lines->pdata[i], self->top + i, indentings);
    }

  gb_grid_row_set_shown (self->totals, sight != NULL && sight->page->n_total > 0);
  if (sight == NULL)
    return;
  bind_header (self);
  gb_grid_row_describe (self->totals, _ ("Total"), 1, FALSE, GTK_ACCESSIBLE_VALUE_UNDEFINED);
  bind_keys (self, self->totals, 0, _ ("Total"), &(GbCellLook){ 0 });
  bind_data (self, self->totals, sight->page, sight->page->totals);
}

static void
widen (GbSlot *slot, GtkWidget *font, const char *text, int extra, int limit)
{
  slot->natural = MAX (slot->natural, MIN (gb_measure_text (font, text) + extra, limit));
}

static void
measure_cell (GbGrid *self, guint slot, const char *text, int extra)
{
  GbSlot *column = &self->columns.slots[slot];
  gsize length = extra / 2;

  /* Measuring is slow, so only a text that may be the widest yet is measured. */
  for (const char *c = text; *c != '\0'; c++)
    length += *c == 'M' || *c == 'W' || *c == 'm' ? 6 : g_ascii_isalnum (*c) ? 4 : 2;
  if (length <= column->longest)
    return;
  column->longest = length;
  widen (column, GTK_WIDGET (self->totals), text, extra + 2 * GB_CELL_PADDING + 4,
         slot + 1 == self->columns.bar ? MAX_LAST_KEY_WIDTH : MAX_NATURAL_WIDTH);
}

void
gb_grid_measure_columns (GbGrid *self)
{
  const GbVisibleRows *sight = gb_row_loader_get_visible (self->feed);
  guint bar = self->columns.bar;

  if (sight == NULL || self->drag != GB_DRAG_NONE)
    return;
  for (guint i = 0; i < self->columns.n_slots; i++)
    if (self->columns.slots[i].natural == 0)
      widen (&self->columns.slots[i], GTK_WIDGET (self->header), self->columns.slots[i].title,
             GB_ARROW_WIDTH + GB_CELL_PADDING + 6, G_MAXINT);

  for (guint r = 0; r <= sight->page->n_rows; r++)
    {
      const GbRow *row = r < sight->page->n_rows ? &sight->page->rows[r] : NULL;
      const GbCell *cells = row != NULL ? row->cells : sight->page->totals;

      if (row != NULL && row->column < bar && row->label != NULL)
        measure_cell (self, row->column, row->label,
                      GB_ARROW_WIDTH + (int) MIN (row->indent, 1) * INDENT_STEP);
      for (guint i = 0; i < sight->page->n_cells && bar + 1 + i < self->columns.n_slots; i++)
        {
          g_autofree char *text = dup_cell_text (self, bar + 1 + i, &cells[i]);

          measure_cell (self, bar + 1 + i, text, 0);
        }
    }
}
