/* gb-record-dialog.h: asks what to record, and starts it. */
#pragma once

#include "ui/dialogs/gb-form.h"

#define GB_TYPE_RECORD_DIALOG (gb_record_dialog_get_type ())
G_DECLARE_FINAL_TYPE (GbRecordDialog, gb_record_dialog, GB, RECORD_DIALOG, GbForm)
