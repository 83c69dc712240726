/* gb-etl-lifecycle.h: the records of processes, threads, images, methods and mapped files.
 *
 * A reader returns FALSE, having changed nothing, if the payload does not fit its layout.
 */
#pragma once

#include "import/etl/gb-etl-event.h"
#include "import/etl/gb-etl-resident.h"
#include "import/etl/state/gb-etl-past.h"

typedef struct GbEtlLifecycle GbEtlLifecycle;

/* Borrows its arguments; @resident may be NULL.  Writes what @past says was there at time 0. */
GbEtlLifecycle *gb_etl_lifecycle_new (const GbEtlEvent *event, GbEtlPast *past,
                                      GbEtlResident *resident);
void gb_etl_lifecycle_free (GbEtlLifecycle *self);

/* Each reads the record that the event holds now. */
gboolean gb_etl_lifecycle_read_process (GbEtlLifecycle *self);
gboolean gb_etl_lifecycle_read_thread (GbEtlLifecycle *self);
gboolean gb_etl_lifecycle_read_image (GbEtlLifecycle *self);
gboolean gb_etl_lifecycle_read_pdb (GbEtlLifecycle *self);
gboolean gb_etl_lifecycle_read_mapping (GbEtlLifecycle *self);

/* This one writes no event. */
void gb_etl_lifecycle_read_method (GbEtlLifecycle *self);
