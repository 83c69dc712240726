/* gb-maps-file.c: reads /proc/self/maps, a line at a time. */
#include "preload/base/gb-maps-file.h"

#include "preload/base/gb-system.h"

#include <fcntl.h>

/* "start-end rwxp offset device inode path" */
static GbMapsLine
parse_line (const char *at)
{
  GbMapsLine line = { .start = gb_take_number (&at, 16), .path = "" };

  at++;
  line.end = gb_take_number (&at, 16);
  at++;
  line.flags = (at[0] == 'r' ? GB_MAP_READ : 0) | (at[1] == 'w' ? GB_MAP_WRITE : 0)
               | (at[2] == 'x' ? GB_MAP_EXECUTE : 0) | (at[3] == 's' ? GB_MAP_SHARED : 0);
  for (int field = 0; field < 4; field++)
    {
      while (*at > ' ')
        at++;
      while (*at == ' ')
        at++;
    }
  if (strcmp (at, "[stack]") == 0)
    line.flags |= GB_MAP_STACK | GB_MAP_GROWS;
  else if (at[0] != '\0' && at[0] != '[')
    {
      line.flags |= GB_MAP_FILE;
      line.path = at;
    }
  return line;
}

bool
gb_maps_file_read (char *scratch, GbMapsFunc func, void *data)
{
  long fd = gb_open ("/proc/thread-self/maps", O_RDONLY);
  bool wanted = true;
  size_t held = 0;
  long n = 0;

  if (fd < 0)
    return false;
  while (wanted
         && (n = gb_syscall (SYS_read, fd, (long) scratch + held, GB_MAPS_SCRATCH - 1 - held)) > 0)
    {
      char *text = scratch;

      scratch[held + n] = '\0';
      for (char *end; wanted && (end = strchr (text, '\n')) != NULL; text = end + 1)
        {
          GbMapsLine line;

          *end = '\0';
          line = parse_line (text);
          wanted = func (&line, data);
        }
      held = scratch + held + n - text;
      memmove (scratch, text, held);
    }
  gb_syscall (SYS_close, fd);
  return !wanted || (n == 0 && held == 0);
}
