/* gb-capture-areas.c: who mapped each part of a process. */
#include "import/capture/gb-capture-areas.h"

#include "capture/gb-scan-format.h"

static void
put (GbRangeMap *areas, const GbSpan *span)
{
  gb_range_map_remove (areas, span->begin, span->end, NULL, NULL);
  gb_range_map_insert (areas, span);
}

/* A heap grows in many small steps. */
static void
put_heap (GbRangeMap *areas, guint64 begin, guint64 end)
{
  const GbSpan *before = gb_range_map_find (areas, begin - 1);
  const GbSpan *after = gb_range_map_find (areas, end);

  put (areas, &(GbSpan){ before && before->value[0] == GB_AREA_ALLOCATOR ? before->begin : begin,
                         after && after->value[0] == GB_AREA_ALLOCATOR ? after->end : end,
                         { GB_AREA_ALLOCATOR } });
}

void
gb_capture_areas_apply (GbRangeMap *areas, const GbMapRecord *record, const GbSpan *span)
{
  GbMapCall call = record->call;

  if (span->begin >= span->end || call == GB_MAP_LISTED || call == GB_MAP_MPROTECT)
    return;
  if (call != GB_MAP_MMAP && call != GB_MAP_MREMAP_TO && call != GB_MAP_BRK_GROW)
    gb_range_map_remove (areas, span->begin, span->end, NULL, NULL);
  else if (record->flags & GB_MAP_STACK)
    put (areas, &(GbSpan){ span->begin, span->end, { GB_AREA_STACK } });
  else if (record->flags & GB_MAP_ALLOCATOR)
    put_heap (areas, span->begin, span->end);
  else
    put (areas, &(GbSpan){ span->begin,
                           span->end,
                           { GB_AREA_PLAIN, call == GB_MAP_MMAP ? record->source : 0 } });
}

void
gb_capture_areas_copy (GbRangeMap *areas, const GbRangeMap *from)
{
  for (const GbSpan *span = gb_range_map_next (from, 0); span != NULL;
       span = gb_range_map_next (from, span->end))
    put (areas, span);
}
