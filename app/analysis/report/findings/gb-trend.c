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

/* An array that is filled at a steady rate grows by a factor, ever more seldom.  It is still being
 * filled if its last three steps fit one rate, by which the next is not yet overdue. */
static gboolean
keeps_doubling (const gint64 *levels, const gint64 *floor, guint end)
{
  double times[3], gains[3], rate, earlier_rate;
  guint n = 0, n_falls = 0;

  /* A reading may catch both the old array and the new. */
  for (guint i = 0; i < end; i++)
    n_falls += levels[i] != floor[i];
  for (guint i = end; i > 0 && n < G_N_ELEMENTS (times); i--)
    {
      gint64 gain = floor[i] - floor[i - 1];

      if (gain == 0)
        continue;
      if (floor[i - 1] <= 0 || gain < floor[i - 1] / 5)
        return FALSE;
      times[n] = (gb_trend_get_moment (i - 1) + gb_trend_get_moment (i)) / 2;
      gains[n++] = (double) gain;
    }
  if (n_falls > 2 || n < G_N_ELEMENTS (times) || times[0] < 0.5)
    return FALSE;
  rate = gains[1] / (times[0] - times[1]);
  earlier_rate = gains[2] / (times[1] - times[2]);
  return rate < 3 * earlier_rate && earlier_rate < 3 * rate
         && times[0] + gains[0] / rate > 0.95 * gb_trend_get_moment (end);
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
  if (levels[end] - levels[GB_WARM_READING] < LEAST_BYTES)
    return 0;
  if (keeps_doubling (levels, floor, end))
    return end;

  /* It must end well above all of the first half: the last tooth of a saw does not. */
  gain = floor[end] - floor[GB_WARM_READING];
  if (floor[end] - early < gain / 4)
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
