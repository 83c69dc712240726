/* gb-etl-record.h: the records of an .etl buffer, whatever kind of header they have.
 *
 * Every header is reduced to a hook, a version and a pointer width.  Records and all that is
 * decoded from them borrow the buffer's bytes.
 */
#pragma once

#include "base/gb-cursor.h"
#include "import/windows/gb-win-system.h"

#define GB_ETL_GUID_SIZE 16

/* The kernel's hooks are group << 8 | opcode.  Ours follow, for what only has a GUID. */
typedef enum
{
  GB_ETL_LOG_HEADER = 0x0000,
  GB_ETL_DROPPED_TIMES = 0x0052,
  GB_ETL_FAULT_FIRST = 0x020A,
  GB_ETL_FAULT_LAST = 0x020F,
  GB_ETL_HARD_FAULT = 0x0220,
  GB_ETL_PAGE_IN_MEMORY = 0x0223,
  GB_ETL_VIRTUAL_ALLOC = 0x0262,
  GB_ETL_VIRTUAL_FREE = 0x0263,
  GB_ETL_HEAP_RANGE_RUNDOWN = 0x0264,
  GB_ETL_HEAP_RANGE_CREATE = 0x0265,
  GB_ETL_HEAP_RANGE_RESERVE = 0x0266,
  GB_ETL_HEAP_RANGE_RELEASE = 0x0267,
  GB_ETL_HEAP_RANGE_DESTROY = 0x0268,
  GB_ETL_MEM_INFO = 0x0270,
  GB_ETL_CONTIGUOUS = 0x0271,
  GB_ETL_PAGE_IN_MEMORY_ACTIVE = 0x0275,
  GB_ETL_MEM_INFO_WS = 0x027D,
  GB_ETL_VIRTUAL_DC_START = 0x0280,
  GB_ETL_VIRTUAL_DC_END = 0x0281,
  GB_ETL_SHAREABLE_RUNDOWN = 0x0284,
  GB_ETL_ACTIVE_RUNDOWN = 0x0285,
  GB_ETL_PROCESS_START = 0x0301,
  GB_ETL_PROCESS_END = 0x0302,
  GB_ETL_PROCESS_DC_START = 0x0303,
  GB_ETL_PROCESS_DC_END = 0x0304,
  GB_ETL_PROCESS_TERMINATE = 0x030B,
  GB_ETL_PROCESS_COUNTERS = 0x0320,
  GB_ETL_PROCESS_COUNTERS_RUNDOWN = 0x0321,
  GB_ETL_PROCESS_DEFUNCT = 0x0327,
  GB_ETL_FILE_NAME = 0x0400,
  GB_ETL_FILE_CREATE = 0x0420,
  GB_ETL_FILE_DELETE = 0x0423,
  GB_ETL_FILE_RUNDOWN = 0x0424,
  GB_ETL_MAP_FILE = 0x0425,
  GB_ETL_UNMAP_FILE = 0x0426,
  GB_ETL_MAP_FILE_DC_START = 0x0427,
  GB_ETL_MAP_FILE_DC_END = 0x0428,
  GB_ETL_THREAD_START = 0x0501,
  GB_ETL_THREAD_END = 0x0502,
  GB_ETL_THREAD_DC_START = 0x0503,
  GB_ETL_THREAD_DC_END = 0x0504,
  GB_ETL_CONTEXT_SWITCH = 0x0524,
  GB_ETL_THREAD_NAME = 0x0548,
  GB_ETL_POOL_ALLOC = 0x0E20,
  GB_ETL_POOL_SESSION_ALLOC = 0x0E21,
  GB_ETL_POOL_FREE = 0x0E22,
  GB_ETL_POOL_SESSION_FREE = 0x0E23,
  GB_ETL_MARK = 0x0F22,
  GB_ETL_SAMPLE = 0x0F2E,
  GB_ETL_HEAP_CREATE = 0x1020,
  GB_ETL_HEAP_ALLOC = 0x1021,
  GB_ETL_HEAP_REALLOC = 0x1022,
  GB_ETL_HEAP_DESTROY = 0x1023,
  GB_ETL_HEAP_FREE = 0x1024,
  GB_ETL_IMAGE_UNLOAD = 0x1402,
  GB_ETL_IMAGE_DC_START = 0x1403,
  GB_ETL_IMAGE_DC_END = 0x1404,
  GB_ETL_IMAGE_LOAD = 0x140A,
  GB_ETL_STACK_WALK = 0x1800,
  GB_ETL_STACK = 0x1820,
  GB_ETL_STACK_KEY_DELETE = 0x1823,
  GB_ETL_STACK_KEY_RUNDOWN = 0x1824,
  GB_ETL_STACK_KEY_KERNEL = 0x1825,
  GB_ETL_STACK_KEY_USER = 0x1826,

  GB_ETL_IMAGE_ID = 0x10000, /* plus the opcode */
  GB_ETL_IMAGE_PDB = 0x10024,
  GB_ETL_PROVIDER = 0x10100, /* any other manifest or TraceLogging event */
  GB_ETL_CLASSIC,            /* any other classic event */
  GB_ETL_METHOD_LOAD,        /* of the .NET runtime */
  GB_ETL_METHOD_UNLOAD,
  GB_ETL_METHOD_RUNDOWN,
  GB_ETL_ASSEMBLY_MODULE,
  GB_ETL_USER_STACK, /* the user half of other providers' events */
  GB_ETL_HEAP_SNAPSHOT,
  GB_ETL_PIX_ALLOC,
  GB_ETL_PIX_FREE,
  GB_ETL_SYSTEM_MEMORY,
  GB_ETL_PROCESS_MEMORY,
  GB_ETL_CONTIGUOUS_ALLOC,
  GB_ETL_CONTIGUOUS_FREE,
  GB_ETL_N_HOOKS
} GbEtlHook;

typedef struct
{
  gint64 time; /* raw ticks */
  const guint8 *header;
  guint32 hook;
  guint32 pid; /* the header's, or GB_NO_ID */
  guint32 tid;
  guint16 payload; /* offsets from the header */
  guint16 end;
  guint16 stack; /* of the extended item that holds a stack, or 0 */
  guint16 cpu;
  guint8 version;
  guint8 width; /* of a pointer: 4 or 8 */
  guint8 file;  /* its number in a recording */
} GbEtlRecord;

/* Reads the record at @offset of @data and steps past it.  FALSE at the end of the records, where
 * @offset becomes @size, and at a damaged one, where it stays below. */
gboolean gb_etl_record_parse (GbEtlRecord *self, const guint8 *data, gsize size, gsize *offset);

static inline GbCursor
gb_etl_record_read (const GbEtlRecord *self)
{
  return gb_cursor_make (self->header + self->payload, self->end - self->payload);
}

static inline guint64
gb_etl_pointer (GbCursor *cursor, guint width)
{
  return width == 8 ? gb_cursor_u64 (cursor) : gb_cursor_u32 (cursor);
}

/* Stacks and image ids describe other records, and are no events themselves. */
static inline gboolean
gb_etl_record_is_event (const GbEtlRecord *self)
{
  guint32 group = self->hook & ~0xFFu;

  return group != GB_ETL_STACK_WALK && group != GB_ETL_IMAGE_ID;
}

/* Half of a stack or a whole one, as frames or as a key. */
static inline gboolean
gb_etl_record_is_fragment (const GbEtlRecord *self)
{
  return self->hook == GB_ETL_STACK || self->hook == GB_ETL_STACK_KEY_KERNEL
         || self->hook == GB_ETL_STACK_KEY_USER;
}

/* An event that is no memory event and not the kernel's.  It is named by its provider. */
static inline gboolean
gb_etl_hook_is_foreign (GbEtlHook hook)
{
  return hook >= GB_ETL_PROVIDER && hook < GB_ETL_PIX_ALLOC;
}

/* TRUE for an event that tells of something that happened, unlike a header or a rundown. */
gboolean gb_etl_record_is_activity (const GbEtlRecord *self);

static inline gboolean
gb_etl_hook_allocates (GbEtlHook hook)
{
  return hook == GB_ETL_HEAP_ALLOC || hook == GB_ETL_HEAP_REALLOC || hook == GB_ETL_VIRTUAL_ALLOC
         || hook == GB_ETL_POOL_ALLOC || hook == GB_ETL_POOL_SESSION_ALLOC
         || hook == GB_ETL_CONTIGUOUS || hook == GB_ETL_CONTIGUOUS_ALLOC
         || hook == GB_ETL_PIX_ALLOC;
}

/* Which of the four events of a process, a thread, an image, a mapping or a region @hook is.  Any
 * other only tells that something exists, as the last rundown does. */
GbWinPhase gb_etl_hook_get_phase (GbEtlHook hook);

static inline gboolean
gb_etl_record_is_page (const GbEtlRecord *self)
{
  return self->hook == GB_ETL_PAGE_IN_MEMORY || self->hook == GB_ETL_PAGE_IN_MEMORY_ACTIVE
         || self->hook == GB_ETL_SHAREABLE_RUNDOWN || self->hook == GB_ETL_ACTIVE_RUNDOWN;
}

/* The thread that the payload names, or GB_NO_ID. */
guint32 gb_etl_record_read_tid (const GbEtlRecord *self);

/* The thread that the event happened on: the header's, else the payload's. */
static inline guint32
gb_etl_record_get_tid (const GbEtlRecord *self)
{
  return self->tid != GB_NO_ID ? self->tid : gb_etl_record_read_tid (self);
}

/* For a foreign record: the GUID, and the event's id or opcode. */
const guint8 *gb_etl_record_get_provider (const GbEtlRecord *self, guint *number);

/* The frames in the record's own extended item, innermost first; empty if it has none. */
GbCursor gb_etl_record_read_stack (const GbEtlRecord *self, guint *width);
