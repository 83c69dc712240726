/* gb-outer-pid.h: finds our pid for a process that knows only its pid in a container. */
#pragma once

#include <glib.h>

typedef struct
{
  GPid pid; /* 0 if it was not found */
  GPid parent;
  guint32 pid_namespace;
} GbOuterPid;

/* The inode of ours.  0 if /proc numbers processes in another, where no pid can be trusted. */
guint32 gb_outer_pid_get_namespace (void);

/* Looks among the GPids in @roots and their descendants for the process that calls itself @inner,
 * or anything if that is 0, and that has @number at @address in its memory. */
GbOuterPid gb_outer_pid_find (const GArray *roots, GPid inner, guint64 address, guint32 number);

/* @pid, or the child of it whose descriptor @fd is the socket with that @inode; 0 if neither. */
GPid gb_outer_pid_find_by_socket (GPid pid, int fd, guint64 inode);
