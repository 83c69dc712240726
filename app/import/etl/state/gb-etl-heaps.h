/* gb-etl-heaps.h: the address ranges that a process's heaps hold, from heap range records. */
#pragma once

#include "import/etl/file/gb-etl-record.h"

typedef struct GbEtlHeaps GbEtlHeaps;

GbEtlHeaps *gb_etl_heaps_new (void);
void gb_etl_heaps_free (GbEtlHeaps *self);

/* The process that a heap range record is about. */
guint32 gb_etl_heap_range_get_pid (const GbEtlRecord *record);

/* Applies such a record, or its reverse. */
void gb_etl_heaps_track (GbEtlHeaps *self, const GbEtlRecord *record, gboolean backwards);

gboolean gb_etl_heaps_hold (const GbEtlHeaps *self, guint64 address);

/* Only for heaps that have been tracked backwards alone. */
gboolean gb_etl_heaps_are_empty (const GbEtlHeaps *self);
