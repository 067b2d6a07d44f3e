#include "results/writer.h"

#include <stdint.h>
#include <string.h>

static void write_number(FILE *stream, double number)
{
    if (number >= 1e6 || number == (double)(int64_t)number)
        fprintf(stream, "%.0f", number);
    else
        fprintf(stream, "%.6g", number);
}

/* A spreadsheet would run text that starts like a formula; an apostrophe keeps it text. */
static void write_csv_text(FILE *stream, const char *text)
{
    bool quoted = strpbrk(text, ",;\"\t\r\n");

    if (quoted)
        fputc('"', stream);
    if (*text && strchr("=+-@'\t\r", *text))
        fputc('\'', stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    if (quoted)
        fputc('"', stream);
}

static void write_json_text(FILE *stream, const char *text)
{
    fputc('"', stream);
    for (; *text; text++) {
        if ((unsigned char)*text < ' ')
            fprintf(stream, "\\u%04x", (unsigned)*text);
        else if (*text == '"' || *text == '\\')
            fprintf(stream, "\\%c", *text);
        else
            fputc(*text, stream);
    }
    fputc('"', stream);
}

static void write_cells(const struct writer *writer, const struct row *row, int first, int end)
{
    bool json = writer->format == FORMAT_JSON;

    for (int column = first; column < end; column++) {
        if (column > first)
            fputs(json ? ", " : ",", writer->stream);
        if (json)
            fprintf(writer->stream, "\"%s\": ", columns[column].name);
        if (columns[column].numeric)
            write_number(writer->stream, row->number[column]);
        else
            (json ? write_json_text : write_csv_text)(writer->stream, row_text(row, column));
    }
}

void writer_begin(struct writer *writer, const struct row *run)
{
    if (!writer->stream)
        return;
    if (writer->format == FORMAT_CSV) {
        for (int column = 0; column < COLUMN_COUNT; column++)
            fprintf(writer->stream, "%s%c", columns[column].name,
                    column + 1 < COLUMN_COUNT ? ',' : '\n');
        return;
    }
    fprintf(writer->stream, "{\n  \"format_version\": %d,\n  \"run\": {", ROW_FORMAT_VERSION);
    write_cells(writer, run, COLUMN_LABEL, COLUMN_COUNT);
    fputs("},\n  \"results\": [", writer->stream);
}

void writer_add(struct writer *writer, const struct row *row)
{
    if (!writer->stream)
        return;
    if (writer->format == FORMAT_CSV) {
        write_cells(writer, row, 0, COLUMN_COUNT);
        fputc('\n', writer->stream);
    } else {
        fputs(writer->rows ? ",\n    {" : "\n    {", writer->stream);
        write_cells(writer, row, COLUMN_TITLE, COLUMN_LABEL);
        fputc('}', writer->stream);
    }
    writer->rows++;
    fflush(writer->stream);
}

void writer_end(struct writer *writer)
{
    if (writer->stream && writer->format == FORMAT_JSON)
        fputs("\n  ]\n}\n", writer->stream);
}
