/* gb-state.c: numbers are varints, and a list is its length and then its items. */
#include "base/gb-state.h"

static guint64
take_varint (GbCursor *rest)
{
  guint64 value = 0;

  for (guint shift = 0; shift < 64; shift += 7)
    {
      guint8 byte = gb_cursor_u8 (rest);

      value |= (guint64) (byte & 0x7f) << shift;
      if (byte < 0x80)
        break;
    }
  return value;
}

guint64
gb_state_pass (GbState *self, guint64 value, guint64 most)
{
  guint8 bytes[10];
  guint n = 0;

  if (gb_state_restores (self))
    {
      value = take_varint (&self->rest);
      return gb_state_require (self, value <= most) ? value : 0;
    }
  for (guint64 left = value; n == 0 || left != 0; left >>= 7)
    bytes[n++] = (left & 0x7f) | (left > 0x7f) << 7;
  g_byte_array_append (self->saved, bytes, n);
  return value;
}

guint
gb_state_pass_length (GbState *self, guint length)
{
  return gb_state_pass (self, length, MIN (gb_cursor_left (&self->rest), G_MAXINT32));
}

const char *
gb_state_pass_text (GbState *self, const char *text)
{
  if (gb_state_restores (self))
    return gb_cursor_string (&self->rest) ?: "";
  g_byte_array_append (self->saved, (const guint8 *) text, strlen (text) + 1);
  return text;
}

void
gb_state_pass_table (GbState *self, GHashTable *table, guint64 limit)
{
  guint n = gb_state_pass_length (self, g_hash_table_size (table));
  GHashTableIter iter;

  g_hash_table_iter_init (&iter, table);
  for (guint i = 0; i < n; i++)
    {
      gpointer key = NULL, value = NULL;

      if (!gb_state_restores (self))
        g_hash_table_iter_next (&iter, &key, &value);
      key = GUINT_TO_POINTER (gb_state_pass (self, GPOINTER_TO_UINT (key), G_MAXUINT32));
      value = GUINT_TO_POINTER (gb_state_pass (self, GPOINTER_TO_UINT (value), limit - 1));
      if (gb_state_restores (self))
        g_hash_table_insert (table, key, value);
    }
}

void
gb_state_pass_spans (GbState *self, GbRangeMap *spans, const guint64 limits[3])
{
  for (guint64 end = 0;;)
    {
      const GbSpan *next = gb_range_map_next (spans, end);
      GbSpan span = next != NULL ? *next : (GbSpan){ 0 };

      if (GB_STATE_NUMBER (self, span.end) == 0)
        return;
      GB_STATE_INDEX (self, span.begin, span.end);
      for (guint i = 0; i < G_N_ELEMENTS (span.value); i++)
        GB_STATE_INDEX (self, span.value[i], limits[i]);
      if (!gb_state_require (self, span.begin >= end))
        return;
      if (gb_state_restores (self))
        gb_range_map_insert (spans, &span);
      end = span.end;
    }
}
