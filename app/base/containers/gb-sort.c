/* gb-sort.c: a radix sort that visits only the bits in which keys differ. */
#include "base/containers/gb-sort.h"

#include "base/containers/gb-memory.h"

#include <string.h>

#define DIGIT_BITS 11
#define N_DIGITS (1 << DIGIT_BITS)
#define FEW 48

static void
insertion_sort (GbPair *pairs, gsize n)
{
  for (gsize i = 1; i < n; i++)
    {
      GbPair pair = pairs[i];
      gsize at = i;

      for (; at > 0 && pairs[at - 1].key > pair.key; at--)
        pairs[at] = pairs[at - 1];
      pairs[at] = pair;
    }
}

static void
distribute (const GbPair *from, GbPair *to, gsize n, guint shift)
{
  gsize next[N_DIGITS] = { 0 };
  gsize total = 0;

  for (gsize i = 0; i < n; i++)
    next[from[i].key >> shift & (N_DIGITS - 1)]++;
  for (guint digit = 0; digit < N_DIGITS; digit++)
    {
      gsize count = next[digit];

      next[digit] = total;
      total += count;
    }
  for (gsize i = 0; i < n; i++)
    {
      gsize at = next[from[i].key >> shift & (N_DIGITS - 1)]++;

      /* The processor does not follow this many streams by itself. */
      __builtin_prefetch (&to[MIN (at + 4, n - 1)], 1);
      to[at] = from[i];
    }
}

void
gb_sort_pairs (GbPair *pairs, gsize n)
{
  g_autofree GbPair *spare = NULL;
  GbPair *current = pairs;
  gboolean sorted = TRUE;
  guint64 differing = 0;

  if (n <= FEW)
    {
      insertion_sort (pairs, n);
      return;
    }

  for (gsize i = 1; i < n; i++)
    {
      differing |= pairs[i].key ^ pairs[0].key;
      sorted &= pairs[i].key >= pairs[i - 1].key;
    }
  if (sorted)
    return;

  spare = gb_new_large (GbPair, n);
  while (differing != 0)
    {
      guint shift = __builtin_ctzll (differing);
      GbPair *other = current == pairs ? spare : pairs;

      distribute (current, other, n, shift);
      current = other;
      differing &= ~((guint64) (N_DIGITS - 1) << shift);
    }
  if (current != pairs)
    memcpy (pairs, current, n * sizeof *pairs);
}
