/* gb-trend-private.h: whether a level keeps growing through a run. */
#pragma once

#include <glib.h>

#define GB_N_READINGS 48
#define GB_WARM_READING (GB_N_READINGS / 4 - 1) /* the last of the warming up */

/* When reading @i is taken, as a share of the run.  The steps are uneven, so that no program's
 * rhythm can keep in step with them. */
double gb_trend_get_moment (guint i);

/* The reading up to which @levels kept growing from GB_WARM_READING on, or 0 if they did not. */
guint gb_trend_find_growth (const gint64 levels[GB_N_READINGS]);
