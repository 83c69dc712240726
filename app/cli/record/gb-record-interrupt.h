/* gb-record-interrupt.h: Ctrl+C and its like, once the program has ended.
 *
 * The first signal cancels the conversion, which can then put by what a later one needs.  A second
 * ends goldbar at once.  Either way it leaves no unfinished file, and says how to finish the job.
 */
#pragma once

#include <gio/gio.h>

/* Call once, before the handler is installed.  The cancellable is borrowed. */
GCancellable *gb_record_interrupt_prepare (const char *capture, const char *output);
void gb_record_interrupt_handle (int number);

/* Does not return if a signal has come. */
void gb_record_interrupt_obey (void);
