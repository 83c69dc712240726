/* gb-value.c: a cell as text. */
#include "analysis/schema/gb-value.h"

#include "base/gb-error.h"
#include "base/gb-units.h"

void
gb_value_append_plain (const GbValue *self, gint64 time_scale, GString *out)
{
  g_autofree char *time = NULL;

  if (self->absent)
    return;
  switch (self->type)
    {
    case GB_TYPE_TEXT:
      g_string_append (out, self->text);
      break;
    case GB_TYPE_STACK:
      for (guint i = 0; i < self->n_frames; i++)
        g_string_append (i > 0 ? g_string_append_c (out, ';') : out, self->frames[i]);
      break;
    case GB_TYPE_LABEL:
      g_string_append_printf (out, "%" G_GUINT64_FORMAT, (guint64) self->number);
      break;
    case GB_TYPE_ADDRESS:
      g_string_append_printf (out, "0x%" G_GINT64_MODIFIER "x", (guint64) self->number);
      break;
    case GB_TYPE_TIME:
      g_string_append (out, time = gb_format_time (self->number, time_scale));
      break;
    default:
      g_string_append_printf (out, "%" G_GINT64_FORMAT, self->number);
    }
}

/* With a fixed number of decimals, so that a column lines up. */
static char *
format_seconds (gint64 time, const char *unit)
{
  int decimals = g_strcmp0 (unit, "ms") == 0 ? 6 : g_strcmp0 (unit, "us") == 0 ? 3 : 9;
  gint64 one = decimals == 9 ? GB_SECOND : decimals == 6 ? 1000000 : 1000;
  g_autofree char *whole = gb_format_count (ABS (time / one));

  if (g_strcmp0 (unit, "ns") == 0)
    return gb_format_count (time);
  return g_strdup_printf ("%s%s.%0*d", time < 0 ? "-" : "", whole, decimals,
                          (int) ABS (time % one));
}

char *
gb_value_format (const GbValue *self, gint64 time_scale, const char *unit)
{
  GString *text;

  if (self->absent)
    return g_strdup ("");
  if (self->type == GB_TYPE_STACK && self->n_frames == 0)
    return g_strdup ("n/a");
  if (self->type == GB_TYPE_BYTES)
    return gb_format_size (self->number, unit);
  if (self->type == GB_TYPE_TIME && time_scale == GB_SECOND)
    return format_seconds (self->number, unit);
  if (self->type == GB_TYPE_COUNT || self->type == GB_TYPE_TIME)
    return gb_format_count (self->number);

  text = g_string_new (NULL);
  gb_value_append_plain (self, time_scale, text);
  return g_string_free (text, FALSE);
}
