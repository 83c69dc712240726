/* gb-etl-machine.c: a space is the detail of its GbWinProcess, and goes with it. */
#include "import/etl/state/gb-etl-machine.h"

static void
space_free (gpointer data)
{
  GbEtlSpace *self = data;

  gb_range_map_free (self->images);
  g_clear_pointer (&self->methods, gb_etl_methods_free);
  g_clear_pointer (&self->total, gb_etl_total_free);
  gb_range_map_free (self->commits);
  gb_etl_heaps_free (self->heaps);
  gb_range_map_free (self->stacks);
  g_free (self);
}

GbEtlMachine *
gb_etl_machine_new (GbWriter *writer)
{
  GbEtlMachine *self = g_new (GbEtlMachine, 1);

  *self = (GbEtlMachine){ gb_win_system_new (writer, space_free), 1 };
  return self;
}

void
gb_etl_machine_free (GbEtlMachine *self)
{
  gb_win_system_free (self->system);
  g_free (self);
}

GbEtlSpace *
gb_etl_machine_get_space (GbEtlMachine *self, GbWinProcess *process)
{
  if (process != NULL && process->detail == NULL && !process->is_replaced)
    {
      GbEtlSpace space = {
        .epoch = ++self->epoch,
        .images = gb_range_map_new (),
        .commits = gb_range_map_new (),
        .heaps = gb_etl_heaps_new (),
        .stacks = gb_range_map_new (),
      };

      process->detail = g_memdup2 (&space, sizeof space);
    }
  return process != NULL ? process->detail : NULL;
}

static const GbEtlSpace *
get_kernel (const GbEtlMachine *self)
{
  return self->system->kernel != NULL ? self->system->kernel->detail : NULL;
}

const GbSpan *
gb_etl_machine_find_image (GbEtlMachine *self, const GbEtlSpace *space, guint64 address)
{
  const GbSpan *image = space ? gb_range_map_find (space->images, address) : NULL;
  const GbEtlSpace *kernel = get_kernel (self);

  return image || !kernel ? image : gb_range_map_find (kernel->images, address);
}

guint32
gb_etl_machine_get_path (GbEtlMachine *self, const GbSpan *image)
{
  const GbCatalog *catalog = gb_writer_get_catalog (self->system->writer);

  return gb_catalog_module (catalog, image->value[GB_ETL_IMAGE_MODULE])->path;
}

guint32
gb_etl_machine_locate (GbEtlMachine *self, const GbEtlSpace *space, guint64 address, gboolean exact)
{
  const GbSpan *image = gb_etl_machine_find_image (self, space, address);
  GbWriter *writer = self->system->writer;

  if (space != NULL && space->methods != NULL)
    {
      guint32 path = image != NULL ? gb_etl_machine_get_path (self, image) : 0;
      guint32 location = gb_etl_methods_locate (space->methods, writer, address - !exact, path);

      if (location != 0
          || (location = gb_etl_methods_locate (space->methods, writer, address, path)))
        return location;
    }
  if (image == NULL)
    return gb_writer_location (writer, 0, address, exact);
  return gb_writer_location (writer, image->value[GB_ETL_IMAGE_MODULE],
                             address - image->value[GB_ETL_IMAGE_BASE], exact);
}

guint64
gb_etl_machine_get_epoch (GbEtlMachine *self, GbEtlSpace *space)
{
  guint64 kernel = get_kernel (self) ? get_kernel (self)->epoch : 1;

  if (space != NULL && space->epoch < kernel)
    gb_etl_machine_touch (self, space);
  return space ? space->epoch : kernel;
}

void
gb_etl_machine_touch (GbEtlMachine *self, GbEtlSpace *space)
{
  space->epoch = ++self->epoch;
}
