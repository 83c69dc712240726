/* gb-grid-lines.c: fills a table's widgets from the page at hand. */
#include "ui/table/gb-grid-lines.h"

#include "ui/widgets/gb-widgets.h"

#define INDENT_STEP 14
#define MIN_INDENT_STEP 4

/* How the levels on screen share the room that a key column has for indenting. */
typedef struct
{
  guint skipped;
  int step;
  int room;
} Indenting;

static guint64
get_index (GbGridLines *self, guint line)
{
  return line < self->n_pinned ? self->pinned[line] : self->top + line;
}

static void
pin_ancestors (GbGridLines *self)
{
  for (self->n_pinned = MIN (GB_MAX_PINNED_LINES, self->n_lines / 4); self->n_pinned > 0;
       self->n_pinned--)
    {
      const GbRow *row = gb_row_source_get_row (self->rows, self->top + self->n_pinned);
      guint missing = self->n_pinned;

      for (; missing > 0 && row != NULL && gb_row_source_get_row (self->rows, row->parent) != NULL;
           row = gb_row_source_get_row (self->rows, row->parent))
        self->pinned[--missing] = row->parent;
      if (missing == 0)
        return;
    }
}

static void
bind_header (GbGridLines *self)
{
  gb_grid_row_describe (self->header, _ ("Column headers"), 1, FALSE,
                        GTK_ACCESSIBLE_VALUE_UNDEFINED);
  for (guint i = 0; i < self->columns.n_slots; i++)
    {
      const GbSlot *slot = &self->columns.slots[i];
      GbCellLook look = { .right_aligned = gb_slot_is_number (slot), .mute = slot->id == NULL };

      if (slot->sort != 0)
        look.arrow = slot->sort > 0 ? GB_ARROW_ASCENDING : GB_ARROW_DESCENDING;
      gb_grid_cell_set (gb_grid_row_get_cell (self->header, i), slot->title, NULL, &look);
    }
}

/* Growth has a sign as shrinkage does. */
static char *
dup_cell_text (const GbSlot *slot, const GbCell *cell)
{
  gboolean grew = slot->kind == GB_HEADING_CHANGE && cell->plain != NULL
                  && g_ascii_strtod (cell->plain, NULL) > 0;

  return g_strconcat (grew ? "+" : "", cell->text, NULL);
}

static void
bind_data (GbGridLines *self, GbGridRow *line, const GbPage *page, const GbCell *cells)
{
  guint first = self->columns.first_datum;

  if (self->columns.bar != GB_NO_SLOT)
    gb_grid_cell_set (gb_grid_row_get_cell (line, self->columns.bar), "", NULL, &(GbCellLook){ 0 });
  for (guint i = 0; cells != NULL && i < page->n_cells && first + i < self->columns.n_slots; i++)
    {
      const GbSlot *slot = &self->columns.slots[first + i];
      GbCellLook look = { .right_aligned = gb_slot_is_number (slot),
                          .is_number = gb_slot_is_number (slot),
                          .is_change = slot->kind == GB_HEADING_CHANGE,
                          .is_link = slot->kind == GB_HEADING_LINK };
      g_autofree char *text = dup_cell_text (slot, &cells[i]);

      if (line != self->totals && (slot->kind == GB_HEADING_WEIGHT || look.is_change))
        look.share = cells[i].share;
      if (look.is_number && g_strcmp0 (cells[i].plain, "0") == 0)
        look.dim_bytes = strlen (text);
      gb_grid_cell_set (gb_grid_row_get_cell (line, first + i), text, NULL, &look);
    }
}

static void
bind_keys (GbGridLines *self, GbGridRow *line, guint column, const char *label,
           const GbCellLook *look)
{
  gb_grid_row_set_key (line, column);
  for (guint i = 0; i < self->columns.n_keys; i++)
    gb_grid_cell_set (gb_grid_row_get_cell (line, i), i == column ? label : "",
                      line != self->totals ? self->found : NULL,
                      i == column ? look : &(GbCellLook){ 0 });
}

/* Deep stacks would be indented out of sight, so the levels that no row on screen has are skipped
 * and the rest are drawn closer. */
static Indenting
choose_indenting (GbGridLines *self, guint column)
{
  Indenting indenting = { 0, INDENT_STEP,
                          gb_columns_get_label_width (&self->columns, column) * 2 / 5 };
  guint least = G_MAXUINT;
  guint most = 0;
  guint fitting = indenting.room / INDENT_STEP;

  for (guint i = 0; i < self->n_lines; i++)
    {
      const GbRow *row = gb_row_source_get_row (self->rows, get_index (self, i));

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
choose_arrow (GbGridLines *self, const GbRow *row, guint64 index)
{
  const GbRow *parent = gb_row_source_get_row (self->rows, row->parent);
  const GbRow *child = gb_row_source_get_row (self->rows, index + 1);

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
bind_line (GbGridLines *self, GbGridRow *line, guint64 index, const Indenting *indentings)
{
  const GbRow *row = gb_row_source_get_row (self->rows, index);
  const char *label = row->shown ?: row->label ?: "";
  const char *bang = strchr (label, '!');
  GbCellLook look = { .arrow = choose_arrow (self, row, index) };
  guint named_by = self->columns.n_keys > 0 ? row->column : self->columns.first_datum;
  GbGridCell *name;

  if (row->column < self->columns.n_keys)
    {
      const Indenting *indenting = &indentings[row->column];

      look.indent = MIN ((int) (row->indent - indenting->skipped) * indenting->step,
                         MAX (indenting->room * 3 / 2, INDENT_STEP));
    }
  if (row->kind == GB_ROW_SELF || row->kind == GB_ROW_LEAF || gb_owner_is_plumbing (row->owner))
    look.dim_bytes = strlen (label);
  else if (bang != NULL)
    look.dim_bytes = bang + 1 - label;

  bind_keys (self, line, row->column, label, &look);
  bind_data (self, line, gb_row_source_get_visible (self->rows)->page, row->cells);
  name = gb_grid_row_get_cell (line, named_by);
  gb_grid_row_describe (line, name != NULL ? gb_grid_cell_get_text (name) : "",
                        (int) row->depth + 1, gb_row_source_is_selected (self->rows, index),
                        row->expandable ? row->expanded : GTK_ACCESSIBLE_VALUE_UNDEFINED);
}

void
gb_grid_lines_bind (GbGridLines *self)
{
  const GbVisibleRows *sight = gb_row_source_get_visible (self->rows);
  g_autofree Indenting *indentings = g_new0 (Indenting, self->columns.n_keys + 1);
  GtkWidget *grid = gtk_widget_get_parent (GTK_WIDGET (self->header));
  gboolean has_totals = gb_grid_lines_get_footer_height (self) > 0 && sight->page->n_total > 0;

  pin_ancestors (self);
  for (guint i = 0; i < self->columns.n_keys; i++)
    indentings[i] = choose_indenting (self, i);
  for (guint i = 0; i < self->lines->len; i++)
    {
      gboolean shown =
          i < self->n_lines && gb_row_source_get_row (self->rows, get_index (self, i)) != NULL;

      /* GTK would take the focus out of the table along with the line. */
      if (!shown && gtk_widget_is_focus (self->lines->pdata[i]))
        gtk_root_set_focus (gtk_widget_get_root (grid), grid);
      gb_grid_row_set_shown (self->lines->pdata[i], shown);
      if (shown)
        bind_line (self, self->lines->pdata[i], get_index (self, i), indentings);
      gb_widget_set_class (self->lines->pdata[i], "pinned", get_index (self, i) != self->top + i);
    }

  gb_grid_row_set_shown (self->totals, has_totals);
  if (sight != NULL)
    bind_header (self);
  if (!has_totals)
    return;
  gb_grid_row_describe (self->totals, _ ("Total"), 1, FALSE, GTK_ACCESSIBLE_VALUE_UNDEFINED);
  bind_keys (self, self->totals, 0, _ ("Total"), &(GbCellLook){ 0 });
  bind_data (self, self->totals, sight->page, sight->page->totals);
}

static void
measure_cell (GbGridLines *self, GbSlot *slot, const char *text, int extra)
{
  gsize length = extra / 2;

  /* Measuring is slow, so only a text that may be the widest yet is measured. */
  for (const char *c = text; *c != '\0'; c++)
    length += *c == 'M' || *c == 'W' || *c == 'm' ? 6 : g_ascii_isalnum (*c) ? 4 : 2;
  if (length <= slot->longest)
    return;
  slot->longest = length;
  slot->content_width = MAX (slot->content_width, gb_measure_text (GTK_WIDGET (self->header), text)
                                                      + extra + 2 * GB_CELL_PADDING + 4);
}

void
gb_grid_lines_measure_columns (GbGridLines *self)
{
  const GbVisibleRows *sight = gb_row_source_get_visible (self->rows);
  GbSlot *slots = self->columns.slots;
  guint first = self->columns.first_datum;

  if (sight == NULL)
    return;
  for (guint i = 0; i < self->columns.n_slots; i++)
    if (slots[i].title_width == 0)
      slots[i].title_width = gb_measure_text (GTK_WIDGET (self->header), slots[i].title)
                             + GB_ARROW_WIDTH + GB_CELL_PADDING + 6;
  for (guint r = 0; r < sight->page->n_rows + (sight->page->totals != NULL); r++)
    {
      const GbRow *row = r < sight->page->n_rows ? &sight->page->rows[r] : NULL;
      const GbCell *cells = row != NULL ? row->cells : sight->page->totals;

      if (row != NULL && row->column + 1 == self->columns.n_keys && row->label != NULL)
        measure_cell (self, &slots[row->column], row->shown ?: row->label,
                      GB_ARROW_WIDTH + (int) MIN (row->indent, 3) * INDENT_STEP);
      for (guint i = 0;
           cells != NULL && i < sight->page->n_cells && first + i < self->columns.n_slots; i++)
        {
          g_autofree char *text = dup_cell_text (&slots[first + i], &cells[i]);

          measure_cell (self, &slots[first + i], text, 0);
        }
    }
}

int
gb_grid_lines_get_footer_height (GbGridLines *self)
{
  const GbVisibleRows *sight = gb_row_source_get_visible (self->rows);

  return sight != NULL && sight->page->totals != NULL ? self->line_height + 2 : 0;
}

GbGridRow *
gb_grid_lines_find (GbGridLines *self, double y, guint64 *index)
{
  int height = gtk_widget_get_height (gtk_widget_get_parent (GTK_WIDGET (self->header)));
  guint line;

  *index = GB_NO_ROW;
  if (y < self->header_height)
    return self->header;
  if (y >= height - gb_grid_lines_get_footer_height (self))
    return self->totals;
  line = (guint) (y - self->header_height) / self->line_height;
  if (line >= MIN (self->n_lines, self->lines->len)
      || gb_row_source_get_row (self->rows, get_index (self, line)) == NULL)
    return NULL;
  *index = get_index (self, line);
  return self->lines->pdata[line];
}

GbGridRow *
gb_grid_lines_find_row (GbGridLines *self, guint64 index)
{
  for (guint line = 0; line < MIN (self->n_lines, self->lines->len); line++)
    if (get_index (self, line) == index)
      return self->lines->pdata[line];
  return NULL;
}
