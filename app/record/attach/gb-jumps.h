/* gb-jumps.h: writes the hooks' jumps into a process whose threads are all frozen, and takes them
 * out again. */
#pragma once

#include "capture/gb-attach-request.h"
#include "record/attach/gb-host.h"
#include "record/scan/gb-freeze.h"

/* The GbPatchNotes that @answer leads to. */
GArray *gb_jumps_read_notes (GbHost *host, const GbAttachRequest *answer);

gboolean gb_jumps_write (GbHost *host, const GArray *notes, const GbFreeze *freeze,
                         const GArray *mappings);
void gb_jumps_remove (GbHost *host, const GArray *notes);
