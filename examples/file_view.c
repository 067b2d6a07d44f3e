/*
 * Reads a file through a datatype, as an I/O layer would, and prints the bytes that it selects.
 * The type is "one byte at offset 1, resized to extent 2", so a file of the bytes 0 to 9 gives
 * 1 3 5 7 9. Datatypes need neither weft_init() nor a launcher.
 *
 *   cc file_view.c $(pkg-config --cflags --libs weft) -o file_view && ./file_view FILE
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <weft.h>

enum { BATCH_RUNS = 4, BATCH_BYTES = 4096 };

static void check(int status)
{
    if (status != WEFT_OK) {
        fprintf(stderr, "file_view: %s\n", weft_last_error());
        exit(EXIT_FAILURE);
    }
}

/* Prints what `count` items of `view` select. Returns 0, or -1 if a read fails. */
static int print_view(int file, int64_t count, const weft_type *view)
{
    const char *separator = "";
    int64_t position = 0;
    size_t entries;

    do {
        struct iovec runs[BATCH_RUNS];
        unsigned char bytes[BATCH_BYTES];

        /* With a null buffer, each iov_base is an offset in the file. */
        entries = BATCH_RUNS;
        check(weft_lower(NULL, count, view, &position, sizeof bytes, runs, &entries));
        for (size_t i = 0; i < entries; i++) {
            ssize_t length = pread(file, bytes, runs[i].iov_len, (off_t)(intptr_t)runs[i].iov_base);

            if (length < 0)
                return -1;
            for (ssize_t k = 0; k < length; k++, separator = " ")
                printf("%s%d", separator, bytes[k]);
        }
    } while (entries > 0);
    printf("\n");
    return 0;
}

int main(int argc, char **argv)
{
    weft_type *second, *view;
    struct stat facts;
    int file, failed;

    if (argc != 2) {
        fprintf(stderr, "usage: file_view FILE\n");
        return 2;
    }
    check(weft_type_hindexed_block(1, 1, (int64_t[]){1}, WEFT_BYTE, &second));
    check(weft_type_resized(second, 0, 2, &view));
    check(weft_type_commit(view));
    weft_type_free(second);

    file = open(argv[1], O_RDONLY);
    failed = file < 0 || fstat(file, &facts) != 0 || print_view(file, facts.st_size / 2, view) != 0;
    if (failed)
        perror(argv[1]);
    weft_type_free(view);
    return failed;
}
