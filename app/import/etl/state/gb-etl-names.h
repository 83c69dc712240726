/* gb-etl-names.h: the names of open files, by the kernel's key for each. */
#pragma once

#include "import/etl/file/gb-etl-record.h"

typedef struct GbEtlNames GbEtlNames;

GbEtlNames *gb_etl_names_new (GbWriter *writer);
void gb_etl_names_free (GbEtlNames *self);

/* Applies a file name record, or its reverse. */
void gb_etl_names_track (GbEtlNames *self, const GbEtlRecord *record, gboolean backwards);

/* A string of the writer's, or 0. */
guint32 gb_etl_names_get (GbEtlNames *self, guint64 key);
