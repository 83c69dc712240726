/* gb-axis.h: round numbers for axes, and their labels. */
#pragma once

#include "analysis/view/gb-view.h"

/* The smallest round step that cuts @span into at most @max_steps parts: 1, 2 or 5 times a power
 * of ten, for bytes in the unit that suits it. */
gint64 gb_axis_choose_step (gint64 span, guint max_steps, GbType type);

/* An exact label for a multiple of such a step, in the unit of the axis's @top: "1.5 MB". */
char *gb_axis_format_tick (gint64 value, gint64 top, GbType type);

/* "1.50 MB" or "1,024", and "~1.50 MB" for an estimate from a sample. */
char *gb_axis_format_value (gint64 value, GbType type, gboolean is_estimate);

/* Exactly, in the unit that suits @magnitude: "1.25 s", "300 ms".  @scale and @unit are the
 * trace's. */
char *gb_axis_format_time (gint64 time, gint64 magnitude, gint64 scale, const char *unit);

/* The same for a tick of an axis that ends at @top, with large counts shortened: "1.5G i". */
char *gb_axis_format_time_tick (gint64 time, gint64 top, gint64 scale, const char *unit);

/* @time with only the digits that @precision makes significant, as a number and as text. */
gint64 gb_axis_round (gint64 time, gint64 precision);
char *gb_axis_format_rounded (GbTrace *trace, gint64 time, gint64 magnitude, gint64 precision);

/* "0.5 s" and "0.5 s to 1.25 s", exactly and in the unit that options take. */
char *gb_axis_format_instant (GbTrace *trace, gint64 time);
char *gb_axis_format_range (GbTrace *trace, GbRange range);

/* @range with GB_TIME_END replaced, and never empty. */
GbRange gb_axis_resolve (GbTrace *trace, GbRange range);

/* @range made @factor times as long around @anchor, then moved by @shift of its length, all within
 * 0 and @end.  Its ends keep the digits that a thousandth of it makes significant. */
GbRange gb_axis_move (GbRange range, double factor, gint64 anchor, double shift, gint64 end);
