/* gb-record-signals.h: what signals mean to `goldbar record`.
 *
 * While the program runs, one that is sent to the whole process group, as Ctrl+C is, has reached
 * the program already and changes nothing here.  Of those sent to goldbar alone, SIGUSR1 pauses,
 * SIGUSR2 resumes, and those that would end goldbar are passed to the program.
 */
#pragma once

#include "record/gb-recorder.h"

void gb_record_signals_begin (GbRecorder *recorder);

/* From now on those signals end goldbar, which first removes what it was writing and, if @capture
 * is still there, says how to make @output of it. */
void gb_record_signals_end (const char *capture, const char *output);
