/* gb-etl-machine.h: what lies at each address of each process, at the moment being read. */
#pragma once

#include "import/etl/state/gb-etl-heaps.h"
#include "import/etl/state/gb-etl-methods.h"
#include "import/etl/state/gb-etl-total.h"

/* The values of a range of GbEtlSpace.images. */
enum
{
  GB_ETL_IMAGE_MODULE,
  GB_ETL_IMAGE_BASE,
  GB_ETL_IMAGE_TIME,
};

/* The address space of one process. */
typedef struct
{
  guint64 epoch;
  GbRangeMap *images;
  GbEtlMethods *methods; /* NULL until it has some */
  GbEtlTotal *total;     /* likewise */
  gboolean is_listed;    /* a rundown has given all its regions */

  /* Kept only in a trace with resident pages, to tell what a page is for. */
  GbRangeMap *commits;
  GbEtlHeaps *heaps;
  GbRangeMap *stacks;
} GbEtlSpace;

typedef struct
{
  GbWinSystem *system;
  guint64 epoch;
} GbEtlMachine;

GbEtlMachine *gb_etl_machine_new (GbWriter *writer);
void gb_etl_machine_free (GbEtlMachine *self);

/* NULL if @process is NULL or has been replaced. */
GbEtlSpace *gb_etl_machine_get_space (GbEtlMachine *self, GbWinProcess *process);

/* In these, @space may be NULL.  Every process sees the kernel's images. */
const GbSpan *gb_etl_machine_find_image (GbEtlMachine *self, const GbEtlSpace *space,
                                         guint64 address);

/* The writer's location for a frame.  @exact is FALSE for a return address. */
guint32 gb_etl_machine_locate (GbEtlMachine *self, const GbEtlSpace *space, guint64 address,
                               gboolean exact);

/* A number, never 0, that stands for the code that @space sees.  Call gb_etl_machine_touch() after
 * changing that. */
guint64 gb_etl_machine_get_epoch (GbEtlMachine *self, GbEtlSpace *space);
void gb_etl_machine_touch (GbEtlMachine *self, GbEtlSpace *space);

guint32 gb_etl_machine_get_path (GbEtlMachine *self, const GbSpan *image);
