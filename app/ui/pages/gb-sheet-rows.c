/* gb-sheet-rows.c: rows of ready-made text.  Cells are stored row after row. */
#include "ui/pages/gb-sheet-rows.h"

#include "ui/table/gb-clipping.h"

GbSheetRows *
gb_sheet_rows_new (void)
{
  GbSheetRows *self = g_atomic_rc_box_new0 (GbSheetRows);

  self->columns = g_array_new (FALSE, FALSE, sizeof (GbSheetColumn));
  self->rows = g_array_new (FALSE, FALSE, sizeof (GbSheetRow));
  self->cells = g_ptr_array_new ();
  self->texts = g_string_chunk_new (1 << 14);
  return self;
}

static void
clear (gpointer data)
{
  GbSheetRows *self = data;

  g_array_unref (self->columns);
  g_array_unref (self->rows);
  g_ptr_array_unref (self->cells);
  g_string_chunk_free (self->texts);
}

void
gb_sheet_rows_unref (GbSheetRows *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

void
gb_sheet_rows_add_column (GbSheetRows *self, const char *title, GbColumnKind kind)
{
  GbSheetColumn column = { g_string_chunk_insert (self->texts, title), kind };

  g_array_append_val (self->columns, column);
}

void
gb_sheet_rows_add_row (GbSheetRows *self, GbSheetRow row)
{
  g_array_append_val (self->rows, row);
  self->n_bytes += sizeof row;
}

void
gb_sheet_rows_add_cell (GbSheetRows *self, const char *text)
{
  gsize length = text != NULL ? strlen (text) : 0;

  g_ptr_array_add (self->cells, length > 0 ? g_string_chunk_insert (self->texts, text) : "");
  self->n_bytes += length + 1 + sizeof (gpointer);
}

void
gb_sheet_rows_take_cell (GbSheetRows *self, char *text)
{
  gb_sheet_rows_add_cell (self, text);
  g_free (text);
}

const char *
gb_sheet_rows_get_cell (const GbSheetRows *self, guint row, guint column)
{
  return self->cells->pdata[(gsize) row * self->columns->len + column];
}

char *
gb_sheet_rows_format (const GbSheetRows *self, guint first, guint n)
{
  GString *out = g_string_new (NULL);
  guint n_columns = self->columns->len;

  for (guint i = 0; i < n_columns; i++)
    gb_clipping_add_cell (out, gb_sheet_rows_column (self, i)->title);
  gb_clipping_end_line (out);
  for (guint row = first; row < first + n; row++)
    {
      for (guint i = 0; i < n_columns; i++)
        gb_clipping_add_cell (out, gb_sheet_rows_get_cell (self, row, i));
      gb_clipping_end_line (out);
    }
  return g_string_free (out, FALSE);
}
