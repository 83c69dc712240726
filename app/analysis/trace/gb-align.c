/* gb-align.c: lines up the nameless frames of two runs whose modules were loaded elsewhere.
 *
 * heaptrack files and xperf text give such a frame by its absolute address.  A module moves as a
 * whole, by a multiple of the page size, so every call site that both runs share is the same
 * distance apart.  Each pair of sites that could be one votes for its distance.  Only a clear
 * winner is used: a rebuilt module has none, and its frames stay apart.
 */
#include "analysis/trace/gb-align-internal.h"

#include "analysis/trace/gb-frames-internal.h"

#define WITHIN_PAGE 0xfff
#define MOST_ALIKE 64 /* more sites than this in one class tell nothing, and cost their square */
#define MOST_VOTES (1 << 22)
#define SURE_VOTES 3
#define FEW_PAIRS 64 /* among so few, even one match is unlikely to be chance */

typedef struct
{
  const char *module;
  guint64 class; /* what a move keeps: the function's name and the place in the page */
  guint64 address;
  guint32 location;
  gboolean is_nameless;
} Site;

typedef struct
{
  const Site *sites;
  guint n;
} Run;

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int
compare_modules (const Site *a, const Site *b)
{
  return strcmp (a->module, b->module);
}

static int
compare_classes (const Site *a, const Site *b)
{
  return ORDER (a->class, b->class);
}

static int
compare_sites (gconstpointer data_a, gconstpointer data_b)
{
  const Site *a = data_a, *b = data_b;

  return compare_modules (a, b) ?: compare_classes (a, b) ?: ORDER (a->address, b->address);
}

static int
compare_distances (gconstpointer a, gconstpointer b)
{
  return ORDER (*(const guint64 *) a, *(const guint64 *) b);
}

/* Only the modules whose frames came with their names: the others have offsets already. */
static GArray *
list_sites (GbTrace *trace)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  GArray *sites = g_array_new (FALSE, FALSE, sizeof (Site));

  for (guint i = 1; i < catalog->locations->len; i++)
    {
      const GbLocation *location = gb_catalog_location (catalog, i);
      Site site = { .address = location->offset, .location = i };
      GbFrameInfo frame;

      if (location->module == 0
          || gb_catalog_module (catalog, location->module)->kind != GB_MODULE_NAMED)
        continue;
      frame = gb_trace_describe_frame (trace, i, 0);
      site.module = frame.module;
      site.is_nameless = g_str_has_prefix (frame.function, "+0x")
                         || (g_str_has_prefix (frame.function, "0x")
                             && g_ascii_string_to_unsigned (frame.function + 2, 16, 0, G_MAXUINT64,
                                                            &site.address, NULL));
      site.class = site.address & WITHIN_PAGE;
      if (!site.is_nameless)
        site.class |= (guint64) g_str_hash (frame.function) << 32;
      if (site.address != 0)
        g_array_append_val (sites, site);
    }
  g_array_sort (sites, compare_sites);
  return sites;
}

/* Drops the sites of @rest that come before @like, then takes those that equal it. */
static Run
take_run (Run *rest, const Site *like, int (*compare) (const Site *, const Site *))
{
  Run run;

  for (; rest->n > 0 && compare (rest->sites, like) < 0; rest->n--)
    rest->sites++;
  for (run = (Run){ rest->sites }; rest->n > 0 && compare (rest->sites, like) == 0; rest->n--)
    {
      rest->sites++;
      run.n++;
    }
  return run;
}

static GArray *
collect_votes (Run before, Run now)
{
  GArray *votes = g_array_new (FALSE, FALSE, sizeof (guint64));

  while (before.n > 0)
    {
      Run from = take_run (&before, before.sites, compare_classes);
      Run to = take_run (&now, from.sites, compare_classes);

      for (guint i = 0; MAX (from.n, to.n) <= MOST_ALIKE && i < from.n; i++)
        for (guint j = 0; j < to.n && votes->len < MOST_VOTES; j++)
          g_array_append_vals (votes, &(guint64){ to.sites[j].address - from.sites[i].address }, 1);
    }
  g_array_sort (votes, compare_distances);
  return votes;
}

/* How far one module moved, or 0 if that is not clear. */
static guint64
find_distance (Run before, Run now)
{
  g_autoptr (GArray) array = collect_votes (before, now);
  const guint64 *votes = (const guint64 *) array->data;
  guint best = 0, second = 0;
  guint64 distance = 0;

  for (guint first = 0, end = 0; first < array->len; first = end)
    {
      while (end < array->len && votes[end] == votes[first])
        end++;
      second = MAX (second, MIN (best, end - first));
      if (end - first > best)
        {
          best = end - first;
          distance = votes[first];
        }
    }
  return best >= 2 * second && (best >= SURE_VOTES || (guint64) before.n * now.n <= FEW_PAIRS)
             ? distance
             : 0;
}

/* xperf pads its addresses, and a frame stays as written. */
static void
rename_site (GbTrace *trace, const Site *site, guint64 distance, GArray *symbols)
{
  const char *old = gb_trace_describe_frame (trace, site->location, 0).function;
  g_autofree char *name =
      g_strdup_printf ("%s0x%0*" G_GINT64_MODIFIER "x", *old == '+' ? "+" : "",
                       old[0] == '0' && old[2] == '0' ? (int) MIN (strlen (old) - 2, 16) : 1,
                       site->address + distance);
  GbLateSymbol late = { site->location, { .function = gb_trace_intern (trace, name) } };

  g_array_append_val (symbols, late);
}

static GbTrace *
align (GbTrace *self, GbTrace *other)
{
  g_autoptr (GArray) own_sites = list_sites (self);
  g_autoptr (GArray) other_sites = list_sites (other);
  g_autoptr (GArray) symbols = g_array_new (FALSE, FALSE, sizeof (GbLateSymbol));
  Run own = { (const Site *) own_sites->data, own_sites->len };
  Run others = { (const Site *) other_sites->data, other_sites->len };
  GbTraceOptions options = *gb_trace_get_options (self);

  while (own.n > 0)
    {
      Run before = take_run (&own, own.sites, compare_modules);
      guint64 distance = find_distance (before, take_run (&others, before.sites, compare_modules));

      for (guint i = 0; distance != 0 && i < before.n; i++)
        if (before.sites[i].is_nameless)
          rename_site (self, &before.sites[i], distance, symbols);
    }
  if (symbols->len == 0)
    return NULL;
  if (options.late_symbols != NULL)
    g_array_append_vals (symbols, options.late_symbols->data, options.late_symbols->len);
  options.late_symbols = symbols;
  return gb_trace_new (gb_trace_get_store (self), &options);
}

/* A trace remembers the last one that it was lined up with. */
typedef struct
{
  GMutex lock;
  GbStore *other;
  GbTrace *aligned; /* NULL if nothing had moved */
} Alignment;

static gpointer
alignment_new (GbTrace *trace)
{
  Alignment *self = g_new0 (Alignment, 1);

  g_mutex_init (&self->lock);
  return self;
}

static void
alignment_forget (Alignment *self)
{
  g_clear_pointer (&self->aligned, gb_trace_unref);
  g_clear_pointer (&self->other, gb_store_unref);
}

static void
alignment_free (gpointer data)
{
  Alignment *self = data;

  alignment_forget (self);
  g_mutex_clear (&self->lock);
  g_free (self);
}

GbTrace *
gb_trace_dup_aligned (GbTrace *self, GbTrace *other)
{
  static const GbDerivation alignment = { alignment_new, alignment_free };
  Alignment *last = gb_trace_derive (self, &alignment);
  GbTrace *aligned;

  if (gb_trace_get_store (self) == gb_trace_get_store (other))
    return gb_trace_ref (self);
  g_mutex_lock (&last->lock);
  if (last->other != gb_trace_get_store (other))
    {
      alignment_forget (last);
      last->aligned = align (self, other);
      last->other = gb_store_ref (gb_trace_get_store (other));
    }
  aligned = gb_trace_ref (last->aligned ?: self);
  g_mutex_unlock (&last->lock);
  return aligned;
}
