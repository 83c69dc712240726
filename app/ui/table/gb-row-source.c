/* gb-row-source.c: what a GbGrid shows. */
#include "ui/table/gb-row-source.h"

G_DEFINE_INTERFACE (GbRowSource, gb_row_source, G_TYPE_OBJECT)

static void
gb_row_source_default_init (GbRowSourceInterface *iface)
{
  g_signal_new ("changed", GB_TYPE_ROW_SOURCE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                0);
  g_signal_new ("picked", GB_TYPE_ROW_SOURCE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                0);
}

const char *
gb_visible_rows_get_function (const GbVisibleRows *self, const GbRow *row)
{
  const GbView *view = self->question->view;
  const GbColumn *column = g_array_index (self->headings, GbHeading, row->column).field.column;

  if (row->kind == GB_ROW_FRAME)
    return !view->by_module && g_str_equal (column->id, gb_view_get_stack_column (view))
               ? row->label
               : NULL;
  return row->kind == GB_ROW_GROUP && column->names == GB_NAMES_FUNCTION ? row->label : NULL;
}

void
gb_visible_rows_free (GbVisibleRows *self)
{
  g_clear_pointer (&self->page, gb_page_free);
  g_clear_pointer (&self->cursor_row, gb_page_free);
  g_clear_pointer (&self->expansion, g_variant_unref);
  g_clear_pointer (&self->selection, gtk_bitset_unref);
  g_clear_pointer (&self->question, gb_question_unref);
  g_clear_pointer (&self->headings, g_array_unref);
  g_clear_pointer (&self->strings, g_string_chunk_free);
  g_clear_pointer (&self->ancestors, g_ptr_array_unref);
  g_free (self->tree_id);
  g_free (self);
}

const GbVisibleRows *
gb_row_source_get_visible (gpointer self)
{
  return self != NULL ? GB_ROW_SOURCE_GET_IFACE (self)->get_visible (self) : NULL;
}

void
gb_row_source_step (gpointer self, const GbRowStep *step)
{
  GB_ROW_SOURCE_GET_IFACE (self)->step (self, step);
}

void
gb_row_source_set_window (gpointer self, guint64 top, guint n_rows)
{
  GB_ROW_SOURCE_GET_IFACE (self)->set_window (self, top, n_rows);
}

const GbRow *
gb_row_source_get_row (gpointer self, guint64 index)
{
  const GbVisibleRows *sight = gb_row_source_get_visible (self);

  if (sight == NULL)
    return NULL;
  if (index >= sight->page->first && index - sight->page->first < sight->page->n_rows)
    return &sight->page->rows[index - sight->page->first];
  for (guint i = 0; sight->ancestors != NULL && i < sight->ancestors->len; i++)
    if (((GbPage *) sight->ancestors->pdata[i])->first == index)
      return ((GbPage *) sight->ancestors->pdata[i])->rows;
  return NULL;
}

gboolean
gb_row_source_is_selected (gpointer self, guint64 index)
{
  const GbVisibleRows *sight = gb_row_source_get_visible (self);

  return sight != NULL && index < G_MAXUINT && gtk_bitset_contains (sight->selection, index);
}

void
gb_row_source_pick (GtkBitset *selection, guint64 *cursor, guint64 *anchor, guint64 row, GbPick how)
{
  if (how == GB_PICK_EXTEND && *anchor == GB_NO_ROW)
    how = GB_PICK_ONLY;
  *cursor = row;
  if (how == GB_PICK_ONLY || how == GB_PICK_INVERT)
    *anchor = row;

  if (how == GB_PICK_ONLY || how == GB_PICK_EXTEND)
    {
      gtk_bitset_remove_all (selection);
      gtk_bitset_add_range_closed (selection, MIN (row, *anchor), MAX (row, *anchor));
    }
  else if (how == GB_PICK_INVERT && !gtk_bitset_remove (selection, row))
    gtk_bitset_add (selection, row);
}
