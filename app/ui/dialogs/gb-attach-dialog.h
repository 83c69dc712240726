/* gb-attach-dialog.h: finds a running process, and starts recording it. */
#pragma once

#include "ui/dialogs/gb-form.h"

#define GB_TYPE_ATTACH_DIALOG (gb_attach_dialog_get_type ())
G_DECLARE_FINAL_TYPE (GbAttachDialog, gb_attach_dialog, GB, ATTACH_DIALOG, GbForm)
