/* gb-etl-methods.h: the code that the .NET runtime has generated in one process. */
#pragma once

#include "import/etl/file/gb-etl-record.h"

typedef struct GbEtlMethods GbEtlMethods;

GbEtlMethods *gb_etl_methods_new (void);
void gb_etl_methods_free (GbEtlMethods *self);

/* Applies a record from GB_ETL_METHOD_LOAD to GB_ETL_ASSEMBLY_MODULE, or its reverse.  TRUE if some
 * address has another method now. */
gboolean gb_etl_methods_track (GbEtlMethods *self, const GbEtlRecord *record, gboolean backwards);

/* The writer's location for the method at @address, or 0.  Its module is the assembly, or
 * @image_path for code that was compiled ahead of time into that image. */
guint32 gb_etl_methods_locate (GbEtlMethods *self, GbWriter *writer, guint64 address,
                               guint32 image_path);
