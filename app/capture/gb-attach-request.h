/* gb-attach-request.h: what the launcher asks of the library in a process that it did not start.
 *
 * It borrows a thread, which calls GB_ATTACH_FUNCTION with a request on its own stack.
 */
#pragma once

#include "capture/gb-capture-control.h"
#include "capture/gb-hook-plan.h"

#define GB_ATTACH_FUNCTION "goldbar_attach"
#define GB_MAX_PATCHES 1024

typedef enum
{
  GB_ATTACH_PREPARE, /* join, and get the hooks ready; other threads run meanwhile */
  GB_ATTACH_BEGIN,   /* the launcher has stopped them, and written the jumps */
  GB_ATTACH_RELEASE, /* let go of a recording that has ended; they are stopped */
} GbAttachStep;

typedef enum
{
  GB_ATTACH_FAILED,
  GB_ATTACH_DONE,
  GB_ATTACH_TAKEN,   /* another recording is going on */
  GB_ATTACH_UNCLEAN, /* one that has ended must be released first */
} GbAttachOutcome;

/* One function's jump, whether or not it is in place. */
typedef struct
{
  uint64_t function;
  uint64_t code; /* where its first instructions run now */
  uint8_t original[GB_JUMP_SIZE];
  uint8_t jump[GB_JUMP_SIZE];
  uint8_t moved[GB_JUMP_SIZE]; /* as in GbDetour */
  uint8_t is_wanted;
} GbPatchNote;

typedef struct
{
  uint32_t step;
  uint32_t outcome;
  uint64_t notes; /* the answer: where the GbPatchNotes are */
  uint64_t n_notes;

  /* For GB_ATTACH_PREPARE. */
  int64_t fd; /* of the shared file; the library closes it */
  GbInvitation invitation;
  char path[1024]; /* these two are for the programs that the process runs */
  char library[1024];
} GbAttachRequest;
