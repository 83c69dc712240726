/* gb-list-rows.c: GbRecords as rows.  Only those near the screen are copied into a page. */
#include "ui/table/gb-list-rows.h"

typedef struct
{
  guint record;
  guint parent; /* a row, or G_MAXUINT */
} Line;

struct _GbListRows
{
  GObject parent_instance;

  GbRecords *records;
  GArray *lines;       /* the Lines of the records that no closed row hides */
  GHashTable *toggled; /* the paths of the rows that are not as they started */
  GbVisibleRows *sight;
  guint64 anchor;
  guint64 top;
  guint n_shown;
};

static void init_rows (GbRowSourceInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (GbListRows, gb_list_rows, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (GB_TYPE_ROW_SOURCE, init_rows))

#define line_at(self, index) (&g_array_index ((self)->lines, Line, index))
#define record_at(self, index) gb_records_row ((self)->records, line_at (self, index)->record)

static gboolean
has_children (GbListRows *self, guint index)
{
  return line_at (self, index)->record + 1 < self->records->rows->len
         && record_at (self, index)[1].depth > record_at (self, index)->depth;
}

static char *
dup_path (GbListRows *self, guint index)
{
  GString *path = g_string_new (NULL);

  for (; index != G_MAXUINT; index = line_at (self, index)->parent)
    g_string_append_printf (path, "%s\n",
                            gb_records_get_cell (self->records, line_at (self, index)->record, 0));
  return g_string_free (path, FALSE);
}

static gboolean
is_open (GbListRows *self, guint index)
{
  g_autofree char *path = has_children (self, index) ? dup_path (self, index) : NULL;

  return path != NULL
         && record_at (self, index)->starts_open != g_hash_table_contains (self->toggled, path);
}

static void
list_lines (GbListRows *self)
{
  guint parent = G_MAXUINT, depth = 0; /* of the next line, at most */

  g_array_set_size (self->lines, 0);
  for (guint i = 0; i < self->records->rows->len; i++)
    if (gb_records_row (self->records, i)->depth <= depth)
      {
        for (; depth > gb_records_row (self->records, i)->depth; depth--)
          parent = line_at (self, parent)->parent;
        g_array_append_val (self->lines, ((Line){ i, parent }));
        if (is_open (self, self->lines->len - 1))
          {
            parent = self->lines->len - 1;
            depth++;
          }
      }
}

static GbPage *
read_page (GbListRows *self, guint first, guint n_rows)
{
  guint n_keys = self->sight->headings->len > 0
                 && gb_records_column (self->records, 0)->kind == GB_HEADING_KEY;
  GbPage *page = g_new (GbPage, 1);

  n_rows = MIN (n_rows, self->lines->len - first);
  *page = (GbPage){ .n_total = self->lines->len,
                    .first = first,
                    .n_rows = n_rows,
                    .n_cells = self->sight->headings->len - n_keys,
                    .rows = g_new (GbRow, n_rows) };
  for (guint i = 0; i < n_rows; i++)
    {
      const Line *line = line_at (self, first + i);
      const GbRecordRow *record = record_at (self, first + i);

      page->rows[i] =
          (GbRow){ .kind = GB_ROW_GROUP,
                   .parent = line->parent != G_MAXUINT ? line->parent : GB_NO_ROW,
                   .depth = record->depth,
                   .indent = record->depth,
                   .expandable = has_children (self, first + i),
                   .expanded = is_open (self, first + i),
                   .label = g_strdup (gb_records_get_cell (self->records, line->record, 0)),
                   .cells = g_new (GbCell, page->n_cells) };
      for (guint c = 0; c < page->n_cells; c++)
        page->rows[i].cells[c] =
            (GbCell){ .text =
                          g_strdup (gb_records_get_cell (self->records, line->record, n_keys + c)),
                      .share = record->share };
    }
  return page;
}

static void
read_window (GbListRows *self)
{
  GbVisibleRows *sight = self->sight;
  guint first = MIN (self->top, self->lines->len);

  g_clear_pointer (&sight->page, gb_page_free);
  sight->page = read_page (self, first - MIN (first, self->n_shown), 3 * self->n_shown + 1);
}

static void
announce (GbListRows *self, gboolean follow, gboolean picked)
{
  GbVisibleRows *sight = self->sight;

  if (sight != NULL)
    {
      g_clear_pointer (&sight->cursor_row, gb_page_free);
      sight->cursor_row = sight->cursor != GB_NO_ROW ? read_page (self, sight->cursor, 1) : NULL;
      sight->follow = follow && sight->cursor != GB_NO_ROW;
      read_window (self);
    }
  g_signal_emit_by_name (self, "changed");
  if (picked)
    g_signal_emit_by_name (self, "picked");
}

static void
pick (GbListRows *self, guint64 row, GbPick how)
{
  if (row < self->lines->len)
    gb_row_source_pick (self->sight->selection, &self->sight->cursor, &self->anchor, row, how);
}

static void
walk (GbListRows *self, GbRowStepKind kind, guint64 row)
{
  if (row >= self->lines->len)
    pick (self, 0, GB_PICK_ONLY);
  else if (kind == GB_ROWS_ASCEND && !is_open (self, row))
    pick (self, line_at (self, row)->parent, GB_PICK_ONLY);
  else if (kind == GB_ROWS_DESCEND && is_open (self, row))
    pick (self, row + 1, GB_PICK_ONLY);
  else if (has_children (self, row))
    {
      char *path = dup_path (self, row);

      if (!g_hash_table_add (self->toggled, path))
        g_hash_table_remove (self->toggled, path);
      list_lines (self);
      pick (self, row, GB_PICK_ONLY);
    }
}

static void
take_step (GbRowSource *rows, const GbRowStep *step)
{
  GbListRows *self = GB_LIST_ROWS (rows);
  GbVisibleRows *sight = self->sight;

  if (sight == NULL || self->lines->len == 0)
    return;
  if (step->kind == GB_ROWS_PICK)
    pick (self, step->row, step->how);
  else if (step->kind == GB_ROWS_MOVE)
    pick (self, CLAMP ((gint64) sight->cursor + step->distance, 0, (gint64) self->lines->len - 1),
          step->how);
  else if (step->kind == GB_ROWS_SELECT_ALL)
    gtk_bitset_add_range (sight->selection, 0, self->lines->len);
  else if (step->kind == GB_ROWS_SELECT_NONE)
    {
      gtk_bitset_remove_all (sight->selection);
      sight->cursor = self->anchor = GB_NO_ROW;
    }
  else
    walk (self, step->kind,
          step->kind == GB_ROWS_TOGGLE && step->row != GB_NO_ROW ? step->row : sight->cursor);
  announce (self, step->kind != GB_ROWS_PICK && step->kind != GB_ROWS_SELECT_ALL, TRUE);
}

static void
set_window (GbRowSource *rows, guint64 top, guint n_rows)
{
  GbListRows *self = GB_LIST_ROWS (rows);
  gboolean moved = top != self->top || n_rows != self->n_shown;

  self->top = top;
  self->n_shown = n_rows;
  if (self->sight != NULL && moved)
    read_window (self);
}

static const GbVisibleRows *
get_visible (GbRowSource *rows)
{
  return GB_LIST_ROWS (rows)->sight;
}

void
gb_list_rows_set_records (GbListRows *self, GbRecords *records, gboolean keep_place)
{
  G_GNUC_UNUSED g_autoptr (GbRecords) old_records = self->records;
  g_autoptr (GbVisibleRows) old = g_steal_pointer (&self->sight);

  self->records = records != NULL ? g_atomic_rc_box_acquire (records) : NULL;
  self->anchor = GB_NO_ROW;
  if (records != NULL)
    {
      keep_place &= old != NULL;
      self->sight = g_new (GbVisibleRows, 1);
      *self->sight = (GbVisibleRows){ .headings = g_array_copy (records->columns),
                                      .tree_id = keep_place ? g_strdup (old->tree_id)
                                                            : g_uuid_string_random (),
                                      .selection = gtk_bitset_new_empty (),
                                      .cursor = GB_NO_ROW };
      g_array_set_size (self->sight->headings, MIN (records->columns->len, GB_LIST_MAX_COLUMNS));
      list_lines (self);
      pick (self, keep_place ? old->cursor : GB_NO_ROW, GB_PICK_ONLY);
    }
  announce (self, FALSE, TRUE);
}

GbRecords *
gb_list_rows_get_records (GbListRows *self)
{
  return self->records;
}

gconstpointer
gb_list_rows_get_subject (GbListRows *self)
{
  return self->sight != NULL && self->sight->cursor != GB_NO_ROW
             ? record_at (self, self->sight->cursor)->subject
             : NULL;
}

static void
gb_list_rows_finalize (GObject *object)
{
  GbListRows *self = GB_LIST_ROWS (object);

  g_clear_pointer (&self->sight, gb_visible_rows_free);
  g_clear_pointer (&self->records, gb_records_unref);
  g_array_unref (self->lines);
  g_hash_table_unref (self->toggled);
  G_OBJECT_CLASS (gb_list_rows_parent_class)->finalize (object);
}

static void
init_rows (GbRowSourceInterface *iface)
{
  iface->get_visible = get_visible;
  iface->step = take_step;
  iface->set_window = set_window;
}

static void
gb_list_rows_class_init (GbListRowsClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gb_list_rows_finalize;
}

static void
gb_list_rows_init (GbListRows *self)
{
  self->lines = g_array_new (FALSE, FALSE, sizeof (Line));
  self->toggled = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}
