/* gb-etl-spool.h: a stack of numbers that keeps only its top in memory. */
#pragma once

#include "base/gb-error.h"

typedef struct GbEtlSpool GbEtlSpool;

GbEtlSpool *gb_etl_spool_new (void);
void gb_etl_spool_free (GbEtlSpool *self);

/* Every push must precede the first pop.  Popping an empty spool gives 0. */
void gb_etl_spool_push (GbEtlSpool *self, guint32 value);
guint32 gb_etl_spool_pop (GbEtlSpool *self);

/* What will be popped after @n others, if that is in memory, and else 0. */
guint32 gb_etl_spool_peek (GbEtlSpool *self, guint n);

/* FALSE once the temporary file has failed: what is popped is then wrong. */
gboolean gb_etl_spool_check (GbEtlSpool *self, GError **error);
