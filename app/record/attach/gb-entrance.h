/* gb-entrance.h: gets files, and the recorder's library, into a process by way of a borrowed
 * thread. Neither its user nor its root folder matters. */
#pragma once

#include "record/attach/gb-borrowed-thread.h"

/* Gives the process a descriptor for the open file @fd, and returns its number there, or -1. */
int gb_entrance_pass_file (GbHost *host, GbBorrowedThread *thread, int fd);

/* Sets *@function to the address of the library's GB_ATTACH_FUNCTION, or to 0 if it is not loaded.
 * Fails if what is loaded is another build than @library. */
gboolean gb_entrance_find (GbHost *host, const char *library, guint64 *function, GError **error);

/* Has it loaded, if that can be done.  The thread must be at a safe moment. */
void gb_entrance_load (GbHost *host, GbBorrowedThread *thread, const char *library);

/* Sends @fd through the socket that is descriptor @their_end of the process @pid. */
gboolean gb_entrance_send_file (GPid pid, int their_end, int fd);
