/* gb-launch.c: starts the program.  Between fork and exec only async-signal-safe calls are made,
 * since the window has other threads. */
#include "record/target/gb-launch.h"

#include "record/gb-library.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct GbLaunch
{
  GStrv argv;
  char *directory;
  char *program;
  char *library;
  GbObstacle obstacle;
  GPid held;
  int gate; /* a byte to it releases the child, which answers with errno if exec fails */
};

static gboolean
cannot_run (const char *name, int code, GError **error)
{
  g_set_error (error, G_SPAWN_ERROR, code == ENOENT ? G_SPAWN_ERROR_NOENT : G_SPAWN_ERROR_FAILED,
               _ ("Cannot run %s: %s"), name, g_strerror (code));
  return FALSE;
}

static long
make_system_call (long number, const long arguments[6])
{
  return syscall (number, arguments[0], arguments[1], arguments[2], arguments[3]);
}

static gboolean
find_program (GbLaunch *self, GError **error)
{
  const char *name = self->argv[0];
  g_autofree char *path = NULL;

  if (self->directory != NULL && !g_file_test (self->directory, G_FILE_TEST_IS_DIR))
    {
      g_set_error (error, G_SPAWN_ERROR, G_SPAWN_ERROR_CHDIR,
                   _ ("The working directory %s is not a folder"), self->directory);
      return FALSE;
    }
  self->program = strchr (name, '/') != NULL ? g_strdup (name) : g_find_program_in_path (name);
  if (self->program == NULL)
    return cannot_run (name, ENOENT, error);
  path = g_path_is_absolute (self->program) || self->directory == NULL
             ? g_strdup (self->program)
             : g_build_filename (self->directory, self->program, NULL);
  if (access (path, X_OK) != 0)
    return cannot_run (name, errno, error);
  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    return cannot_run (name, EISDIR, error);
  self->obstacle = gb_obstacle_find (make_system_call, AT_FDCWD, path);
  return TRUE;
}

GbLaunch *
gb_launch_new (const char *const *argv, const char *directory, GError **error)
{
  g_autoptr (GbLaunch) self = g_new0 (GbLaunch, 1);

  self->gate = -1;
  self->argv = g_strdupv ((char **) argv);
  self->directory = g_strdup (directory);
  if (argv == NULL || argv[0] == NULL)
    gb_fail (error, GB_ERROR_USAGE, _ ("Name a program to record"));
  else if (find_program (self, error) && (self->library = gb_library_find (error)) != NULL)
    return g_steal_pointer (&self);
  return NULL;
}

void
gb_launch_free (GbLaunch *self)
{
  if (self == NULL)
    return;
  if (self->gate >= 0)
    {
      shutdown (self->gate, SHUT_RDWR);
      close (self->gate);
    }
  while (self->held != 0 && waitpid (self->held, NULL, 0) < 0 && errno == EINTR)
    ;
  g_strfreev (self->argv);
  g_free (self->directory);
  g_free (self->program);
  g_free (self->library);
  g_free (self);
}

const char *
gb_launch_get_program (GbLaunch *self)
{
  return self->program;
}

GbObstacle
gb_launch_get_obstacle (GbLaunch *self)
{
  return self->obstacle;
}

static GStrv
prepend_to (GStrv environment, const char *name, const char *value)
{
  const char *old = g_environ_getenv (environment, name);
  g_autofree char *both = g_strjoin (":", value, old != NULL && *old != '\0' ? old : NULL, NULL);

  return g_environ_setenv (environment, name, both, TRUE);
}

static GStrv
dup_environment (GbLaunch *self, GbSharedFile *shared)
{
  GStrv environment = g_get_environ ();

  if (self->directory != NULL)
    {
      g_autofree char *absolute = g_canonicalize_filename (self->directory, NULL);

      environment = g_environ_setenv (environment, "PWD", absolute, TRUE);
    }
  /* Its loader would complain about the library. */
  if (self->obstacle == GB_OBSTACLE_32_BIT)
    return environment;
  return prepend_to (gb_shared_file_invite (shared, environment), "LD_PRELOAD", self->library);
}

static G_NORETURN void
run_child (GbLaunch *self, int gate, char **environment, const sigset_t *mask,
           gboolean ignore_children)
{
  struct sigaction action;
  int code;
  char go;

  /* Our handlers must not run here, where they would act for the parent. */
  for (int number = 1; number < NSIG; number++)
    if (sigaction (number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
      signal (number, number == SIGCHLD && ignore_children ? SIG_IGN : SIG_DFL);
  sigprocmask (SIG_SETMASK, mask, NULL);
  close (self->gate);
  if (read (gate, &go, 1) != 1)
    _exit (127);
  /* With a slash in the name, this only adds the rule that gives a plain text file to the shell. */
  if (self->directory == NULL || chdir (self->directory) == 0)
    execvpe (self->program, self->argv, environment);
  code = errno;
  send (gate, &code, sizeof code, MSG_NOSIGNAL);
  _exit (127);
}

GPid
gb_launch_hold (GbLaunch *self, GbSharedFile *shared, GError **error)
{
  g_auto (GStrv) environment = dup_environment (self, shared);
  struct sigaction children;
  sigset_t all, mask;
  int ends[2], code;
  GPid pid;

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return cannot_run (self->argv[0], errno, error);
  self->gate = ends[0];

  /* While SIGCHLD is ignored, a child leaves no exit status. */
  sigaction (SIGCHLD, NULL, &children);
  if (children.sa_handler == SIG_IGN)
    signal (SIGCHLD, SIG_DFL);

  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &mask);
  if ((pid = fork ()) == 0)
    run_child (self, ends[1], environment, &mask, children.sa_handler == SIG_IGN);
  code = errno;
  pthread_sigmask (SIG_SETMASK, &mask, NULL);
  close (ends[1]);
  return pid < 0 ? cannot_run (self->argv[0], code, error) : (self->held = pid);
}

gboolean
gb_launch_release (GbLaunch *self, GError **error)
{
  gssize length;
  int code;

  send (self->gate, "", 1, MSG_NOSIGNAL);
  while ((length = recv (self->gate, &code, sizeof code, MSG_WAITALL)) < 0 && errno == EINTR)
    ;
  if (length == sizeof code)
    return cannot_run (self->argv[0], code, error);
  self->held = 0;
  return TRUE;
}
