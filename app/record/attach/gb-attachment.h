/* gb-attachment.h: puts the recorder into a running process, and takes it out again.
 *
 * The library stays loaded afterwards, with the code of the process as it was.
 */
#pragma once

#include "record/gb-shared-file.h"

typedef struct GbAttachment GbAttachment;

typedef enum
{
  GB_ATTACHMENT_WORKING,
  GB_ATTACHMENT_MADE,
  GB_ATTACHMENT_FAILED,
} GbAttachmentState;

/* Looks at the process, and fails with the reason if it cannot be attached to. */
GbAttachment *gb_attachment_new (GPid pid, GError **error);
void gb_attachment_free (GbAttachment *self);

const char *gb_attachment_get_program (GbAttachment *self);

/* The process's GbMappings. */
GArray *gb_attachment_list_mappings (GbAttachment *self);

/* Attaches on a thread of its own.  The caller must serve @shared until the work is over. */
void gb_attachment_begin (GbAttachment *self, GbSharedFile *shared);
void gb_attachment_cancel (GbAttachment *self);

/* Sets @error, which may be NULL, if it has failed. */
GbAttachmentState gb_attachment_get_state (GbAttachment *self, GError **error);

/* Detaches, once the recording has ended. */
void gb_attachment_end (GbAttachment *self);
