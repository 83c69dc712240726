/* gb-capture-maps.h: the address space of one recorded process, while it runs. */
#pragma once

#include "base/containers/gb-range-map.h"
#include "base/gb-cursor.h"
#include "import/capture/gb-capture-timeline.h"

/* The values of a span of `images`. */
enum
{
  GB_IMAGE_MODULE,
  GB_IMAGE_BIAS,
  GB_IMAGE_WAITING, /* mapped during a pause: 1, plus the stack << 1 */
};

/* Others only read it. */
typedef struct
{
  const GbCaptureTimeline *timeline;
  GbWriter *writer;
  guint32 process;    /* the catalog's */
  guint32 number;     /* the recorder's */
  guint32 epoch;      /* no other has it, and it is renewed whenever the images change */
  guint32 code_epoch; /* changes when generated code that stacks have used is replaced */
  GbRangeMap *mappings;
  GbRangeMap *images;
  GbRangeMap *own;   /* the recorder's memory */
  GbRangeMap *areas; /* for scans: see gb-capture-areas.h */
} GbCaptureMaps;

/* What any record says, with the catalog's thread and stack. */
typedef struct
{
  guint32 thread;
  guint32 stack;
  guint64 address;
  guint64 size;
} GbCaptureCall;

/* The mapping that a thread's mremap() is moving, from one record to the next. */
typedef struct
{
  guint64 value[3];
} GbCaptureRemap;

GbCaptureMaps *gb_capture_maps_new (const GbCaptureTimeline *timeline, guint32 process,
                                    guint32 number);
void gb_capture_maps_free (GbCaptureMaps *self);

/* GB_OP_MAP and GB_OP_MODULE: FALSE if the record makes no sense.  @executable is the path of a
 * module that has none. */
gboolean gb_capture_maps_read_map (GbCaptureMaps *self, const GbCaptureCall *record,
                                   GbCaptureRemap *remap, GbCursor *payload);
gboolean gb_capture_maps_read_module (GbCaptureMaps *self, const GbCaptureCall *record,
                                      guint32 executable, GbCursor *payload);
void gb_capture_maps_add_own (GbCaptureMaps *self, guint64 address, guint64 size);

/* The catalog's location for a return address, or 0 if it is the recorder's. */
guint32 gb_capture_maps_locate (const GbCaptureMaps *self, guint64 address);

/* A location of the process has been retired: see gb-capture-code.h. */
void gb_capture_maps_note_new_code (GbCaptureMaps *self);

/* After a pause, starts the blocks that were mapped during it. */
void gb_capture_maps_claim_waiting (GbCaptureMaps *self);

/* Warns if the process's commit is far from @kernel_size, its VmData. */
void gb_capture_maps_check_commit (GbCaptureMaps *self, guint64 kernel_size);

void gb_capture_maps_pass_state (GbCaptureMaps *self, GbState *state);
void gb_capture_remap_pass_state (GbCaptureRemap *self, const GbCaptureTimeline *timeline,
                                  GbState *state);
