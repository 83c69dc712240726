/* gb-records.c: rows of ready-made text.  Cells are stored row after row. */
#include "ui/table/gb-records.h"

#include "ui/table/gb-clipping.h"

GbRecords *
gb_records_new (void)
{
  GbRecords *self = g_atomic_rc_box_new0 (GbRecords);

  self->columns = g_array_new (FALSE, FALSE, sizeof (GbHeading));
  self->rows = g_array_new (FALSE, FALSE, sizeof (GbRecordRow));
  self->cells = g_ptr_array_new ();
  self->texts = g_string_chunk_new (1 << 14);
  return self;
}

static void
clear (gpointer data)
{
  GbRecords *self = data;

  g_array_unref (self->columns);
  g_array_unref (self->rows);
  g_ptr_array_unref (self->cells);
  g_string_chunk_free (self->texts);
}

void
gb_records_unref (GbRecords *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

void
gb_records_add_column (GbRecords *self, const char *title, GbHeadingKind kind)
{
  GbHeading column = { g_string_chunk_insert (self->texts, title), kind };

  g_array_append_val (self->columns, column);
}

void
gb_records_add_row (GbRecords *self, GbRecordRow row)
{
  g_array_append_val (self->rows, row);
  self->n_bytes += sizeof row;
}

void
gb_records_add_cell (GbRecords *self, const char *text)
{
  gsize length = text != NULL ? strlen (text) : 0;

  g_ptr_array_add (self->cells, length > 0 ? g_string_chunk_insert (self->texts, text) : "");
  self->n_bytes += length + 1 + sizeof (gpointer);
}

void
gb_records_take_cell (GbRecords *self, char *text)
{
  gb_records_add_cell (self, text);
  g_free (text);
}

const char *
gb_records_get_cell (const GbRecords *self, guint row, guint column)
{
  return self->cells->pdata[(gsize) row * self->columns->len + column];
}

char *
gb_records_format (const GbRecords *self, const GtkBitset *chosen)
{
  GString *out = g_string_new (NULL);
  guint n_columns = self->columns->len, row;
  GtkBitsetIter iter;

  for (guint i = 0; i < n_columns; i++)
    gb_clipping_add_cell (out, gb_records_column (self, i)->title);
  gb_clipping_end_line (out);
  for (gboolean more = gtk_bitset_iter_init_first (&iter, chosen, &row); more;
       more = gtk_bitset_iter_next (&iter, &row))
    {
      for (guint i = 0; i < n_columns; i++)
        gb_clipping_add_cell (out, gb_records_get_cell (self, row, i));
      gb_clipping_end_line (out);
    }
  return g_string_free (out, FALSE);
}
