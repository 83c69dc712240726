/* gb-etl-survey.c: the kinds of record, which of them have stacks, and when each processor began.
 *
 * A kind has stacks if one follows an event of that kind and no other event could own it.
 */
#include "import/etl/file/gb-etl-survey.h"

#define N_PID_SLOTS 16384

enum
{
  SEEN = 1,
  SEEN_WITH_STACK = 2,
  SEEN_WITHOUT_STACK = 4,
};

/* The events of one tick of one processor. */
typedef struct
{
  gint64 time;
  GbEtlHook hook; /* of the last, as is the tid */
  guint32 tid;
  guint n_open; /* that no stack has followed yet */
  guint8 has_event;
  guint8 is_whole;     /* it cannot have begun in a buffer that was not seen */
  guint8 is_fresh;     /* nothing has followed the last */
  guint8 is_half_done; /* the last stack was a kernel half */
} Tick;

typedef struct
{
  gint64 onset;
  gint64 latest; /* of the last buffer's last record */
  Tick tick;
} Processor;

struct GbEtlSurvey
{
  guint8 kinds[GB_ETL_N_HOOKS];
  guint8 walked[N_PID_SLOTS];
  GArray *processors;
  gint64 closing; /* when the last rundown began */
  gint64 last_dropped;
};

GbEtlSurvey *
gb_etl_survey_new (void)
{
  GbEtlSurvey *self = g_new0 (GbEtlSurvey, 1);

  self->processors = g_array_new (FALSE, FALSE, sizeof (Processor));
  self->closing = G_MAXINT64;
  return self;
}

void
gb_etl_survey_free (GbEtlSurvey *self)
{
  g_array_unref (self->processors);
  g_free (self);
}

static Processor *
get_processor (GbEtlSurvey *self, guint cpu)
{
  while (self->processors->len <= cpu)
    g_array_append_vals (self->processors, &(Processor){ G_MAXINT64, G_MAXINT64 }, 1);
  return &g_array_index (self->processors, Processor, cpu);
}

/* Pids are multiples of four. */
static inline guint
get_slot (guint32 pid)
{
  return pid / 4 % N_PID_SLOTS;
}

static inline void
end_tick (GbEtlSurvey *self, Tick *tick)
{
  if (tick->n_open == 1)
    self->kinds[tick->hook] |= SEEN_WITHOUT_STACK;
  *tick = (Tick){ .is_whole = tick->has_event };
}

static inline void
add_event (GbEtlSurvey *self, Tick *tick, const GbEtlRecord *record)
{
  if (record->time != tick->time)
    end_tick (self, tick);
  if (record->stack != 0)
    self->walked[get_slot (record->pid)] = TRUE;
  tick->time = record->time;
  tick->hook = record->hook;
  tick->tid = gb_etl_record_get_tid (record);
  tick->has_event = tick->is_fresh = TRUE;
  tick->n_open++;
}

static inline void
add_fragment (GbEtlSurvey *self, Tick *tick, const GbEtlRecord *record)
{
  GbCursor payload = gb_etl_record_read (record);
  gboolean is_kernel = record->hook == GB_ETL_STACK_KEY_KERNEL;
  gint64 time = (gint64) gb_cursor_u64 (&payload);

  self->walked[get_slot (gb_cursor_u32 (&payload))] = TRUE;
  if (!tick->has_event || time != tick->time || payload.size < 16u + record->width)
    return;
  if (record->hook == GB_ETL_STACK)
    is_kernel = payload.data[16 + record->width - 1] >> 7;
  /* A user half may come from any processor, so only a thread can vouch for it. */
  if (tick->n_open == 1 && tick->is_whole && (is_kernel || !tick->is_half_done)
      && (tick->tid == GB_NO_ID ? is_kernel && tick->is_fresh
                                : tick->tid == gb_cursor_u32 (&payload)))
    self->kinds[tick->hook] |= SEEN_WITH_STACK;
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
  Processor *processor;
  Tick tick = { 0 };

  if (n_records == 0)
    return;
  processor = get_processor (self, records->cpu);
  /* Time goes back where a circular file wrapped. */
  if (records->time >= processor->latest)
    tick = processor->tick;
  for (const GbEtlRecord *record = records; record < records + n_records; record++)
    {
      self->kinds[record->hook] |= SEEN;
      if (!gb_etl_record_is_event (record))
        {
          if (gb_etl_record_is_fragment (record))
            add_fragment (self, &tick, record);
          tick.is_fresh = FALSE;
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
          processor->onset = MIN (processor->onset, record->time);
          has_begun = TRUE;
        }
    }
  processor->latest = records[n_records - 1].time;
  processor->tick = tick;
}

void
gb_etl_survey_finish (GbEtlSurvey *self)
{
  for (guint cpu = 0; cpu < self->processors->len; cpu++)
    end_tick (self, &get_processor (self, cpu)->tick);
}

void
gb_etl_survey_combine (GbEtlSurvey *self, const GbEtlSurvey *other)
{
  for (guint hook = 0; hook < GB_ETL_N_HOOKS; hook++)
    self->kinds[hook] |= other->kinds[hook];
  for (guint slot = 0; slot < N_PID_SLOTS; slot++)
    self->walked[slot] |= other->walked[slot];
  for (guint cpu = 0; cpu < other->processors->len; cpu++)
    {
      const Processor *later = &g_array_index (other->processors, Processor, cpu);
      Processor *processor = get_processor (self, cpu);

      processor->onset = MIN (processor->onset, later->onset);
      if (later->tick.has_event)
        processor->tick = later->tick;
    }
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

  for (guint cpu = 0; cpu < self->processors->len; cpu++)
    {
      gint64 time = g_array_index (self->processors, Processor, cpu).onset;

      onset.earliest = MIN (onset.earliest, time);
      if (time < self->closing)
        onset.latest = MAX (onset.latest, time);
    }
  onset.latest = MAX (onset.latest, onset.earliest);
  return onset;
}

gint64
gb_etl_survey_get_last_dropped (const GbEtlSurvey *self)
{
  return self->last_dropped;
}
