/* gb-etl-survey.h: what a first look at the records tells, one buffer at a time.
 *
 * Times are raw ticks.
 */
#pragma once

#include "import/etl/file/gb-etl-record.h"
#include "import/windows/gb-win-stacks.h"

typedef struct GbEtlSurvey GbEtlSurvey;

/* When the processors' events begin, rundown aside.  Each is G_MAXINT64 if there are none. */
typedef struct
{
  gint64 earliest;
  gint64 latest;
} GbEtlOnset;

GbEtlSurvey *gb_etl_survey_new (void);
void gb_etl_survey_free (GbEtlSurvey *self);

/* @records are those of one buffer, in time order.  A tick can go on in its processor's next
 * buffer, so give the buffers in the order of the file.  Giving one to two surveys does no harm. */
void gb_etl_survey_add (GbEtlSurvey *self, const GbEtlRecord *records, gsize n_records);

/* After the last buffer of a file. */
void gb_etl_survey_finish (GbEtlSurvey *self);

/* @other is that of later buffers, or of another file. */
void gb_etl_survey_combine (GbEtlSurvey *self, const GbEtlSurvey *other);

gboolean gb_etl_survey_has (const GbEtlSurvey *self, GbEtlHook hook);
gboolean gb_etl_survey_has_any (const GbEtlSurvey *self, const GbEtlHook *hooks, gsize n_hooks);

/* TRUE if events of @hook seem to have been recorded with stacks. */
gboolean gb_etl_survey_has_stacks (const GbEtlSurvey *self, GbEtlHook hook);

/* FALSE only if no stack was taken in a process with that id. */
gboolean gb_etl_survey_may_have_walked (const GbEtlSurvey *self, guint32 pid);

GbEtlOnset gb_etl_survey_get_onset (const GbEtlSurvey *self);

/* The time of the last event that Windows says it overwrote, or 0. */
gint64 gb_etl_survey_get_last_dropped (const GbEtlSurvey *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbEtlSurvey, gb_etl_survey_free)
