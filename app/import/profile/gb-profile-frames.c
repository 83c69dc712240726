/* gb-profile-frames.c: drops the allocator's own frames from a profile's stacks.
 *
 * As in pprof and jeprof: going inward, once a frame has been kept, the first that is the
 * allocator's goes with all that it calls.
 */
#include "import/profile/gb-profile-frames.h"

#include "base/gb-path.h"

/* A program may have jemalloc linked in, under a prefix, and Rust's do. */
#define JEMALLOC_FUNCTIONS                                                                         \
  "_?(_rjem_)?(je_)?(malloc|calloc|realloc|posix_memalign|aligned_alloc|memalign|p?valloc|[mrx]"   \
  "allocx|malloc_default|prof_backtrace(_impl)?|prof_tctx_create)|operator new(\\[\\])?"

#define MATCH_LIMIT "(*LIMIT_MATCH=10000)" /* the expression is the file's */

typedef struct
{
  GbCatalog *catalog;
  GRegex *drop;
  GRegex *keep;
  gboolean is_jemalloc;
  guint8 *verdicts; /* for each string: 0 until it is tested, then 1 + whether it is dropped */
} Trimmer;

typedef enum
{
  KEPT,
  SHORTENED, /* it has lost inlined functions, and so ends a stack */
  DROPPED,
} Fate;

static GRegex *
compile (const char *pattern)
{
  g_autofree char *whole =
      pattern != NULL ? g_strconcat (MATCH_LIMIT "^(?:", pattern, ")$", NULL) : NULL;

  return whole != NULL ? g_regex_new (whole, 0, 0, NULL) : NULL;
}

static char *
dup_without_parameters (const char *name)
{
  const char *c = name += *name == '.';

  while (*(c += strcspn (c, "(")) != '\0'
         && (g_str_has_prefix (c, "(anonymous namespace)")
             || (c - name >= 8 && g_str_has_prefix (c - 8, "operator()"))))
    c++;
  return g_strndup (name, c - name);
}

static gboolean
is_dropped (Trimmer *self, guint32 function)
{
  if (function != 0 && self->verdicts[function] == 0)
    {
      g_autofree char *name = dup_without_parameters (gb_catalog_string (self->catalog, function));

      self->verdicts[function] =
          1
          + (self->drop != NULL && g_regex_match (self->drop, name, 0, NULL)
             && !(self->keep != NULL && g_regex_match (self->keep, name, 0, NULL)));
    }
  return self->verdicts[function] == 2;
}

static Fate
judge (Trimmer *self, GbLocation *location)
{
  const char *path =
      gb_catalog_string (self->catalog, gb_catalog_module (self->catalog, location->module)->path);
  const char *module = gb_base_name (path ?: "");

  if ((self->is_jemalloc && g_str_has_prefix (module, "libjemalloc"))
      || g_str_has_prefix (module, "vgpreload_"))
    return DROPPED;
  for (guint i = 0; i < location->n_symbols; i++)
    if (is_dropped (self, gb_catalog_symbol (self->catalog, location->first_symbol + i)->function))
      {
        location->n_symbols = i > 0 ? i : location->n_symbols;
        return i > 0 ? SHORTENED : DROPPED;
      }
  return KEPT;
}

static void
cut_stacks (GbCatalog *catalog, const guint8 *fates)
{
  g_autofree guint32 *ends = g_new0 (guint32, catalog->stacks->len); /* 0 unless it is cut */
  g_autofree guint8 *has_kept = g_new0 (guint8, catalog->stacks->len);

  for (guint32 i = 1; i < catalog->stacks->len; i++)
    {
      const GbStackNode *node = gb_catalog_stack (catalog, i);
      Fate fate = fates[node->location];

      has_kept[i] = has_kept[node->parent] || fate == KEPT;
      ends[i] = ends[node->parent];
      if (ends[i] == 0 && has_kept[node->parent] && fate != KEPT)
        ends[i] = fate == DROPPED ? node->parent : i;
    }
  for (guint32 i = 1; i < catalog->keys->len; i++)
    gb_catalog_key (catalog, i)->stack =
        ends[gb_catalog_key (catalog, i)->stack] ?: gb_catalog_key (catalog, i)->stack;
}

void
gb_profile_trim_frames (GbCatalog *catalog)
{
  gboolean is_jemalloc =
      g_strcmp0 (gb_catalog_get_property (catalog, GB_PROPERTY_FORMAT), "jemalloc") == 0;
  g_autoptr (GRegex) drop = NULL, keep = NULL;
  g_autofree guint8 *verdicts = NULL, *fates = NULL;
  gboolean any = FALSE;

  if (catalog->profiles->len == 1)
    return;
  drop = compile (is_jemalloc ? JEMALLOC_FUNCTIONS
                              : gb_catalog_get_property (catalog, GB_PROPERTY_DROP_FRAMES));
  keep = compile (gb_catalog_get_property (catalog, GB_PROPERTY_KEEP_FRAMES));
  verdicts = g_new0 (guint8, gb_strings_get_count (catalog->strings));
  fates = g_new0 (guint8, catalog->locations->len);
  for (guint32 i = 1; i < catalog->locations->len; i++)
    {
      fates[i] = judge (&(Trimmer){ catalog, drop, keep, is_jemalloc, verdicts },
                        gb_catalog_location (catalog, i));
      any |= fates[i] != KEPT;
    }
  if (any)
    cut_stacks (catalog, fates);
}
