/* gb-record-signals.h: what signals mean to `goldbar record` while its program runs.
 *
 * One that is sent to the whole process group, as Ctrl+C is, has reached
 * the program already and changes nothing here.  Of those sent to goldbar alone, SIGUSR1 pauses,
 * SIGUSR2 resumes, and those that would end goldbar are passed to the program.
 */
#pragma once

#include "record/gb-recorder.h"

void gb_record_signals_begin (GbRecorder *recorder);

/* From now on, the signals that would end goldbar go to @next. */
void gb_record_signals_end (void (*next) (int));
