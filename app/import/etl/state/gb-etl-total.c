/* gb-etl-total.c: a page is known to be committed, known not to be, or part of a listed region. */
#include "import/etl/state/gb-etl-total.h"

#include "base/containers/gb-containers.h"

/* The bytes of a listed region that no event has touched, and how many of them are committed. */
typedef struct
{
  guint64 untouched;
  guint64 committed;
} Region;

struct GbEtlTotal
{
  GbRangeMap *pages; /* the value is a Region's number, or 0 for committed pages */
  GArray *regions;
  guint64 bytes;
  gboolean commits; /* the change in hand */
};

GbEtlTotal *
gb_etl_total_new (void)
{
  GbEtlTotal *self = g_new0 (GbEtlTotal, 1);

  self->pages = gb_range_map_new ();
  self->regions = gb_array_new_numbered (sizeof (Region));
  return self;
}

void
gb_etl_total_free (GbEtlTotal *self)
{
  gb_range_map_free (self->pages);
  g_array_unref (self->regions);
  g_free (self);
}

static void
forget (const GbSpan *pages, gpointer data)
{
  GbEtlTotal *self = data;
  guint64 size = pages->end - pages->begin, committed = size;

  if (pages->value[0] != 0)
    {
      Region *region = &g_array_index (self->regions, Region, pages->value[0]);

      committed = self->commits ? size - MIN (size, region->untouched - region->committed)
                                : MIN (size, region->committed);
      region->untouched -= size;
      region->committed -= committed;
    }
  self->bytes -= committed;
}

void
gb_etl_total_change (GbEtlTotal *self, GbSpan pages, gboolean commits)
{
  self->commits = commits;
  gb_range_map_remove (self->pages, pages.begin, pages.end, forget, self);
  if (commits && pages.begin < pages.end)
    {
      gb_range_map_insert (self->pages, &(GbSpan){ pages.begin, pages.end });
      self->bytes += pages.end - pages.begin;
    }
}

void
gb_etl_total_list (GbEtlTotal *self, GbSpan region, guint64 committed)
{
  guint64 size = region.end - region.begin;

  gb_etl_total_change (self, region, committed >= size);
  if (committed == 0 || committed >= size)
    return;
  gb_range_map_insert (self->pages, &(GbSpan){ region.begin, region.end, { self->regions->len } });
  g_array_append_vals (self->regions, &(Region){ size, committed }, 1);
  self->bytes += committed;
}

guint64
gb_etl_total_get_bytes (const GbEtlTotal *self)
{
  return self->bytes;
}
