#include "common/progress.h"

#include "base/util.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static FILE *terminal;
static bool shown;
static int notes = -1;

/*
 * Open MPI gives each rank a pseudo-terminal even when mpirun writes to a pipe. What counts is
 * whether this process's output, or its launcher's, is the session's own terminal.
 */
static bool output_reaches_terminal(void)
{
    char path[64];
    bool reaches;
    int launcher;

    if (!isatty(STDOUT_FILENO))
        return false;
    if (tcgetpgrp(STDOUT_FILENO) >= 0)
        return true;
    snprintf(path, sizeof path, "/proc/%d/fd/1", (int)getppid());
    launcher = open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (launcher < 0)
        return false;
    reaches = tcgetpgrp(launcher) >= 0;
    close(launcher);
    return reaches;
}

void progress_enable(enum progress_mode mode)
{
    /* A launcher keeps order within a stream only, so the bar shares the table's. */
    if (mode == PROGRESS_ALWAYS || (mode == PROGRESS_AUTO && output_reaches_terminal()))
        terminal = stdout;
}

void progress_show(size_t done, size_t total, const char *what)
{
    enum { WIDTH = 24 };

    if (!terminal)
        return;
    fputs("\r[", terminal);
    for (size_t i = 0; i < WIDTH; i++)
        fputc(i * total < done * WIDTH ? '#' : '.', terminal);
    fprintf(terminal, "] %3zu%% %.46s\033[K", 100 * done / total, what);
    fflush(terminal);
    shown = true;
}

void progress_clear(void)
{
    if (!shown)
        return;
    fputs("\r\033[K", terminal);
    fflush(terminal);
    shown = false;
}

void progress_keep_notes(int descriptor)
{
    notes = descriptor;
}

void progress_note(const char *what)
{
    struct progress_note note = {.began = wf_now()};

    snprintf(note.what, sizeof note.what, "%s", what);
    if (notes >= 0 && pwrite(notes, &note, sizeof note, 0) < 0)
        notes = -1;
}
