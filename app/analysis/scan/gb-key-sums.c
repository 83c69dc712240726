/* gb-key-sums.c: one thread's count and size for each key and variant.
 *
 * A chain of variants for each key takes little room, but following it costs a cache miss or a
 * mispredicted branch.  So a variant gets an array of its own once enough rows have had it to pay
 * for clearing one.
 */
#include "analysis/scan/gb-key-sums-private.h"

#include "base/containers/gb-memory.h"

#define SAMPLE_STEP 61
#define KEYS_FOR_A_ROW 4
#define MOST_SUMS (3 << 20) /* 48 MB */
#define LOOK_AHEAD 24

static void
find_common_variants (GbKeySums *self, const GbRows *rows, guint n_keys)
{
  for (guint i = 0; i < rows->n; i += SAMPLE_STEP)
    {
      guint variant = rows->variants[i];

      if (variant != GB_DROPPED && self->common[variant] == NULL
          && (gsize) (self->n_common + 1) * n_keys <= MOST_SUMS
          && (self->seen[variant] += SAMPLE_STEP) > n_keys / KEYS_FOR_A_ROW + SAMPLE_STEP)
        {
          self->common[variant] = gb_new_large0 (GbSums, n_keys);
          self->common_variants[self->n_common++] = variant;
        }
    }
}

void
gb_key_sums_add (GbKeySums *self, const GbRows *rows, guint n_keys)
{
  const guint8 *variants = rows->variants;
  const guint64 *keys = rows->keys, *counts = rows->counts, *sizes = rows->sizes;
  guint n = rows->n;

  gb_totals_reserve (&self->rare, n_keys);
  find_common_variants (self, rows, n_keys);
  for (guint i = 0; i < n; i++)
    {
      guint64 count = counts != NULL ? counts[i] : 1;
      GbSums *sums;

      if (n_keys > 16384 && i + LOOK_AHEAD < n)
        {
          if ((sums = self->common[variants[i + LOOK_AHEAD] % GB_N_VARIANTS]) != NULL)
            __builtin_prefetch (&sums[keys[i + LOOK_AHEAD]], 1);
          else
            gb_totals_look_ahead (&self->rare, keys, i, n);
        }
      if (variants[i] == GB_DROPPED)
        continue;
      if (G_UNLIKELY ((sums = self->common[variants[i]]) == NULL))
        gb_totals_add (&self->rare, keys[i], variants[i], count, sizes[i]);
      else
        {
          sums[keys[i]].count += count;
          sums[keys[i]].size += sizes[i];
        }
    }
}

void
gb_key_sums_clear (GbKeySums *self)
{
  gb_totals_clear (&self->rare);
  for (guint i = 0; i < self->n_common; i++)
    g_free (self->common[self->common_variants[i]]);
}
