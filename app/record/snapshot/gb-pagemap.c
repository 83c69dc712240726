/* gb-pagemap.c: reads pagemap, leaping over the holes of sparse mappings. */
#include "record/snapshot/gb-pagemap.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define BLOCK 4096 /* entries in one read */

/* PAGEMAP_SCAN came with Linux 6.7, later than the headers that Goldbar may be built with. */
typedef struct
{
  guint64 size, flags, start, end, walk_end, vec, vec_len, max_pages;
  guint64 category_inverted, category_mask, category_anyof_mask, return_mask;
} ScanRequest;

#define SCAN _IOWR ('f', 16, ScanRequest)
#define SCAN_USED (1 << 3 | 1 << 4) /* present or swapped */

gboolean
gb_pagemap_skip_hole (int fd, guint64 *address, guint64 end)
{
  guint64 region[3] = { 0 }; /* start, end, categories */
  ScanRequest request = { .size = sizeof request,
                          .start = *address,
                          .end = end,
                          .vec = (guintptr) region,
                          .vec_len = 1,
                          .max_pages = 1,
                          .category_anyof_mask = SCAN_USED,
                          .return_mask = SCAN_USED };
  int found = ioctl (fd, SCAN, &request);

  if (found >= 0)
    *address = found > 0 ? region[0] : end;
  return found >= 0;
}

gboolean
gb_pagemap_walk (int fd, const GbMapping *mapping, guint64 page_size, GbPageFunc func,
                 gpointer user_data, GCancellable *cancellable)
{
  gboolean is_sparse = (mapping->end - mapping->begin) / 8 > mapping->resident + BLOCK * page_size;
  gboolean can_skip = is_sparse;
  guint64 address = mapping->begin, found = 0;
  guint64 entries[BLOCK];

  while (address < mapping->end)
    {
      gsize n;

      can_skip = can_skip && gb_pagemap_skip_hole (fd, &address, mapping->end);
      if (is_sparse && !can_skip && found >= mapping->resident)
        break;
      if ((n = MIN (can_skip ? BLOCK / 8 : BLOCK, (mapping->end - address) / page_size)) == 0)
        break;
      if (g_cancellable_is_cancelled (cancellable)
          || TEMP_FAILURE_RETRY (pread (fd, entries, n * 8, address / page_size * 8))
                 != (gssize) n * 8)
        return FALSE;

      for (gsize i = 0; i < n; i++, address += page_size)
        if (entries[i] & GB_PAGEMAP_PRESENT)
          {
            func (address, entries[i], user_data);
            /* Any other page may be the zero page, which smaps does not count. */
            if (entries[i] & (mapping->file != 0 ? GB_PAGEMAP_FILE : 0)
                || entries[i] & GB_PAGEMAP_EXCLUSIVE)
              found += page_size;
          }
    }
  return TRUE;
}
