/* gb-axis.c: round numbers for axes, and their labels.  Values may be as large as a gint64. */
#include "draw/gb-axis.h"

#include "analysis/trace/gb-estimates.h"
#include "base/gb-units.h"

#include <math.h>

static const char *const byte_units[] = { "B", "KB", "MB", "GB", "TB", "PB" };
static const char *const count_units[] = { "", "k", "M", "G", "T", "P", "E" };

static guint
find_byte_unit (gint64 bytes)
{
  guint unit = 0;

  while (unit + 1 < G_N_ELEMENTS (byte_units) && bytes >> (10 * (unit + 1)) != 0)
    unit++;
  return unit;
}

gint64
gb_axis_choose_step (gint64 span, guint max_steps, GbType type)
{
  static const int multiples[] = { 1, 2, 5 };
  gint64 least = (MAX (span, 1) - 1) / MAX (max_steps, 1) + 1;
  gint64 unit = type == GB_TYPE_BYTES ? (gint64) 1 << (10 * find_byte_unit (least)) : 1;

  /* Halves and quarters of the next unit label better than 200 and 500 of this one. */
  if (type == GB_TYPE_BYTES && span / unit >= 1024 && least / unit > 100 && least / unit < 1024)
    for (gint64 part = 256; part <= 1024; part *= 2)
      if (part * unit >= least)
        return part * unit;

  for (gint64 power = unit; power <= G_MAXINT64 / 10; power *= 10)
    for (guint i = 0; i < G_N_ELEMENTS (multiples); i++)
      if (power * multiples[i] >= least)
        return power * multiples[i];
  return least;
}

char *
gb_axis_format_tick (gint64 value, gint64 top, GbType type)
{
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  guint unit = 0;

  if (value == 0 || (type != GB_TYPE_BYTES && top < 1000000))
    return gb_format_count (value);
  if (type == GB_TYPE_BYTES)
    {
      /* In the unit of the top, where two decimals say it exactly. */
      unit = find_byte_unit (top);
      while (unit > 0 && value % ((gint64) 1 << (10 * unit - 2)) != 0)
        unit--;
      g_ascii_formatd (number, sizeof number, "%.6g", ldexp (value, -10 * (int) unit));
      return g_strconcat (number, " ", byte_units[unit], NULL);
    }
  for (; top >= 1000; top /= 1000)
    unit++;
  g_ascii_formatd (number, sizeof number, "%.6g", value / pow (1000, unit));
  return g_strconcat (number, " ", count_units[unit], NULL);
}

char *
gb_axis_format_value (gint64 value, GbType type, gboolean is_estimate)
{
  g_autofree char *text =
      type == GB_TYPE_BYTES ? gb_format_size (value, NULL) : gb_format_count (value);

  return g_strconcat (is_estimate ? GB_ESTIMATE_MARK : "", text, NULL);
}

/* Translators: short for instructions, which Massif counts as its time. */
static const char *
spell_unit (const char *unit)
{
  return g_str_equal (unit, "i") ? _ ("instr.") : unit;
}

char *
gb_axis_format_time (gint64 time, gint64 magnitude, gint64 scale, const char *unit)
{
  static const char *const smaller[] = { "ms", "µs", "ns" };
  g_autofree char *number = NULL;

  if (scale == GB_SECOND)
    for (guint i = 0; i < G_N_ELEMENTS (smaller) && magnitude < scale; i++)
      {
        scale /= 1000;
        unit = smaller[i];
      }
  number = scale == 1 ? gb_format_count (time) : gb_format_time (time, scale);
  return g_strconcat (number, " ", spell_unit (unit), NULL);
}

char *
gb_axis_format_time_tick (gint64 time, gint64 top, gint64 scale, const char *unit)
{
  g_autofree char *number = NULL;
  guint prefix = 0;

  if (scale != 1 || time == 0 || top < 1000000)
    return gb_axis_format_time (time, top, scale, unit);

  for (; top / scale >= 1000; scale *= 1000)
    prefix++;
  number = gb_format_time (time, scale);
  return g_strconcat (number, " ", count_units[prefix], g_str_equal (unit, "B") ? "" : " ",
                      spell_unit (unit), NULL);
}

gint64
gb_axis_round (gint64 time, gint64 precision)
{
  gint64 digit = 1;

  while (digit <= precision / 10)
    digit *= 10;
  return time < G_MAXINT64 - digit ? (time + digit / 2) / digit * digit : time;
}

char *
gb_axis_format_rounded (GbTrace *trace, gint64 time, gint64 magnitude, gint64 precision)
{
  return gb_axis_format_time (gb_axis_round (time, precision), magnitude,
                              gb_trace_get_time_scale (trace), gb_trace_get_time_unit (trace));
}

char *
gb_axis_format_instant (GbTrace *trace, gint64 time)
{
  return gb_axis_format_rounded (trace, time, GB_SECOND, 1);
}

char *
gb_axis_format_range (GbTrace *trace, GbRange range)
{
  /* A mark, too, may lie a nanosecond after the time that people know. */
  gboolean is_tied = range.to - range.from > 1000 && range.from % 100 == 1
                     && gb_trace_get_time_scale (trace) == GB_SECOND;
  g_autofree char *from = gb_axis_format_instant (trace, range.from - is_tied);
  gboolean is_end = range.to == gb_trace_get_duration (trace);
  /* A range ends a nanosecond after its last event, which is the time that people know.  A trace
   * that states its own length ends on a round time. */
  gboolean is_after = range.to - range.from > 1000
                      && (gb_trace_get_time_scale (trace) == GB_SECOND
                              ? range.to % 100 == 1 || (is_end && range.to % 100 != 0)
                              : is_end);
  g_autofree char *to = gb_axis_format_instant (trace, range.to - is_after);

  /* Translators: two times. */
  return g_strdup_printf (_ ("%s to %s"), from, to);
}

GbRange
gb_axis_resolve (GbTrace *trace, GbRange range)
{
  if (range.to == GB_TIME_END)
    range.to = gb_trace_get_duration (trace);
  range.from = CLAMP (range.from, gb_trace_get_kept_from (trace), G_MAXINT64 - 2);
  range.to = MAX (range.to, range.from + 1);
  return range;
}

GbRange
gb_axis_move (GbRange range, double factor, gint64 anchor, double shift, gint64 end)
{
  long double old_span = range.to - range.from;
  long double span = factor > 1 ? ceill (old_span * factor) : floorl (old_span * factor);
  long double from;

  if (span >= end)
    return (GbRange){ 0, MAX (end, 1) };
  span = MAX (span, 1);
  from = anchor - (anchor - range.from) / old_span * span;
  from += shift > 0 ? ceill (shift * span) : floorl (shift * span);
  from = roundl (CLAMP (from, 0, end - span));
  range = (GbRange){ gb_axis_round (from, span / 1000), from + span };
  if (range.to < end)
    range.to = MIN (gb_axis_round (range.to, span / 1000), end);
  return range;
}
