/* gb-cli-messages.h: notes, warnings and the progress line on standard error. */
#pragma once

#include "base/gb-error.h"
#include "base/gb-progress.h"

/* One line on standard error, after "goldbar: " or "goldbar: warning: ".  Text from a trace is safe
 * here: control characters are shown, not obeyed. */
void gb_cli_note (const char *format, ...) G_GNUC_PRINTF (1, 2);
void gb_cli_warn (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* Between these, a thread draws @progress on standard error, if that is a terminal and the work
 * takes more than a moment.  They do not nest; ending twice is harmless. */
void gb_cli_begin_progress (GbProgress *progress);
void gb_cli_end_progress (void);

/* The same for queries, until the next of those two calls. */
void gb_cli_show_effort (void);
