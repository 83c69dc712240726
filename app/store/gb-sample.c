/* gb-sample.c: from a sampled block's size to what it stands for, and back. */
#include "store/gb-sample.h"

#include "store/gb-chunk.h"

#include <math.h>

/* The bits of a mark are part of the file format. */
#define LOW_BITS 3u /* of the size: two small sizes can scale to the same whole number */
#define ROUNDS_UP 4u
#define IS_SAMPLED 8u

static double
get_weight (guint64 interval, double size)
{
  return -1 / expm1 (-MAX (size, 1) / (double) interval);
}

guint64
gb_sample_encode (guint64 interval, guint64 size, guint32 chance, guint8 *mark)
{
  double weight = get_weight (interval, (double) size);

  *mark = IS_SAMPLED | (size & LOW_BITS) | (ldexp (chance, -32) < fmod (weight, 1) ? ROUNDS_UP : 0);
  return size < GB_SIZE_LIMIT ? (guint64) llround ((double) size * weight) : size;
}

/* Newton's method, to within about a byte.  The scaled size is convex, and its slope lies between a
 * half and 1, so the steps come down on the answer from above. */
static double
unscale (guint64 interval, double stored)
{
  double size = MIN (2 * (stored - (double) interval), stored);

  for (guint i = 0; i < 16 && size > 1; i++)
    {
      double weight = get_weight (interval, size);
      double slope = weight * (1 - size / (double) interval * (weight - 1));
      double step = (size * weight - stored) / CLAMP (slope, 0.5, 1);

      size -= step;
      if (step < 0.1)
        break;
    }
  return MAX (size, 0);
}

GbSample
gb_sample_decode (guint64 interval, guint64 stored, guint8 mark)
{
  guint low = mark & LOW_BITS;
  guint64 size;

  if (mark == 0 || interval == 0)
    return (GbSample){ stored, 1 };
  size = (guint64) llround (MAX (unscale (interval, (double) stored) - low, 0) / (LOW_BITS + 1))
             * (LOW_BITS + 1)
         + low;
  return (GbSample){ size, MIN ((guint64) get_weight (interval, (double) size), GB_COUNT_LIMIT - 2)
                               + !!(mark & ROUNDS_UP) };
}
