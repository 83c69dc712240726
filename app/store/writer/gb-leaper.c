/* gb-leaper.c: plays a tape once, and sums it up by site and bin. */
#include "store/writer/gb-leaper-private.h"

#include "base/containers/gb-containers.h"
#include "base/containers/gb-intern.h"
#include "store/gb-tape.h"

/* With more rows than this, leaps would take too long to read beside the tape. */
#define STEPS_FOR_A_ROW 16
#define MOST_ROWS (16 << 20)

#define RUN 2048 /* steps unpacked at once, so that they stay in the first-level cache */

typedef struct
{
  gint64 change;
  gint64 rise;
  gint64 at_high;
  gint64 has_moved;
} Site;

typedef struct
{
  guint32 site;
  guint32 gap;
  gint64 size;
} Kind;

typedef struct
{
  GbEncoder *encoder;
  GbLayer layer;
  const GbBinTicks *bins;
  guint32 *site_of_key;
  Site *sites;
  GArray *moved; /* the numbers of the sites that have steps in the open bin */
  Kind *kinds;
  GbBatch *tape;
  GbBatch *rows; /* or NULL */
  guint64 n_rows;

  guint next_bin;
  GbTick first; /* the open bin's first and last steps */
  GbTick last;
  GbTick edge;  /* where it ends */
  gint64 depth; /* of the total, below its highest in the bin */
  guint32 run_sites[RUN];
  gint64 run_changes[RUN];
} Leaper;

/* Returns how many there are. */
static guint
number_sites (const GbCatalog *catalog, const guint32 *blamed, guint32 *site_of_key)
{
  g_autoptr (GArray) sites = gb_array_new_numbered (2 * sizeof (guint32));
  g_autoptr (GbIntern) index = gb_intern_new (sites, 2 * sizeof (guint32));

  for (guint key = 0; key < catalog->keys->len; key++)
    {
      guint32 stack = gb_catalog_key (catalog, key)->stack;
      guint32 site[] = { gb_catalog_stack (catalog, stack)->location, blamed[stack] };

      site_of_key[key] = gb_intern_add (index, site) - 1;
    }
  return sites->len - 1;
}

static void
submit_rows (Leaper *self)
{
  if (self->rows != NULL)
    gb_encoder_submit (self->encoder, (GbChunk){ .kind = GB_CHUNK_OF_LEAPS, .layer = self->layer },
                       g_steal_pointer (&self->rows));
}

static void
write_row (Leaper *self, guint32 number)
{
  Site *site = &self->sites[number];
  guint64 values[GB_N_LEAP_PARTS] = {
    [GB_LEAP_FIRST] = self->first,
    [GB_LEAP_LAST] = self->last,
    [GB_LEAP_SITE] = number,
    [GB_LEAP_RISE] = site->rise,
    [GB_LEAP_FALL] = site->rise - site->change,
    [GB_LEAP_DIP] = site->rise - site->at_high,
  };

  self->rows = self->rows ?: gb_encoder_take_batch (self->encoder);
  for (guint part = 0; part < GB_N_LEAP_PARTS; part++)
    self->rows->parts[part][self->rows->n_rows] = values[part];
  *site = (Site){ 0 };
  self->n_rows++;
  if (++self->rows->n_rows == GB_CHUNK_ROWS)
    submit_rows (self);
}

/* Closes the open bin, and opens that of a step at @tick. */
static void
turn_bin (Leaper *self, GbTick tick)
{
  const GbBinTicks *bins = self->bins;

  for (guint i = 0; i < self->moved->len; i++)
    write_row (self, g_array_index (self->moved, guint32, i));
  g_array_set_size (self->moved, 0);
  while (self->next_bin < bins->n && bins->first_ticks[self->next_bin] <= tick)
    self->next_bin++;
  self->edge = self->next_bin < bins->n ? bins->first_ticks[self->next_bin] : G_MAXUINT64;
  self->first = tick;
  self->depth = 0;
}

/* Unpacks up to @n steps, as far as they lie in the open bin, and returns how many.  @n_to_high is
 * set to how many of them lead to a new high of the total, or 0. */
static G_GNUC_NO_INLINE guint
unpack_run (Leaper *self, const guint64 *steps, guint n, GbTick *tick, guint *n_to_high)
{
  const Kind *kinds = self->kinds;
  gint64 depth = self->depth;
  GbTick now = *tick, edge = self->edge;
  gsize i, top = 0;

  for (i = 0; i < n && now + kinds[steps[i] / 2].gap < edge; i++)
    {
      Kind kind = kinds[steps[i] / 2];
      gint64 sign = -(gint64) (steps[i] % 2), change = (kind.size ^ sign) - sign, above;

      self->run_sites[i] = kind.site;
      self->run_changes[i] = change;
      now += kind.gap;
      /* Masks, since new highs cannot be foreseen. */
      depth -= change;
      above = depth >> 63;
      top = MAX (top, (i + 1) & above);
      depth &= ~above;
    }
  self->depth = depth;
  *tick = now;
  *n_to_high = top;
  return i;
}

static G_GNUC_NO_INLINE void
move_sites (Leaper *self, gsize first, gsize end)
{
  Site *sites = self->sites;

  for (gsize i = first; i < end; i++)
    {
      Site *site = &sites[self->run_sites[i]];

      site->change += self->run_changes[i];
      site->rise = MAX (site->rise, site->change);
      if (G_UNLIKELY (!site->has_moved))
        {
          site->has_moved = TRUE;
          g_array_append_val (self->moved, self->run_sites[i]);
        }
    }
}

static void
play_steps (Leaper *self, const guint64 *steps, const GbChunk *chunk)
{
  GbTick tick = chunk->min_start;

  for (guint at = 0, n, n_to_high; at < chunk->n_rows; at += n)
    {
      if (tick + self->kinds[steps[at] / 2].gap >= self->edge)
        turn_bin (self, tick + self->kinds[steps[at] / 2].gap);
      n = unpack_run (self, steps + at, MIN (chunk->n_rows - at, RUN), &tick, &n_to_high);
      move_sites (self, 0, n_to_high);
      for (guint i = 0; i < self->moved->len && n_to_high > 0; i++)
        {
          Site *site = &self->sites[g_array_index (self->moved, guint32, i)];

          site->at_high = site->change;
        }
      move_sites (self, n_to_high, n);
      self->last = tick;
    }
}

static gboolean
play_reel (Leaper *self, const GbReel *reel)
{
  guint64 *const *parts = self->tape->parts;

  if (!gb_encoder_read_back (self->encoder, reel->kinds, 3, self->tape))
    return FALSE;
  for (guint i = 0; i < reel->kinds->n_rows; i++)
    self->kinds[i] = (Kind){ self->site_of_key[parts[0][i]], parts[2][i], (gint64) parts[1][i] };
  for (guint i = 0; i < reel->n_chunks; i++)
    {
      if (!gb_encoder_read_back (self->encoder, reel->chunks[i], 1, self->tape))
        return FALSE;
      play_steps (self, parts[0], reel->chunks[i]);
    }
  return TRUE;
}

static void
write_sites (Leaper *self, guint n_keys)
{
  GbChunk chunk = { .kind = GB_CHUNK_OF_SITES, .layer = self->layer, .shift = self->bins->shift };

  for (guint first = 0; first < n_keys; first += GB_CHUNK_ROWS)
    {
      GbBatch *batch = gb_encoder_take_batch (self->encoder);

      batch->n_rows = MIN (GB_CHUNK_ROWS, n_keys - first);
      for (guint i = 0; i < batch->n_rows; i++)
        batch->parts[0][i] = self->site_of_key[first + i];
      gb_encoder_submit (self->encoder, chunk, batch);
    }
}

/* FALSE if it gave up. */
static gboolean
play_tape (Leaper *self, const GArray *reels, const GbBlamer *blamer)
{
  guint64 n_steps = 0;

  for (guint i = 0; i < reels->len; i++)
    for (guint j = 0; j < g_array_index (reels, GbReel, i).n_chunks; j++)
      n_steps += g_array_index (reels, GbReel, i).chunks[j]->n_rows;
  gb_progress_begin (blamer->progress, _ ("Preparing the graphs"));
  for (guint i = 0; i < reels->len; i++)
    {
      if (g_cancellable_is_cancelled (blamer->cancellable)
          || !play_reel (self, &g_array_index (reels, GbReel, i))
          || self->n_rows > MIN (n_steps / STEPS_FOR_A_ROW, MOST_ROWS))
        return FALSE;
      gb_progress_set (blamer->progress, i + 1, reels->len);
    }
  turn_bin (self, G_MAXUINT64);
  return TRUE;
}

void
gb_write_leaps (GbEncoder *encoder, GbLayer layer, const GbBinTicks *bins, const GbCatalog *catalog,
                const GbBlamer *blamer)
{
  g_autoptr (GArray) chunks = gb_encoder_copy_directory (encoder);
  g_autoptr (GArray) reels = gb_tape_list_reels (chunks, layer, GB_TICK_LIMIT);
  g_autofree guint32 *blamed = blamer->blame (catalog);
  g_autofree guint32 *site_of_key = g_new (guint32, catalog->keys->len);
  g_autofree Site *sites = g_new0 (Site, number_sites (catalog, blamed, site_of_key));
  g_autoptr (GArray) moved = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autofree Kind *kinds = g_new (Kind, GB_KINDS_PER_REEL);
  g_autoptr (GbBatch) tape = gb_batch_new ();
  Leaper self = { encoder, layer, bins, site_of_key, sites, moved, kinds, tape };
  gboolean is_whole = reels != NULL && play_tape (&self, reels, blamer);

  submit_rows (&self);
  if (is_whole)
    write_sites (&self, catalog->keys->len);
}
