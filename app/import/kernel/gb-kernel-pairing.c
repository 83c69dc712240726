/* gb-kernel-pairing.c: the pairing rules that recordings and perf's text share.
 *
 * An address that is handed out again means a free that went unseen, never a double allocation.
 */
#include "import/kernel/gb-kernel-pairing.h"

#include "base/containers/gb-range-map.h"

#define ZERO_SIZE_POINTER 0x10 /* what kmalloc (0) returns */
#define SIZE_LIMIT (G_GUINT64_CONSTANT (1) << 44)
#define FRAME_LIMIT (G_GUINT64_CONSTANT (1) << 43)

/* The values of a span of page frames. */
enum
{
  FIRST_FRAME,
  SERIAL,
  IS_CMA,
};

struct GbKernelPairing
{
  GbWriter *writer;
  guint64 page_size;
  GbRangeMap *objects; /* the first byte of each live pool block, with its tag */
  GbRangeMap *frames;  /* what contiguous blocks still hold; see find_piece() */
  GHashTable *serials; /* of the live ones */
  gsize n_blocks;
  GArray *latest;  /* by thread: its last allocation, as a GbKernelEvent */
  GArray *drivers; /* by stack: a string, or 0 until asked */
  guint32 names[GB_N_TRACEPOINTS];
  GHashTable *caches; /* for each tag that has had a block, how many of its frees went unseen */
  guint64 n_unseen_runs;
};

static const char *
get_tracepoint_name (GbTracepoint tracepoint)
{
#define NAME(constant, system, name) name,
  static const char *const names[] = { GB_TRACEPOINTS (NAME) };

  return names[tracepoint];
}

void
gb_kernel_warn_lost (GbWriter *writer, guint64 count)
{
  gb_writer_note_gap (writer, &(GbGap){ GB_KERNEL_LAYERS, .count = MIN (count, SIZE_LIMIT) },
                      _ ("The kernel lost events, so pool and contiguous figures are incomplete"));
}

GbKernelPairing *
gb_kernel_pairing_new (GbWriter *writer, guint32 page_size)
{
  GbKernelPairing *self = g_new0 (GbKernelPairing, 1);

  self->writer = writer;
  self->page_size = page_size;
  self->objects = gb_range_map_new ();
  self->frames = gb_range_map_new ();
  self->serials = g_hash_table_new (NULL, NULL);
  self->caches = g_hash_table_new (NULL, NULL);
  self->latest = g_array_new (FALSE, TRUE, sizeof (GbKernelEvent));
  self->drivers = g_array_new (FALSE, TRUE, sizeof (guint32));
  for (guint i = 0; i < GB_N_TRACEPOINTS; i++)
    self->names[i] = gb_writer_string (writer, get_tracepoint_name (i));
  return self;
}

/* The kernel has no tracepoint in kmem_cache_alloc_bulk() or kmem_cache_free_bulk(), through which
 * kfree_rcu() frees too.  RCU's own tracepoint gives only the address of its list of objects. */
static void
note_new_cache (GbKernelPairing *self, guint32 tag)
{
  static const char *const allocated_in_bulk[] = { "maple_node", "skbuff_head_cache", "io_kiocb",
                                                   NULL };
  const char *name = gb_catalog_string (gb_writer_get_catalog (self->writer), tag);
  GbGap gap = { GB_LAYER_BIT (GB_LAYER_POOL), .tag = tag, .effect = GB_GAP_TOO_HIGH };

  if (g_strv_contains (allocated_in_bulk, name))
    {
      gap.effect = GB_GAP_EITHER_WAY;
      gb_writer_add_gap (
          self->writer, &gap,
          _ ("The kernel does not trace this cache's bulk allocations and frees, so blocks may be "
             "missing, and what stays outstanding is an upper bound for the rest"));
    }
  else if (g_str_has_prefix (name, "kmalloc-") || g_str_has_prefix (name, "cache-"))
    gb_writer_add_gap (self->writer, &gap,
                       _ ("The kernel does not trace bulk and RCU frees, so what stays outstanding "
                          "in this cache is an upper bound"));
}

static void
count_block (GbKernelPairing *self, guint32 tag, gboolean displaces)
{
  gpointer key = GUINT_TO_POINTER (tag), count = NULL;
  gboolean is_new = !g_hash_table_lookup_extended (self->caches, key, NULL, &count);

  if (is_new)
    note_new_cache (self, tag);
  if (is_new || displaces)
    g_hash_table_insert (self->caches, key,
                         GSIZE_TO_POINTER (GPOINTER_TO_SIZE (count) + displaces));
}

static void
note_unseen (GbKernelPairing *self)
{
  const char *text = _ ("Kernel blocks whose free was unseen, as when another task makes it, end "
                        "where their memory was used again");
  GbGap gap = { GB_LAYER_BIT (GB_LAYER_CONTIGUOUS), .effect = GB_GAP_TOO_HIGH,
                .count = self->n_unseen_runs };
  GHashTableIter iter;
  gpointer tag, count;

  if (gap.count > 0)
    gb_writer_note_gap (self->writer, &gap, "%s", text);
  gap.layers = GB_LAYER_BIT (GB_LAYER_POOL);
  g_hash_table_iter_init (&iter, self->caches);
  while (g_hash_table_iter_next (&iter, &tag, &count))
    {
      gap.tag = GPOINTER_TO_UINT (tag);
      gap.count = GPOINTER_TO_SIZE (count);
      if (gap.count > 0)
        gb_writer_note_gap (self->writer, &gap, "%s", text);
    }
}

void
gb_kernel_pairing_free (GbKernelPairing *self)
{
  note_unseen (self);
  g_hash_table_unref (self->caches);
  gb_range_map_free (self->objects);
  gb_range_map_free (self->frames);
  g_hash_table_unref (self->serials);
  g_array_unref (self->latest);
  g_array_unref (self->drivers);
  g_free (self);
}

/* The innermost loadable module of @stack, or else the kernel itself. */
static guint32
find_driver (GbKernelPairing *self, guint32 stack)
{
  const GbCatalog *catalog = gb_writer_get_catalog (self->writer);
  guint32 *driver;

  if (stack >= self->drivers->len)
    g_array_set_size (self->drivers, stack + 1);
  driver = &g_array_index (self->drivers, guint32, stack);
  for (guint32 at = stack; at != 0 && *driver == 0; at = gb_catalog_stack (catalog, at)->parent)
    {
      guint32 module =
          gb_catalog_location (catalog, gb_catalog_stack (catalog, at)->location)->module;
      guint32 path = gb_catalog_module (catalog, module)->path;

      if (path != 0 && g_str_has_suffix (gb_catalog_string (catalog, path), ".ko"))
        *driver = path;
    }
  if (*driver == 0 && stack != 0)
    *driver = gb_writer_string (self->writer, GB_KERNEL_MODULE);
  return *driver;
}

static guint32
make_key (GbKernelPairing *self, const GbKernelEvent *event, GbTraits traits)
{
  traits.event = self->names[event->tracepoint];
  return gb_writer_key (self->writer, event->process, event->thread, event->stack,
                        gb_writer_traits (self->writer, &traits));
}

static gboolean
is_kmalloc (const GbKernelEvent *event)
{
  return event->tracepoint == GB_TRACEPOINT_KMALLOC
         || event->tracepoint == GB_TRACEPOINT_KMALLOC_NODE;
}

static gboolean
is_large (const GbKernelPairing *self, const GbKernelEvent *event)
{
  return is_kmalloc (event) && event->amount > 2 * self->page_size;
}

gboolean
gb_kernel_pairing_is_repeat (GbKernelPairing *self, const GbKernelEvent *first,
                             const GbKernelEvent *event)
{
  return is_large (self, first) && is_large (self, event) && first->thread == event->thread
         && first->address == event->address && first->amount == event->amount;
}

/* Caches are named as in slabinfo.  Older kernels do not say which one served an object. */
static guint32
find_tag (GbKernelPairing *self, const GbKernelEvent *event)
{
  gboolean in_kib = event->amount >= 1024 && event->amount % 1024 == 0;
  char tag[48];

  if (event->cache != 0)
    return event->cache;
  if (is_large (self, event))
    return gb_writer_string (self->writer, "kmalloc-large");
  g_snprintf (tag, sizeof tag, "%s-%" G_GUINT64_FORMAT "%s",
              is_kmalloc (event) ? "kmalloc" : "cache",
              in_kib ? event->amount / 1024 : event->amount, in_kib ? "k" : "");
  return gb_writer_string (self->writer, tag);
}

static GbKernelEvent *
find_latest (GbKernelPairing *self, guint32 thread)
{
  if (thread >= self->latest->len)
    g_array_set_size (self->latest, thread + 1);
  return &g_array_index (self->latest, GbKernelEvent, thread);
}

static void
allocate_object (GbKernelPairing *self, const GbKernelEvent *event)
{
  GbKernelEvent *latest = find_latest (self, event->thread);
  const GbSpan *live = gb_range_map_find (self->objects, event->address);
  GbTraits traits = { 0 };

  if (live != NULL && gb_kernel_pairing_is_repeat (self, latest, event))
    {
      /* Without a size or a stack, it counts in no total but that of raw events. */
      *latest = *event;
      latest->stack = latest->amount = 0;
      traits.description = gb_writer_string (self->writer, "Second report of a large kmalloc");
      gb_writer_event (self->writer, make_key (self, latest, traits), event->address, 0, 0);
      return;
    }

  *latest = *event;
  traits.tag = find_tag (self, event);
  count_block (self, traits.tag, FALSE);
  if (live != NULL)
    {
      count_block (self, live->value[0], TRUE);
      gb_range_map_remove (self->objects, event->address, event->address + 1, NULL, NULL);
    }
  gb_range_map_insert (self->objects,
                       &(GbSpan){ event->address, event->address + 1, { traits.tag } });
  traits.paged = gb_writer_string (self->writer, event->reclaimable ? "Paged" : "NonPaged");
  traits.driver = find_driver (self, event->stack);
  gb_writer_alloc (self->writer, GB_LAYER_POOL, make_key (self, event, traits), event->address,
                   event->amount);
}

static void
free_object (GbKernelPairing *self, const GbKernelEvent *event)
{
  gb_range_map_remove (self->objects, event->address, event->address + 1, NULL, NULL);
  gb_writer_free_block (self->writer, GB_LAYER_POOL, make_key (self, event, (GbTraits){ 0 }),
                        event->address);
}

/* The first piece of a live block within the frames [@first, @end), or NULL.  Any number of other
 * blocks can lie between the pieces of one, so those of an ended block stay until they are met. */
static const GbSpan *
find_piece (GbKernelPairing *self, guint64 first, guint64 end)
{
  const GbSpan *span;

  while ((span = gb_range_map_next (self->frames, first)) != NULL && span->begin < end)
    {
      if (g_hash_table_contains (self->serials, GSIZE_TO_POINTER (span->value[SERIAL])))
        return span;
      gb_range_map_remove (self->frames, span->begin, span->end, NULL, NULL);
    }
  return NULL;
}

/* Forgets the block that @piece belongs to, and returns its address. */
static guint64
forget_block (GbKernelPairing *self, const GbSpan *piece)
{
  guint64 address = piece->value[FIRST_FRAME] * self->page_size;

  g_hash_table_remove (self->serials, GSIZE_TO_POINTER (piece->value[SERIAL]));
  gb_range_map_remove (self->frames, piece->begin, piece->end, NULL, NULL);
  return address;
}

static void
allocate_pages (GbKernelPairing *self, const GbKernelEvent *event)
{
  gboolean is_cma = event->tracepoint != GB_TRACEPOINT_PAGE_ALLOC;
  gboolean is_block = is_cma || event->amount > 1;
  guint64 first = event->address, end = first + event->amount;
  guint64 address = first * self->page_size, size = event->amount * self->page_size;
  GbTraits traits = { .tag = event->cache, .driver = find_driver (self, event->stack) };
  const GbSpan *span;

  find_latest (self, event->thread)->amount = 0;
  while ((span = find_piece (self, first, end)) != NULL)
    {
      guint64 old = forget_block (self, span);

      /* The writer itself ends a block whose very address is used again. */
      if (!is_block || old != address)
        gb_writer_free_block (self->writer, GB_LAYER_CONTIGUOUS,
                              gb_writer_key (self->writer, event->process, 0, 0, 0), old);
      self->n_unseen_runs++;
    }

  if (!is_block)
    {
      gb_writer_event (self->writer, make_key (self, event, traits), address, size, 0);
      return;
    }
  g_hash_table_add (self->serials, GSIZE_TO_POINTER (++self->n_blocks));
  gb_range_map_insert (self->frames, &(GbSpan){ first, end, { first, self->n_blocks, is_cma } });
  gb_writer_alloc (self->writer, GB_LAYER_CONTIGUOUS, make_key (self, event, traits), address,
                   size);
}

/* The kernel may split a block and free it page by page: it ends with its first page.  CMA frees
 * its pages that way too, but reports the release as well. */
static void
free_pages (GbKernelPairing *self, const GbKernelEvent *event)
{
  gboolean is_cma = event->tracepoint == GB_TRACEPOINT_CMA_RELEASE;
  const GbSpan *span = find_piece (self, event->address, event->address + 1);
  guint32 key = make_key (self, event, (GbTraits){ 0 });

  if (span != NULL && span->value[IS_CMA] == (guint64) is_cma)
    {
      if (span->value[FIRST_FRAME] == event->address)
        {
          gb_writer_free_block (self->writer, GB_LAYER_CONTIGUOUS, key, forget_block (self, span));
          return;
        }
      gb_range_map_remove (self->frames, event->address,
                           MIN (span->end, event->address + event->amount), NULL, NULL);
    }
  gb_writer_event (self->writer, key, event->address * self->page_size,
                   event->amount * self->page_size, 0);
}

gboolean
gb_kernel_pairing_add (GbKernelPairing *self, const GbKernelEvent *event)
{
  GbTracepoint tracepoint = event->tracepoint;
  gboolean is_slab = tracepoint < GB_TRACEPOINT_PAGE_ALLOC;

  if (is_slab ? event->amount > SIZE_LIMIT || event->address == G_MAXUINT64
              : event->amount > SIZE_LIMIT / self->page_size || event->address > FRAME_LIMIT)
    return FALSE;

  if (event->address == 0 || (is_slab ? event->address == ZERO_SIZE_POINTER : event->amount == 0))
    gb_writer_event (self->writer, make_key (self, event, (GbTraits){ 0 }), 0, 0, 0);
  else if (tracepoint == GB_TRACEPOINT_KFREE || tracepoint == GB_TRACEPOINT_CACHE_FREE)
    free_object (self, event);
  else if (is_slab)
    allocate_object (self, event);
  else if (tracepoint == GB_TRACEPOINT_PAGE_FREE || tracepoint == GB_TRACEPOINT_CMA_RELEASE)
    free_pages (self, event);
  else
    allocate_pages (self, event);
  return TRUE;
}
