/* gb-record-limits.h: the fields for --sample and --keep, which Record and Attach share. */
#pragma once

#include "ui/dialogs/gb-form.h"

#define GB_TYPE_RECORD_LIMITS (gb_record_limits_get_type ())
G_DECLARE_FINAL_TYPE (GbRecordLimits, gb_record_limits, GB, RECORD_LIMITS, GtkGrid)

/* Adds what is chosen to @options.  FALSE, after a complaint in its form, if a field is wrong or
 * does not go with them. */
gboolean gb_record_limits_apply (GbRecordLimits *self, GbRecordOptions *options);
