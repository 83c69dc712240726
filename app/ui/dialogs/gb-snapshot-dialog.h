/* gb-snapshot-dialog.h: saves the resident set of the machine or of some processes. */
#pragma once

#include "ui/dialogs/gb-form.h"

#define GB_TYPE_SNAPSHOT_DIALOG (gb_snapshot_dialog_get_type ())
G_DECLARE_FINAL_TYPE (GbSnapshotDialog, gb_snapshot_dialog, GB, SNAPSHOT_DIALOG, GbForm)
