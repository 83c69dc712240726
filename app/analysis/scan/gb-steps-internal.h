/* gb-steps-internal.h: what a sweep hands on, and how it is asked to. */
#pragma once

#include "analysis/columns/gb-rows-internal.h"
#include "analysis/scan/gb-passage-internal.h"

/* Puts rows into groups.  When zeroed, it puts all in group 0. */
typedef struct
{
  guint needs; /* what choose() needs of a row */

  /* Sets the group of each row that is not dropped, or GB_NO_GROUP.  Threads may share it. */
  void (*choose) (const GbRows *rows, guint32 *groups, gconstpointer data);
  gconstpointer data;

  /* If the key alone decides, and kin are never parted: the group of each key that stands for its
   * kin.  Otherwise NULL, and the tape is of no use. */
  const guint32 *by_key;
} GbChooser;

typedef struct
{
  GbChooser chooser;

  /* For each group, gains what was live on entering before the first call of step().  If it is
   * NULL, chunks that hold no step are not read. */
  gint64 *levels;

  GbStepFunc step;
  gpointer user_data;

  /* Takes the steps of a tape in place of step(), unless it is NULL. */
  void (*play) (const GbPassage *passage, gpointer user_data);
} GbSweep;
