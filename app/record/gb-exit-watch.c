/* gb-exit-watch.c: a thread that waits on pidfds, and does nothing that could keep it from them. */
#include "record/gb-exit-watch.h"

#include "record/gb-capture-file.h"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STOP G_MAXUINT64

typedef struct
{
  guint64 tag;
  guint64 time;
} Exit;

struct GbExitWatch
{
  int set;
  int stop;
  GThread *thread; /* NULL if there were no descriptors for it */
  GAsyncQueue *exits;
  void (*wake) (gpointer data);
  gpointer data;
};

static gpointer
run (gpointer data)
{
  GbExitWatch *self = data;
  struct epoll_event events[32];
  sigset_t all;

  sigfillset (&all);
  pthread_sigmask (SIG_BLOCK, &all, NULL);
  for (;;)
    {
      int n = epoll_wait (self->set, events, G_N_ELEMENTS (events), -1);
      guint64 now = gb_capture_now ();

      for (int i = 0; i < n; i++)
        {
          if (events[i].data.u64 == STOP)
            return NULL;
          g_async_queue_push (self->exits,
                              g_memdup2 (&(Exit){ events[i].data.u64, now }, sizeof (Exit)));
        }
      self->wake (self->data);
    }
}

static gboolean
add_descriptor (GbExitWatch *self, int fd, guint64 tag)
{
  struct epoll_event event = { EPOLLIN | EPOLLONESHOT, { .u64 = tag } };

  return epoll_ctl (self->set, EPOLL_CTL_ADD, fd, &event) == 0;
}

GbExitWatch *
gb_exit_watch_new (void (*wake) (gpointer data), gpointer data)
{
  GbExitWatch *self = g_new (GbExitWatch, 1);

  *self = (GbExitWatch){ epoll_create1 (EPOLL_CLOEXEC),
                         eventfd (0, EFD_CLOEXEC),
                         NULL,
                         g_async_queue_new_full (g_free),
                         wake,
                         data };
  if (add_descriptor (self, self->stop, STOP))
    self->thread = g_thread_try_new ("exits", run, self, NULL);
  return self;
}

void
gb_exit_watch_free (GbExitWatch *self)
{
  if (self->thread != NULL && eventfd_write (self->stop, 1) == 0)
    g_thread_join (self->thread);
  close (self->set);
  close (self->stop);
  g_async_queue_unref (self->exits);
  g_free (self);
}

int
gb_exit_watch_add (GbExitWatch *self, GPid pid, guint64 tag)
{
  int fd = syscall (SYS_pidfd_open, pid, 0);

  if (fd < 0 || add_descriptor (self, fd, tag))
    return fd;
  close (fd);
  return -1;
}

gboolean
gb_exit_watch_take (GbExitWatch *self, guint64 *tag, guint64 *time)
{
  g_autofree Exit *exit = g_async_queue_try_pop (self->exits);

  if (exit == NULL)
    return FALSE;
  *tag = exit->tag;
  *time = exit->time;
  return TRUE;
}
