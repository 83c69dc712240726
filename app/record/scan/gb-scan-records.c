/* gb-scan-records.c: packs what a scan found, as capture/gb-scan-format.h describes. */
#include "record/scan/gb-scan-records.h"

#include "capture/gb-capture-records.h"
#include "record/snapshot/gb-pack.h"

#define RECORD_SIZE (1 << 20)
#define LONGEST_NAME 4096

static GbScanRecords *
new_records (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) g_byte_array_unref);
}

static GByteArray *
add_record (GbScanRecords *self, const GbScanHeading *heading, GbScanSideKind kind)
{
  GByteArray *record = g_byte_array_new ();

  gb_pack_u32 (record, kind);
  gb_pack_u32 (record, heading->process);
  g_ptr_array_add (self, record);
  return record;
}

static GbScanRecords *
begin_records (const GbScanHeading *heading, GbScanSideKind kind, const char *text)
{
  GbScanRecords *self = new_records ();
  GByteArray *record = add_record (self, heading, kind);

  gb_pack_u32 (record, heading->flags);
  gb_pack_string (record, text);
  gb_pack_u64 (record, heading->time);
  return self;
}

static void
add_roots (GbScanRecords *self, const GbScanHeading *heading, const GbHeapGraph *graph)
{
  GByteArray *record = NULL;

  for (guint32 node = graph->n_blocks; node <= GB_NODE_NONE (graph); node++)
    {
      g_autofree char *name = g_strndup (node == GB_NODE_NONE (graph) ? "none"
                                         : node == GB_NODE_SEVERAL (graph)
                                             ? "several"
                                             : graph->root_names->pdata[node - graph->n_blocks],
                                         LONGEST_NAME);

      if (record == NULL || record->len > RECORD_SIZE)
        record = add_record (self, heading, GB_SIDE_SCAN_ROOTS);
      gb_pack_string (record, name);
    }
}

static inline guint8 *
put_varint (guint8 *at, guint64 value)
{
  for (; value >= 0x80; value >>= 7)
    *at++ = value | 0x80;
  *at++ = value;
  return at;
}

static void
add_blocks (GbScanRecords *self, const GbScanHeading *heading, const GbHeapBlock *blocks, guint32 n,
            const guint8 *reach, const guint32 *holders)
{
  g_autofree guint8 *buffer = g_malloc (MIN ((gsize) n * 20, RECORD_SIZE) + 20);
  guint8 *at = buffer;
  guint64 address = 0;

  for (guint32 i = 0; i < n; i++)
    {
      if (holders != NULL || reach[i] != GB_BLOCK_REACHABLE)
        {
          at = put_varint (at, ((guint64) blocks[i].address - address) << 2 | reach[i]);
          address = blocks[i].address;
        }
      if (holders != NULL)
        at = put_varint (at, holders[i] < n ? gb_zigzag ((guint64) holders[i] - i) << 1
                                            : (guint64) (holders[i] - n) << 1 | 1);
      if (at - buffer >= RECORD_SIZE || (i + 1 == n && at > buffer))
        {
          g_byte_array_append (add_record (self, heading, GB_SIDE_SCAN_BLOCKS), buffer,
                               at - buffer);
          at = buffer;
        }
    }
}

GbScanRecords *
gb_scan_records_new (const GbScanHeading *heading, const GbScanSubject *subject,
                     const GbHeapGraph *graph)
{
  GbScanRecords *self = begin_records (heading, GB_SIDE_SCAN_BEGIN, heading->name);
  g_autofree guint8 *reach = graph != NULL ? gb_heap_graph_find_reach (graph) : NULL;
  g_autofree guint32 *holders = NULL;

  if (graph != NULL && (heading->flags & GB_SCAN_HOLDERS))
    {
      holders = gb_heap_graph_find_holders (graph, reach);
      add_roots (self, heading, graph);
    }
  if (graph != NULL)
    add_blocks (self, heading, subject->blocks.items, graph->n_blocks, reach, holders);
  add_record (self, heading, GB_SIDE_SCAN_END);
  return self;
}

GbScanRecords *
gb_scan_records_new_failure (const GbScanHeading *heading, const char *cause)
{
  return begin_records (heading, GB_SIDE_SCAN_FAILED, cause);
}

void
gb_scan_records_write (const GbScanRecords *self, GbCaptureFile *file)
{
  for (guint i = 0; i < self->len; i++)
    {
      const GByteArray *record = self->pdata[i];
      guint32 kind;

      memcpy (&kind, record->data, sizeof kind);
      gb_capture_file_add_side (file, GUINT32_FROM_LE (kind), gb_capture_now (),
                                record->data + sizeof kind, record->len - sizeof kind);
    }
}
