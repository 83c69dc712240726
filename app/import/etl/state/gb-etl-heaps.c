/* gb-etl-heaps.c: the address ranges that a process's heaps hold.
 *
 * A record that destroys a heap does not list its ranges, and finding them would take a walk over
 * those of every heap.  So they stay in the map, and count only while the life that they name
 * lasts.
 */
#include "import/etl/state/gb-etl-heaps.h"

#include "base/containers/gb-containers.h"
#include "base/containers/gb-range-map.h"

/* The values of a range. */
enum
{
  HANDLE,
  LIFE,
};

struct GbEtlHeaps
{
  GbRangeMap *ranges;
  GHashTable *lives; /* a live heap's handle to a number that no earlier heap had */
  gsize n_lives;
};

GbEtlHeaps *
gb_etl_heaps_new (void)
{
  GbEtlHeaps *self = g_new0 (GbEtlHeaps, 1);

  self->ranges = gb_range_map_new ();
  self->lives = g_hash_table_new_full (gb_hash_uint64, g_int64_equal, g_free, NULL);
  return self;
}

void
gb_etl_heaps_free (GbEtlHeaps *self)
{
  gb_range_map_free (self->ranges);
  g_hash_table_unref (self->lives);
  g_free (self);
}

guint32
gb_etl_heap_range_get_pid (const GbEtlRecord *record)
{
  GbCursor payload = gb_etl_record_read (record);
  guint32 pid;

  if (record->hook != GB_ETL_HEAP_RANGE_RUNDOWN)
    return record->pid;
  gb_cursor_take (&payload, record->width + 4);
  pid = gb_cursor_u32 (&payload);
  return payload.failed ? GB_NO_ID : pid;
}

static gsize
get_life (GbEtlHeaps *self, guint64 heap)
{
  gsize life = GPOINTER_TO_SIZE (g_hash_table_lookup (self->lives, &heap));

  if (life == 0)
    {
      life = ++self->n_lives;
      g_hash_table_insert (self->lives, g_memdup2 (&heap, sizeof heap), GSIZE_TO_POINTER (life));
    }
  return life;
}

void
gb_etl_heaps_track (GbEtlHeaps *self, const GbEtlRecord *record, gboolean backwards)
{
  GbCursor payload = gb_etl_record_read (record);
  guint64 heap = gb_etl_pointer (&payload, record->width);
  gboolean adding = (record->hook == GB_ETL_HEAP_RANGE_RELEASE) == backwards;
  guint32 count = 1;

  if (record->hook == GB_ETL_HEAP_RANGE_DESTROY)
    {
      if (!backwards)
        g_hash_table_remove (self->lives, &heap);
      return;
    }
  if (record->hook == GB_ETL_HEAP_RANGE_RUNDOWN)
    {
      gb_cursor_take (&payload, 8);
      count = gb_cursor_u32 (&payload);
      gb_cursor_take (&payload, record->version >= 4 ? 8 : record->version == 3 ? 4 : 0);
      adding = TRUE;
    }
  for (; count > 0; count--)
    {
      guint64 begin = record->hook == GB_ETL_HEAP_RANGE_CREATE
                          ? heap
                          : gb_etl_pointer (&payload, record->width);
      guint64 end = begin + gb_etl_pointer (&payload, record->width);

      if (payload.failed || end <= begin)
        return;
      gb_range_map_remove (self->ranges, begin, end, NULL, NULL);
      if (adding)
        gb_range_map_insert (self->ranges,
                             &(GbSpan){ begin, end, { heap, get_life (self, heap) } });
    }
}

gboolean
gb_etl_heaps_hold (const GbEtlHeaps *self, guint64 address)
{
  const GbSpan *range = gb_range_map_find (self->ranges, address);

  return range != NULL
         && GPOINTER_TO_SIZE (g_hash_table_lookup (self->lives, &range->value[HANDLE]))
                == range->value[LIFE];
}

gboolean
gb_etl_heaps_are_empty (const GbEtlHeaps *self)
{
  return gb_range_map_next (self->ranges, 0) == NULL;
}
