/* gb-etl-survey.c: the kinds of record, which of them have stacks, and when each processor began.
 *
 * A kind has stacks if one follows an event of that kind and no other event could own it.
 */
#include "import/etl/file/gb-etl-survey.h"

#define CPU_LIMIT 2048
#define N_PID_SLOTS 16384

enum
{
  SEEN = 1,
  SEEN_WITH_STACK = 2,
  SEEN_WITHOUT_STACK = 4,
};

struct GbEtlSurvey
{
  guint8 kinds[GB_ETL_N_HOOKS];
  guint8 walked[N_PID_SLOTS];
  gint64 onsets[CPU_LIMIT];
  gint64 closing; /* when the last rundown began */
  gint64 last_dropped;
};

/* The events of one tick of one processor. */
typedef struct
{
  const GbEtlRecord *last;
  guint n_open;          /* that no stack has followed yet */
  gboolean is_half_done; /* the last stack was a kernel half */
} Tick;

GbEtlSurvey *
gb_etl_survey_new (void)
{
  GbEtlSurvey *self = g_new0 (GbEtlSurvey, 1);

  for (guint cpu = 0; cpu < CPU_LIMIT; cpu++)
    self->onsets[cpu] = G_MAXINT64;
  self->closing = G_MAXINT64;
  return self;
}

void
gb_etl_survey_free (GbEtlSurvey *self)
{
  g_free (self);
}

/* Pids are multiples of four. */
static inline guint
get_slot (guint32 pid)
{
  return pid / 4 % N_PID_SLOTS;
}

static inline void
add_event (GbEtlSurvey *self, Tick *tick, const GbEtlRecord *record)
{
  /* The first tick of a buffer may have begun in the buffer before. */
  if (tick->last == NULL)
    tick->n_open = 1;
  else if (record->time != tick->last->time)
    {
      if (tick->n_open == 1)
        self->kinds[tick->last->hook] |= SEEN_WITHOUT_STACK;
      *tick = (Tick){ 0 };
    }
  if (record->stack != 0)
    self->walked[get_slot (record->pid)] = TRUE;
  tick->last = record;
  tick->n_open++;
}

static inline void
add_fragment (GbEtlSurvey *self, Tick *tick, const GbEtlRecord *record)
{
  GbCursor payload = gb_etl_record_read (record);
  gboolean is_kernel = record->hook == GB_ETL_STACK_KEY_KERNEL;
  gint64 time = (gint64) gb_cursor_u64 (&payload);

  self->walked[get_slot (gb_cursor_u32 (&payload))] = TRUE;
  if (tick->last == NULL || time != tick->last->time || payload.size < 16u + record->width)
    return;
  if (record->hook == GB_ETL_STACK)
    is_kernel = payload.data[16 + record->width - 1] >> 7;
  if (tick->n_open == 1 && (is_kernel || !tick->is_half_done)
      && !(self->kinds[tick->last->hook] & SEEN_WITH_STACK))
    {
      guint32 tid = gb_etl_record_get_tid (tick->last);

      /* A user half may come from any processor, so only a thread can vouch for it. */
      if (tid == GB_NO_ID ? is_kernel && tick->last + 1 == record : tid == gb_cursor_u32 (&payload))
        self->kinds[tick->last->hook] |= SEEN_WITH_STACK;
    }
  tick->n_open = 0;
  tick->is_half_done = is_kernel;
}

static void
add_dropped_times (GbEtlSurvey *self, const GbEtlRecord *record)
{
  GbCursor payload = gb_etl_record_read (record);
  guint32 n_cpus = gb_cursor_u32 (&payload);

  gb_cursor_take (&payload, 4);
  while (n_cpus-- > 0 && !payload.failed)
    {
      gint64 time = (gint64) gb_cursor_u64 (&payload);

      self->last_dropped = MAX (self->last_dropped, time);
    }
}

void
gb_etl_survey_add (GbEtlSurvey *self, const GbEtlRecord *records, gsize n_records)
{
  gboolean has_begun = FALSE;
  Tick tick = { 0 };

  for (const GbEtlRecord *record = records; record < records + n_records; record++)
    {
      self->kinds[record->hook] |= SEEN;
      if (!gb_etl_record_is_event (record))
        {
          if (gb_etl_record_is_fragment (record))
            add_fragment (self, &tick, record);
          continue;
        }
      add_event (self, &tick, record);
      if (record->hook == GB_ETL_DROPPED_TIMES)
        add_dropped_times (self, record);
      else if (record->hook == GB_ETL_PROCESS_DC_END)
        self->closing = MIN (self->closing, record->time);
      else if (!has_begun && !gb_etl_hook_is_foreign (record->hook)
               && gb_etl_record_is_activity (record))
        {
          self->onsets[record->cpu] = MIN (self->onsets[record->cpu], record->time);
          has_begun = TRUE;
        }
    }
}

void
gb_etl_survey_combine (GbEtlSurvey *self, const GbEtlSurvey *other)
{
  for (guint hook = 0; hook < GB_ETL_N_HOOKS; hook++)
    self->kinds[hook] |= other->kinds[hook];
  for (guint slot = 0; slot < N_PID_SLOTS; slot++)
    self->walked[slot] |= other->walked[slot];
  for (guint cpu = 0; cpu < CPU_LIMIT; cpu++)
    self->onsets[cpu] = MIN (self->onsets[cpu], other->onsets[cpu]);
  self->closing = MIN (self->closing, other->closing);
  self->last_dropped = MAX (self->last_dropped, other->last_dropped);
}

gboolean
gb_etl_survey_has (const GbEtlSurvey *self, GbEtlHook hook)
{
  return self->kinds[hook] & SEEN;
}

gboolean
gb_etl_survey_has_any (const GbEtlSurvey *self, const GbEtlHook *hooks, gsize n_hooks)
{
  for (gsize i = 0; i < n_hooks; i++)
    if (gb_etl_survey_has (self, hooks[i]))
      return TRUE;
  return FALSE;
}

gboolean
gb_etl_survey_has_stacks (const GbEtlSurvey *self, GbEtlHook hook)
{
  GbWinHabit habit = { hook == GB_ETL_SAMPLE || gb_etl_hook_allocates (hook),
                       self->kinds[hook] & SEEN_WITH_STACK,
                       self->kinds[hook] & SEEN_WITHOUT_STACK };

  return gb_win_habit_has_stacks (&habit);
}

gboolean
gb_etl_survey_may_have_walked (const GbEtlSurvey *self, guint32 pid)
{
  return self->walked[get_slot (pid)];
}

/* A processor that logs nothing until the session is being stopped was idle. */
GbEtlOnset
gb_etl_survey_get_onset (const GbEtlSurvey *self)
{
  GbEtlOnset onset = { G_MAXINT64, G_MININT64 };

  for (guint cpu = 0; cpu < CPU_LIMIT; cpu++)
    {
      onset.earliest = MIN (onset.earliest, self->onsets[cpu]);
      if (self->onsets[cpu] < self->closing)
        onset.latest = MAX (onset.latest, self->onsets[cpu]);
    }
  onset.latest = MAX (onset.latest, onset.earliest);
  return onset;
}

gint64
gb_etl_survey_get_last_dropped (const GbEtlSurvey *self)
{
  return self->last_dropped;
}
