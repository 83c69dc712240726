/* gb-etl-traits.h: what each kind of record is called, and the traits of its rows. */
#pragma once

#include "import/etl/file/gb-etl-record.h"

#define GB_ETL_POOL_PAGED (G_GUINT64_CONSTANT (1) << 32)

typedef struct GbEtlTraits GbEtlTraits;

GbEtlTraits *gb_etl_traits_new (GbWriter *writer);
void gb_etl_traits_free (GbEtlTraits *self);

/* The writer's traits for a record of @hook.  @variant is what else tells them apart: a heap's
 * handle, VirtualAlloc's flags, a pool tag perhaps with GB_ETL_POOL_PAGED, the writer's allocator,
 * the path of an image, a mapping or a hard fault, or the result of
 * gb_etl_traits_number_provider(). */
guint32 gb_etl_traits_get (GbEtlTraits *self, GbEtlHook hook, guint64 variant);

guint32 gb_etl_traits_number_provider (GbEtlTraits *self, const GbEtlRecord *record);
