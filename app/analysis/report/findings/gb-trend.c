/* gb-trend.c: whether a level keeps growing through a run.
 *
 * What counts is the floor: at each reading, the least that the level will ever be again.  The
 * floor of a steady or a sawtooth level is flat, and that of a load is flat once the load is over.
 * A closing fall is left out, since a cache that only grows may still be freed at exit.
 */
#include "analysis/report/findings/gb-trend-private.h"

#define LEAST_BYTES (16 << 10)
#define EARLIEST_END (GB_N_READINGS * 3 / 4 - 1)
#define N_PARTS 6
#define N_RISING_PARTS 4 /* one of which is the last */

double
gb_trend_get_moment (guint i)
{
  double early = (double) ((i * i * 37 + i * 11) % 53) / 53;

  return (i + 1 - 0.8 * early - 0.1) / GB_N_READINGS;
}

/* The last reading before the closing fall, if there is one. */
static guint
find_end (const gint64 *levels)
{
  guint top = GB_N_READINGS - 1, end;

  while (top > 0 && levels[top - 1] >= levels[top])
    top--;
  for (end = top; end + 1 < GB_N_READINGS && levels[end + 1] >= levels[top] - levels[top] / 50;)
    end++;
  /* A level that settles after a small fall has reached a plateau. */
  return end + 3 < GB_N_READINGS && levels[GB_N_READINGS - 1] > levels[top] / 2 ? GB_N_READINGS - 1
                                                                                : end;
}

guint
gb_trend_find_growth (const gint64 levels[GB_N_READINGS])
{
  guint end = find_end (levels), n_rising = 0;
  gint64 floor[GB_N_READINGS];
  gint64 early = 0, gain;
  gboolean is_rising = FALSE;

  if (end < EARLIEST_END)
    return 0;
  floor[end] = levels[end];
  for (guint i = end; i > 0; i--)
    floor[i - 1] = MIN (floor[i], levels[i - 1]);
  for (guint i = 0; i <= end / 2; i++)
    early = MAX (early, levels[i]);

  /* It must end well above all of the first half: the last tooth of a saw does not. */
  gain = floor[end] - floor[GB_WARM_READING];
  if (levels[end] - levels[GB_WARM_READING] < LEAST_BYTES || floor[end] - early < gain / 4)
    return 0;
  for (guint part = 0; part < N_PARTS; part++)
    {
      guint from = GB_WARM_READING + (end - GB_WARM_READING) * part / N_PARTS;
      guint to = GB_WARM_READING + (end - GB_WARM_READING) * (part + 1) / N_PARTS;

      is_rising = floor[to] - floor[from] > gain / (5 * N_PARTS);
      n_rising += is_rising;
    }
  return is_rising && n_rising >= N_RISING_PARTS ? end : 0;
}
