/* gb-survey.h: what the two halves of a snapshot share: the processes, then the machine. */
#pragma once

#include "base/gb-error.h"
#include "record/snapshot/gb-page-set.h"
#include "record/snapshot/gb-smaps.h"
#include "record/snapshot/gb-snapshot-options.h"
#include "record/snapshot/gb-tally.h"

/* Bits of /proc/kpageflags. */
#define GB_FRAME_DIRTY (1u << 4)
#define GB_FRAME_LRU (1u << 5)
#define GB_FRAME_SLAB (1u << 7)
#define GB_FRAME_WRITEBACK (1u << 8)
#define GB_FRAME_BUDDY (1u << 10)
#define GB_FRAME_MAPPED (1u << 11)
#define GB_FRAME_ANONYMOUS (1u << 12)
#define GB_FRAME_SWAP_CACHE (1u << 13)
#define GB_FRAME_SWAP_BACKED (1u << 14)
#define GB_FRAME_TAIL (1u << 16)
#define GB_FRAME_HUGETLB (1u << 17)
#define GB_FRAME_ZERO (1u << 24)

typedef struct
{
  guint32 pid;
  char *name;
  char *folder;     /* holds its smaps and pagemap */
  char *status;     /* the text of that file */
  GArray *mappings; /* GbMappings that hold pages; NULL if they may not be read */
  gboolean changed; /* it exited or remapped while it was being read */
} GbSubject;

typedef struct
{
  const GbSnapshotOptions *options;
  const char *proc;
  GCancellable *cancellable;
  GbTally *tally;
  GbStrings *names;
  GPtrArray *subjects; /* GbSubjects */
  GbPageSet *counted;
  int flags_fd;           /* kpageflags, or -1 */
  gboolean frames_hidden; /* some pages were counted without their frame numbers */

  /* Bytes counted in mappings so far. */
  guint64 anonymous;
  guint64 file;
  guint64 shmem;
  guint64 hugetlb;
} GbSurvey;

/* Notes which private pages @subject shares since a fork.  Call for all before counting any. */
void gb_survey_find_sharers (GbSurvey *self, GbSubject *subject);

/* Writes the pages in @subject's mappings. */
void gb_survey_count_process (GbSurvey *self, GbSubject *subject);

/* Writes the processes whose mappings may not be read, from their status alone, scaled down to
 * @available bytes in all.  Returns the bytes written. */
guint64 gb_survey_count_closed_processes (GbSurvey *self, guint64 available);

/* Writes all other memory, up to the MemTotal of @meminfo. */
void gb_survey_count_machine (GbSurvey *self, const char *meminfo);

/* The part of that which the kernel holds. */
void gb_survey_count_kernel (GbSurvey *self, const char *meminfo);

static inline guint64
gb_subtract_or_zero (guint64 a, guint64 b)
{
  return a > b ? a - b : 0;
}
