/* gb-writer-ranges.c: pairing by address range, for commit, custom allocators and mappings.
 *
 * A live block is a span whose values are its start, key and metadata.  Ending part of it writes
 * that part as a block of its own.
 *
 * The budget layer gives each byte to the first of images, thread stacks and commit that holds it,
 * so that its total counts no byte twice.  There a span's third value is that layer's rank.
 */
#include "store/writer/gb-writer-private.h"

#define RANK GB_SPAN_METADATA

static const struct
{
  GbLayer layer;
  const char *usage;
} ranks[] = {
  { GB_LAYER_IMAGES, GB_USAGE_IMAGES },
  { GB_LAYER_THREAD_STACKS, GB_USAGE_THREAD_STACKS },
  { GB_LAYER_COMMIT, GB_USAGE_COMMITS },
};

static guint64
end_of (guint64 address, guint64 size)
{
  return address + MIN (size, G_MAXUINT64 - address);
}

static GbSpace *
get_space (GbWriter *self, GbLayer layer, guint32 key)
{
  return gb_writer_get_space (self, layer, gb_catalog_key (self->catalog, key)->process, 0);
}

static GbRangeMap *
get_spans (GbWriter *self, GbLayer layer, guint32 key)
{
  return get_space (self, layer, key)->spans;
}

static const GbSpan *
first_overlap (const GbRangeMap *spans, guint64 begin, guint64 end)
{
  const GbSpan *span = begin < end ? gb_range_map_next (spans, begin) : NULL;

  return span != NULL && span->begin < end ? span : NULL;
}

static GbBlock
block_of (const GbSpan *span)
{
  return (GbBlock){ span->begin, span->end - span->begin, span->value[GB_SPAN_START],
                    span->value[GB_SPAN_KEY] };
}

static void
end_span (const GbSpan *span, gpointer ending)
{
  GbBlock block = block_of (span);

  gb_ending_add (ending, &block, span->value[GB_SPAN_METADATA]);
}

static void
end_empty_span (const GbSpan *span, gpointer ending)
{
  GbBlock block = block_of (span);

  block.size = 0;
  gb_ending_add (ending, &block, span->value[GB_SPAN_METADATA]);
}

/* Sets @gap to the first part of @wanted that @spans does not hold, and leaves the rest wanted. */
static gboolean
take_gap (const GbRangeMap *spans, GbSpan *wanted, GbSpan *gap)
{
  while (wanted->begin < wanted->end)
    {
      const GbSpan *held = first_overlap (spans, wanted->begin, wanted->end);

      *gap = *wanted;
      gap->end = held ? held->begin : wanted->end;
      wanted->begin = held ? held->end : wanted->end;
      if (gap->begin < gap->end)
        return TRUE;
    }
  return FALSE;
}

/* Starts a block like @wanted in each part of it that @spans does not hold yet. */
static void
fill_gaps (GbWriter *self, GbLayer layer, GbRangeMap *spans, GbSpan wanted, gboolean from_start)
{
  GbSpan gap;

  while (take_gap (spans, &wanted, &gap))
    {
      if (!gb_ledger_admit (&self->ledger, gap.end - gap.begin))
        continue;
      if (from_start)
        self->ledger.levels[layer].initial += gap.end - gap.begin;
      else
        {
          gap.value[GB_SPAN_START] = gb_ledger_tick (&self->ledger);
          gb_ledger_raise (&self->ledger, layer, gap.end - gap.begin);
        }
      gb_range_map_insert (spans, &gap);
    }
}

/* ---- The budget layer */

/* The rank of a layer that counts toward the budget at @address, or -1.  Kernel images do not. */
static int
rank_of (GbWriter *self, GbLayer layer, guint32 key, guint64 address)
{
  guint32 process = gb_catalog_key (self->catalog, key)->process;

  if (!self->track_budget || address >> 63 || gb_catalog_process (self->catalog, process)->pid == 0)
    return -1;
  for (guint rank = 0; rank < G_N_ELEMENTS (ranks); rank++)
    if (ranks[rank].layer == layer)
      return rank;
  return -1;
}

/* Ends the budget's pieces in a range whose rank is from @first to @last. */
static void
vacate_budget (GbEnding ending, guint32 key, guint64 begin, guint64 end, guint first, guint last)
{
  GbRangeMap *budget = get_spans (ending.writer, GB_LAYER_BUDGET, key);
  const GbSpan *span;

  ending.layer = GB_LAYER_BUDGET;
  ending.tick = 0;
  while ((span = first_overlap (budget, begin, end)))
    {
      guint64 next = MIN (span->end, end);

      if (span->value[RANK] >= first && span->value[RANK] <= last)
        gb_range_map_remove (budget, begin, next, end_span, &ending);
      begin = next;
    }
}

static void
offer_to_budget (GbWriter *self, guint rank, GbSpan span, gboolean from_start)
{
  GbTraits traits = *gb_writer_get_traits (self, span.value[GB_SPAN_KEY]);

  traits.category = gb_writer_string (self, ranks[rank].usage);
  span.value[GB_SPAN_START] = 0;
  span.value[GB_SPAN_KEY] = gb_writer_vary_key (self, span.value[GB_SPAN_KEY], &traits);
  span.value[RANK] = rank;
  fill_gaps (self, GB_LAYER_BUDGET, get_spans (self, GB_LAYER_BUDGET, span.value[GB_SPAN_KEY]),
             span, from_start);
}

static void
refill_budget (GbWriter *self, guint32 key, guint64 begin, guint64 end)
{
  for (guint rank = 0; rank < G_N_ELEMENTS (ranks); rank++)
    {
      GbRangeMap *spans = get_spans (self, ranks[rank].layer, key);

      for (const GbSpan *span = first_overlap (spans, begin, end); span != NULL;
           span = first_overlap (spans, span->end, end))
        {
          GbSpan part = *span;

          part.begin = MAX (part.begin, begin);
          part.end = MIN (part.end, end);
          offer_to_budget (self, rank, part, FALSE);
        }
    }
}

void
gb_writer_track_budget (GbWriter *self)
{
  self->track_budget = TRUE;
}

/* ---- Commit, images, mappings and thread stacks */

/* Finding the holes among the merged runs, not among the blocks, keeps a growing arena that is
 * committed again from its base from costing a step for each block that it has. */
static void
commit (GbWriter *self, GbSpan wanted, gboolean from_start)
{
  GbSpace *space = get_space (self, GB_LAYER_COMMIT, wanted.value[GB_SPAN_KEY]);
  int rank = rank_of (self, GB_LAYER_COMMIT, wanted.value[GB_SPAN_KEY], wanted.begin);
  const GbSpan *before =
      wanted.begin > 0 ? gb_range_map_find (space->runs, wanted.begin - 1) : NULL;
  const GbSpan *after = gb_range_map_find (space->runs, wanted.end);
  GbSpan run = { before ? before->begin : wanted.begin, after ? after->end : wanted.end };
  GbSpan hole;

  while (take_gap (space->runs, &wanted, &hole))
    {
      fill_gaps (self, GB_LAYER_COMMIT, space->spans, hole, from_start);
      if (rank >= 0)
        offer_to_budget (self, rank, hole, from_start);
    }
  gb_range_map_remove (space->runs, run.begin, run.end, NULL, NULL);
  gb_range_map_insert (space->runs, &run);
}

static void
claim (GbWriter *self, GbLayer layer, guint32 key, guint64 address, guint64 size,
       gboolean from_start)
{
  GbSpan span = { address, end_of (address, size), { 0, key } };
  GbRangeMap *spans = get_spans (self, layer, key);
  GbEnding ending = { self, layer, GB_ENDED_OVERWRITTEN };
  int rank = rank_of (self, layer, key, address);

  self->ledger.n_refused += size >= GB_SIZE_LIMIT;
  if (size >= GB_SIZE_LIMIT || span.begin == span.end
      || (from_start && first_overlap (spans, span.begin, span.end) != NULL))
    return;
  if (layer == GB_LAYER_COMMIT)
    {
      commit (self, span, from_start);
      return;
    }

  gb_range_map_remove (spans, span.begin, span.end, end_span, &ending);
  fill_gaps (self, layer, spans, span, from_start);
  if (rank >= 0 && !from_start)
    vacate_budget (ending, key, span.begin, span.end, rank, G_MAXUINT);
  if (rank >= 0)
    offer_to_budget (self, rank, span, from_start);
}

void
gb_writer_claim (GbWriter *self, GbLayer layer, guint32 key, guint64 address, guint64 size)
{
  claim (self, layer, key, address, size, FALSE);
}

void
gb_writer_claim_from_start (GbWriter *self, GbLayer layer, guint32 key, guint64 address,
                            guint64 size)
{
  claim (self, layer, key, address, size, TRUE);
}

guint64
gb_writer_release (GbWriter *self, GbLayer layer, guint32 key, guint64 address, guint64 size)
{
  GbEnding ending = { self, layer, GB_ENDED_FREE, key };
  guint64 end = end_of (address, size);
  int rank = rank_of (self, layer, key, address);

  gb_range_map_remove (get_spans (self, layer, key), address, end, end_span, &ending);
  if (layer == GB_LAYER_COMMIT)
    gb_range_map_remove (get_space (self, layer, key)->runs, address, end, NULL, NULL);
  if (rank >= 0 && ending.bytes > 0)
    {
      vacate_budget (ending, key, address, end, rank, rank);
      if (layer != GB_LAYER_COMMIT)
        refill_budget (self, key, address, end);
    }
  return ending.bytes;
}

/* ---- Custom allocators */

static GbSpace *
get_allocator_space (GbWriter *self, guint32 key)
{
  return gb_writer_get_space (self, GB_LAYER_CUSTOM, gb_catalog_key (self->catalog, key)->process,
                              gb_writer_get_traits (self, key)->allocator);
}

static void
report_double_allocation (GbWriter *self, guint32 key, guint32 earlier_key, guint64 address,
                          guint64 size)
{
  const GbKey *earlier = gb_catalog_key (self->catalog, earlier_key);
  gboolean one_thread = earlier->thread == gb_catalog_key (self->catalog, key)->thread;
  GbTraits traits = {
    .kind = gb_writer_string (self, "double-allocation"),
    .allocator = gb_writer_get_traits (self, key)->allocator,
    .other_stack = earlier->stack,
    .description = gb_writer_string (
        self, one_thread
                  ? _ ("These bytes were allocated again with no free in between")
                  : _ ("Another thread held these bytes. If the program reports a free after "
                       "releasing the block, this may be that race: report the free first")),
  };

  gb_writer_row (self, GB_LAYER_PROBLEMS, gb_writer_vary_key (self, key, &traits), address, size,
                 1);
}

void
gb_writer_custom_alloc (GbWriter *self, guint32 key, guint64 address, guint64 size,
                        guint64 metadata)
{
  GbSpan span = { address, end_of (address, MAX (size, 1)), { 0, key, metadata } };
  GbEnding ending = { self, GB_LAYER_CUSTOM, GB_ENDED_OVERWRITTEN };
  GbSpace *space = get_allocator_space (self, key);
  const GbSpan *earlier;

  gb_writer_event (self, key, address, size, metadata);
  if (size >= GB_SIZE_LIMIT || span.begin == span.end)
    return;

  if (size == 0)
    {
      gb_range_map_remove (space->empty, span.begin, span.end, end_empty_span, &ending);
      span.value[GB_SPAN_START] = gb_ledger_tick (&self->ledger);
      gb_range_map_insert (space->empty, &span);
      return;
    }
  if ((earlier = first_overlap (space->spans, span.begin, span.end)))
    {
      report_double_allocation (self, key, earlier->value[GB_SPAN_KEY], address, size);
      gb_range_map_remove (space->spans, span.begin, span.end, end_span, &ending);
    }
  fill_gaps (self, GB_LAYER_CUSTOM, space->spans, span, FALSE);
}

/* TRUE if what was freed may be what the process had from a fork. */
static gboolean
free_inherited (GbWriter *self, guint32 key, guint64 address, guint64 size)
{
  guint32 allocator = gb_writer_get_traits (self, key)->allocator;

  return gb_lineage_note_free (
      self->lineage, gb_catalog_key (self->catalog, key)->process,
      GB_POOL_CUSTOM (gb_catalog_allocator (self->catalog, allocator)->number), address, size);
}

void
gb_writer_custom_free (GbWriter *self, guint32 key, guint64 address, guint64 size, guint64 metadata)
{
  GbEnding ending = { self, GB_LAYER_CUSTOM, GB_ENDED_FREE, key };
  GbSpace *space = get_allocator_space (self, key);

  if (size == 0 && gb_range_map_find (space->empty, address) == NULL)
    {
      const GbSpan *span = gb_range_map_find (space->spans, address);

      if (span != NULL && span->begin == address)
        size = span->end - address;
    }

  /* A reset of "everything" may state a size that no row can hold. */
  gb_writer_event (self, key, address, size < GB_SIZE_LIMIT ? size : 0, metadata);
  gb_range_map_remove (space->spans, address, end_of (address, size), end_span, &ending);
  gb_range_map_remove (space->empty, address, end_of (address, MAX (size, 1)), end_empty_span,
                       &ending);
  if ((ending.tick == 0 || ending.bytes < size) && free_inherited (self, key, address, size))
    return;
  self->n_unmatched += ending.tick == 0 && gb_writer_get_traits (self, key)->event != 0;
}

void
gb_writer_end_spans (GbSpace *space, GbEnding *ending)
{
  gb_range_map_clear (space->spans, end_span, ending);
  if (space->runs != NULL)
    gb_range_map_clear (space->runs, NULL, NULL);
  if (space->empty != NULL)
    gb_range_map_clear (space->empty, end_empty_span, ending);
}

void
gb_writer_list_spans (const GbSpace *space, GArray *list)
{
  for (const GbSpan *span = gb_range_map_next (space->spans, 0); span != NULL;
       span = gb_range_map_next (space->spans, span->end))
    {
      GbBlock block = block_of (span);

      g_array_append_val (list, block);
    }
}
