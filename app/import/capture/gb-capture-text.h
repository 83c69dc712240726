/* gb-capture-text.h: the texts in a capture's records, which need not end in a NUL. */
#pragma once

#include "base/gb-cursor.h"
#include "store/gb-writer.h"

/* The catalog's string, or 0 for an empty one. */
static inline guint32
gb_capture_intern_text (GbWriter *writer, const void *text, gsize length)
{
  g_autofree char *copy = length > 0 ? g_strndup (text, length) : NULL;

  return copy != NULL && copy[0] != '\0' ? gb_writer_string (writer, copy) : 0;
}

/* The same for the rest of @payload. */
static inline guint32
gb_capture_take_text (GbWriter *writer, GbCursor *payload)
{
  gsize length = gb_cursor_left (payload);

  return gb_capture_intern_text (writer, gb_cursor_take (payload, length), length);
}
