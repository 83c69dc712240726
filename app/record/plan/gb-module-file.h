/* gb-module-file.h: opens the file of a module that a running process has loaded. */
#pragma once

#include "record/plan/gb-plan-file.h"

typedef struct
{
  int fd;
  int root; /* the process's root folder, if it sees other files than we do; or -1 */
  GbPlanFile *file;
} GbModuleFile;

/* @name is the loader's for it, and @address lies inside it.  @id_length is 0 if it has no build
 * id.  FALSE if no file can be opened that is sure to be the one. */
gboolean gb_module_file_open (GbModuleFile *self, GPid pid, const char *name, guint64 address,
                              const guint8 *id, gsize id_length);
void gb_module_file_close (GbModuleFile *self);
