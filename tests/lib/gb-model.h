/* gb-model.h: an invented heap trace, as a store and as plain arrays to check answers against. */
#pragma once

#include "analysis/pivot/gb-result.h"
#include "store/gb-writer.h"

#define GB_MODEL_NEVER G_MAXINT64

typedef struct
{
  gint64 start; /* ordinals of the model's own events */
  gint64 end;
  gint64 size;
  guint64 address;
  guint16 stack;
  guint8 process;
  guint8 ended_by;
} GbModelBlock;

typedef struct
{
  GbTrace *trace;
  GArray *blocks; /* in order of start */
  GArray *times;  /* gint64, for each ordinal */
  GArray *steps;  /* gint32: in order, i + 1 where block i starts and -(i + 1) where it ends */
  gint64 whole_end;
  GPtrArray *stacks; /* a GStrv of frames each */
} GbModel;

/* @padding adds that many events of no table's concern, which makes blocks outlive more ticks. */
GbModel *gb_model_new (const char *path, guint n_events, guint padding);
void gb_model_free (GbModel *self);

#define gb_model_block(self, i) (&g_array_index ((self)->blocks, GbModelBlock, i))
#define gb_model_time(self, ordinal) g_array_index ((self)->times, gint64, ordinal)

/* The first ordinal at or after @time. */
gint64 gb_model_find_ordinal (const GbModel *self, gint64 time);
GbRange gb_model_pick_range (const GbModel *self);
const char *gb_model_name_process (guint process);

/* A view, from lists joined by commas. */
GbView *gb_test_view (const char *table, const char *group, const char *columns);

/* Each row as its plain values joined by "|". */
GPtrArray *gb_test_list_rows (GbTrace *trace, const GbView *view, const GbBaseline *baseline);

/* Only a trace of 2^25 ticks has tapes.  This gets there from @n_ticks, with rows of another layer.
 */
void gb_test_lengthen (GbWriter *writer, guint n_ticks);

/* Finishes @writer and opens what it wrote to @path. */
GbTrace *gb_test_finish (GbWriter *writer, const char *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbModel, gb_model_free)
