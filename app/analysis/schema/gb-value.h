/* gb-value.h: one cell of an answer, and its text. */
#pragma once

#include <glib.h>

typedef enum
{
  GB_TYPE_TEXT,
  GB_TYPE_LABEL, /* a number that names something (a thread id): text in JSON and SQL */
  GB_TYPE_STACK,
  GB_TYPE_ADDRESS,
  GB_TYPE_COUNT,
  GB_TYPE_BYTES,
  GB_TYPE_TIME, /* an instant or a duration; divide by gb_trace_get_time_scale() */
} GbType;

/* One cell.  Text and frames belong to whatever returned the value. */
typedef struct
{
  GbType type;
  gboolean absent;
  gint64 number;             /* all types but text and stacks; read an address as unsigned */
  const char *text;          /* text */
  const char *const *frames; /* a stack, in the view's order; a missing stack has no frames */
  guint n_frames;
} GbValue;

/* For scripts: "4096", "1.25", "0x1000", frames joined by ";", and "" for an absent value. */
void gb_value_append_plain (const GbValue *self, gint64 time_scale, GString *out);

/* For people: "4.00 KB", "1,024", "n/a" for a missing stack.  @unit is NULL, or the column's own:
 * "B", "KB", "MB" or "GB" for bytes, "s", "ms", "us" or "ns" for times. */
char *gb_value_format (const GbValue *self, gint64 time_scale, const char *unit);
