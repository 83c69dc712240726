/* gb-fd-db-private.h: SQLite databases in files that are open already, and may have no name. */
#pragma once

#include <sqlite3.h>

/* Borrows the descriptors.  With a @journal of -1 the database is only read.  No lock is taken: a
 * reader of a file that is being written must check what it reads, and open it anew if that fails.
 * For one thread at a time.  NULL only without memory. */
sqlite3 *gb_fd_db_open (int fd, int journal);

/* For a file that no longer changes, whatever kind of journal its header asks for. */
sqlite3 *gb_fd_db_open_immutable (int fd);
