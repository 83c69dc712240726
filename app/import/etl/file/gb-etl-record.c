/* gb-etl-record.c: the six kinds of record header.
 *
 * A parsed record lies wholly inside its buffer, and its payload inside the record.
 */
#include "import/etl/file/gb-etl-record.h"

#define FILLER 0xFFFFFFFFu
#define IMAGE_LOAD_HOOK 0x030A /* the kernel files it under Process */
#define PLAIN_SYSTEM 0xC00200  /* bytes 1 to 3 of a header */
#define PLAIN_PERFINFO 0xC01100
#define GUID_OFFSET 24
#define EVENT_HEADER_SIZE 80
#define ITEM_HEADER_SIZE 8
#define ITEM_STACK_32 5
#define ITEM_STACK_64 6

/* GUIDs as a file holds them. */
#define GUID(a, b, c, d)                                                                           \
  {                                                                                                \
    (guint64) (c) << 48 | (guint64) (b) << 32 | (a), GUINT64_SWAP_LE_BE_CONSTANT (d)               \
  }

typedef struct
{
  guint64 guid[2];
  guint32 hook;
} Group;

static const Group classic_groups[] = {
  { GUID (0xb3e675d7, 0x2554, 0x4f18, 0x830b2762732560de), GB_ETL_IMAGE_ID },
  { GUID (0x222962ab, 0x6180, 0x4b88, 0xa825346b75f2a24a), 0x1000 },
  { GUID (0xdef2fe46, 0x7bd6, 0x4b80, 0xbd94f57fe20d0ce3), GB_ETL_STACK_WALK },
  { GUID (0x68fdd900, 0x4a3e, 0x11d1, 0x84f40000f80464e3), 0x0000 },
  { GUID (0x3d6fa8d4, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c), 0x0100 },
  { GUID (0x3d6fa8d3, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c), 0x0200 },
  { GUID (0x3d6fa8d0, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c), 0x0300 },
  { GUID (0x90cbdc39, 0x4a3e, 0x11d1, 0x84f40000f80464e3), 0x0400 },
  { GUID (0x3d6fa8d1, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c), 0x0500 },
  { GUID (0x0268a8b6, 0x74fd, 0x4302, 0x9dd06e8f1795c0cf), 0x0E00 },
  { GUID (0xce1dbfb4, 0x137e, 0x4da6, 0x87b03f59aa102cbc), 0x0F00 },
  { GUID (0x2cb15d1d, 0x5fc1, 0x11d2, 0xabe100a0c911f518), 0x1400 },
};

#define PIX GUID (0x8819ca17, 0x7faa, 0x4184, 0xafb7a4120ca793cd)
#define KERNEL_MEMORY GUID (0xd1d93ef7, 0xe1f2, 0x4f45, 0x994303d245fe6c00)
#define DOTNET GUID (0xe13c0d23, 0xccbc, 0x4e12, 0x931bd9cc2eee27e4)
#define DOTNET_RUNDOWN GUID (0xa669021c, 0xc450, 0x4609, 0xa0355af59af4df18)
#define EVENT_TRACING GUID (0xb675ec37, 0xbdb6, 0x4648, 0xbc92f3fdc74d3ca2)
#define HEAP_SNAPSHOT GUID (0x901d2afa, 0x4ff6, 0x46d7, 0x8d0e53645e1a47f5)

/* By event id: the providers that give it a meaning here. */
static const Group provider_events[][2] = {
  [1] = { { KERNEL_MEMORY, GB_ETL_SYSTEM_MEMORY } },
  [2] = { { KERNEL_MEMORY, GB_ETL_PROCESS_MEMORY } },
  [11] = { { KERNEL_MEMORY, GB_ETL_CONTIGUOUS_ALLOC } },
  [14] = { { KERNEL_MEMORY, GB_ETL_CONTIGUOUS_FREE } },
  [16] = { { PIX, GB_ETL_PIX_ALLOC } },
  [17] = { { PIX, GB_ETL_PIX_FREE } },
  [18] = { { EVENT_TRACING, GB_ETL_USER_STACK } },
  [100] = { { HEAP_SNAPSHOT, GB_ETL_HEAP_SNAPSHOT } },
  [139] = { { DOTNET, GB_ETL_METHOD_RUNDOWN } },
  [140] = { { DOTNET, GB_ETL_METHOD_RUNDOWN } },
  [143] = { { DOTNET, GB_ETL_METHOD_LOAD }, { DOTNET_RUNDOWN, GB_ETL_METHOD_RUNDOWN } },
  [144] = { { DOTNET, GB_ETL_METHOD_UNLOAD }, { DOTNET_RUNDOWN, GB_ETL_METHOD_RUNDOWN } },
  [149] = { { DOTNET, GB_ETL_ASSEMBLY_MODULE } },
  [150] = { { DOTNET, GB_ETL_ASSEMBLY_MODULE } },
  [152] = { { DOTNET, GB_ETL_ASSEMBLY_MODULE } },
  [153] = { { DOTNET, GB_ETL_ASSEMBLY_MODULE }, { DOTNET_RUNDOWN, GB_ETL_ASSEMBLY_MODULE } },
  [154] = { { DOTNET_RUNDOWN, GB_ETL_ASSEMBLY_MODULE } },
  [200] = { { HEAP_SNAPSHOT, GB_ETL_HEAP_SNAPSHOT } },
};

/* A field of a header whose length has been checked. */
static inline guint64
field (const guint8 *header, gsize offset, gsize width)
{
  GbCursor cursor = gb_cursor_make (header + offset, width);

  return gb_cursor_uint (&cursor, width);
}

static inline gboolean
has_guid (const guint8 *header, const guint64 guid[2])
{
  return field (header, GUID_OFFSET, 8) == guid[0] && field (header, GUID_OFFSET + 8, 8) == guid[1];
}

static guint32
classic_hook (const guint8 *header)
{
  for (gsize i = 0; i < G_N_ELEMENTS (classic_groups); i++)
    if (has_guid (header, classic_groups[i].guid))
      return classic_groups[i].hook | header[4];
  return GB_ETL_CLASSIC;
}

static guint32
provider_hook (const guint8 *header)
{
  guint id = field (header, 40, 2);

  for (guint i = 0; id < G_N_ELEMENTS (provider_events) && i < 2; i++)
    if (provider_events[id][i].hook != 0 && has_guid (header, provider_events[id][i].guid))
      return provider_events[id][i].hook;
  return GB_ETL_PROVIDER;
}

static gboolean
skip_extended_items (GbEtlRecord *self)
{
  for (gboolean more = self->header[4] & 1; more;)
    {
      const guint8 *item = self->header + self->payload;
      gsize left = self->end - self->payload;
      gsize length, type;

      if (left < ITEM_HEADER_SIZE)
        return FALSE;
      length = field (item, 0, 2);
      type = field (item, 2, 2);
      if (length > left || ITEM_HEADER_SIZE + field (item, 6, 2) > length)
        return FALSE;
      if (type == ITEM_STACK_32 || type == ITEM_STACK_64)
        self->stack = self->payload;
      more = item[4] & 1;
      self->payload += length;
    }
  return TRUE;
}

/* By header type: its length, the pointer width, and whether it is one of the kernel's own. */
static const struct
{
  guint8 length;
  guint8 width;
  guint8 has_hook;
} header_types[22] = {
  [1] = { 32, 4, TRUE },  [2] = { 32, 8, TRUE },  /* system */
  [3] = { 24, 4, TRUE },  [4] = { 24, 8, TRUE },  /* compact */
  [16] = { 16, 4, TRUE }, [17] = { 16, 8, TRUE }, /* perfinfo */
  [10] = { 48, 4 },       [20] = { 48, 8 },       /* classic */
  [11] = { 72, 4 },       [21] = { 72, 8 },       /* instance */
  [18] = { 80, 4 },       [19] = { 80, 8 },       /* event */
};

static inline gboolean
parse_header (GbEtlRecord *self, const guint8 *header, gsize left)
{
  guint type = header[2];
  gsize length = type < G_N_ELEMENTS (header_types) ? header_types[type].length : 0;
  gboolean has_ids = length > 16;
  gboolean has_hook;

  if (length == 0 || (header[3] & 0xC0) != 0xC0)
    return FALSE;
  has_hook = header_types[type].has_hook;
  self->header = header;
  self->width = header_types[type].width;
  self->end = field (header, has_hook ? 4 : 0, 2);
  /* The version's high byte counts processor counters that precede the payload. */
  self->payload = length + (has_hook ? 8 * ((header[1] & 7) + (header[1] >> 7)) : 0);
  self->stack = 0;
  if (self->end < self->payload || self->end > left)
    return FALSE;

  self->time = (gint64) field (header, has_ids ? 16 : 8, 8);
  self->tid = has_ids ? field (header, 8, 4) : GB_NO_ID;
  self->pid = has_ids ? field (header, 12, 4) : GB_NO_ID;
  if (length == EVENT_HEADER_SIZE)
    {
      self->hook = provider_hook (header);
      self->version = header[42];
      return skip_extended_items (self);
    }
  self->hook = has_hook ? field (header, 6, 2) : classic_hook (header);
  self->version = header[has_hook ? 0 : 6];
  if (self->hook == IMAGE_LOAD_HOOK)
    self->hook = GB_ETL_IMAGE_LOAD;
  return TRUE;
}

G_NO_INLINE static gboolean
parse_any (GbEtlRecord *self, const guint8 *data, gsize size, gsize *offset)
{
  while (size - *offset >= 8 && field (data, *offset, 4) != FILLER)
    {
      const guint8 *header = data + *offset;
      gsize left = size - *offset;
      gboolean is_wpp = (header[3] & 0xD0) == 0x90;
      gsize length = field (header, 0, 2);

      if (is_wpp ? length < 8 || length > left : !parse_header (self, header, left))
        return FALSE;
      *offset += MIN (((is_wpp ? length : self->end) + 7) & ~(gsize) 7, left);
      if (!is_wpp)
        return TRUE;
    }
  *offset = size;
  return FALSE;
}

/* Nearly every record of a large trace has the kernel's own 64-bit header, with no counters. */
gboolean
gb_etl_record_parse (GbEtlRecord *self, const guint8 *data, gsize size, gsize *offset)
{
  const guint8 *header = data + *offset;
  gsize left = size - *offset;
  guint32 kind = left >= 32 ? field (header, 0, 4) >> 8 : 0;
  gboolean has_ids = kind == PLAIN_SYSTEM;
  gsize length = has_ids ? 32 : 16, end, step;

  if (!has_ids && kind != PLAIN_PERFINFO)
    return parse_any (self, data, size, offset);
  end = field (header, 4, 2);
  step = (end + 7) & ~(gsize) 7;
  if (end < length || step > left || field (header, 6, 2) == IMAGE_LOAD_HOOK)
    return parse_any (self, data, size, offset);

  *self = (GbEtlRecord){
    .time = (gint64) field (header, has_ids ? 16 : 8, 8),
    .header = header,
    .hook = field (header, 6, 2),
    .pid = has_ids ? field (header, 12, 4) : GB_NO_ID,
    .tid = has_ids ? field (header, 8, 4) : GB_NO_ID,
    .payload = length,
    .end = end,
    .version = header[0],
    .width = 8,
  };
  *offset += step;
  return TRUE;
}

gboolean
gb_etl_record_is_activity (const GbEtlRecord *self)
{
  switch (self->hook)
    {
    case 0x0000 ... 0x00FF: /* headers */
    case 0x0B00 ... 0x0BFF: /* the machine's configuration */
    case 0x0F49 ... 0x0F4E: /* that of the profilers */
    case 0x1421 ... 0x1422: /* where the kernel lies */
    case GB_ETL_HEAP_RANGE_RUNDOWN:
    case GB_ETL_VIRTUAL_DC_START ... GB_ETL_VIRTUAL_DC_END:
    case GB_ETL_PROCESS_DC_START ... GB_ETL_PROCESS_DC_END:
    case GB_ETL_PROCESS_COUNTERS_RUNDOWN:
    case GB_ETL_PROCESS_DEFUNCT:
    case GB_ETL_FILE_RUNDOWN:
    case GB_ETL_MAP_FILE_DC_START ... GB_ETL_MAP_FILE_DC_END:
    case GB_ETL_THREAD_DC_START ... GB_ETL_THREAD_DC_END:
    case GB_ETL_IMAGE_DC_START ... GB_ETL_IMAGE_DC_END:
      return FALSE;
    default:
      return gb_etl_record_is_event (self);
    }
}

GbWinPhase
gb_etl_hook_get_phase (GbEtlHook hook)
{
  switch (hook)
    {
    case GB_ETL_PROCESS_START:
    case GB_ETL_THREAD_START:
    case GB_ETL_IMAGE_LOAD:
    case GB_ETL_MAP_FILE:
    case GB_ETL_VIRTUAL_ALLOC:
      return GB_WIN_START;
    case GB_ETL_PROCESS_END:
    case GB_ETL_THREAD_END:
    case GB_ETL_IMAGE_UNLOAD:
    case GB_ETL_UNMAP_FILE:
    case GB_ETL_VIRTUAL_FREE:
      return GB_WIN_END;
    case GB_ETL_PROCESS_DC_START:
    case GB_ETL_THREAD_DC_START:
    case GB_ETL_IMAGE_DC_START:
    case GB_ETL_MAP_FILE_DC_START:
    case GB_ETL_VIRTUAL_DC_START:
      return GB_WIN_RUNDOWN_START;
    default:
      return GB_WIN_RUNDOWN_END;
    }
}

guint32
gb_etl_record_read_tid (const GbEtlRecord *self)
{
  GbCursor payload = gb_etl_record_read (self);
  guint32 tid;

  if (self->hook == GB_ETL_SAMPLE)
    gb_cursor_seek (&payload, self->width);
  else if (self->hook == GB_ETL_HARD_FAULT)
    gb_cursor_seek (&payload, 16 + 2 * self->width);
  else if (self->hook != GB_ETL_CONTEXT_SWITCH && self->hook != GB_ETL_CONTIGUOUS)
    return GB_NO_ID;
  tid = gb_cursor_u32 (&payload);
  return payload.failed ? GB_NO_ID : tid;
}

const guint8 *
gb_etl_record_get_provider (const GbEtlRecord *self, guint *number)
{
  *number = self->hook == GB_ETL_CLASSIC ? self->header[4] : field (self->header, 40, 2);
  return self->header + GUID_OFFSET;
}

GbCursor
gb_etl_record_read_stack (const GbEtlRecord *self, guint *width)
{
  const guint8 *item = self->header + self->stack;
  gsize length = self->stack ? field (item, 6, 2) : 0;

  /* A match id precedes the frames. */
  *width = field (item, 2, 2) == ITEM_STACK_32 ? 4 : 8;
  return length > 8 ? gb_cursor_make (item + ITEM_HEADER_SIZE + 8, length - 8)
                    : gb_cursor_make (item, 0);
}
