#include "results/reader.h"

#include "base/text.h"
#include "base/util.h"
#include "common/world.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

struct source {
    const char *name;
    char *at;
    int line;
    struct results *results;
};

/* A row on its way in. */
struct draft {
    struct row row;
    bool has[COLUMN_COUNT];
};

static int find_column(const char *name)
{
    int64_t index;

    for (int column = 0; column < COLUMN_COUNT; column++)
        if (wf_parse_choice(name, columns[column].name, &index))
            return column;
    return -1;
}

static char *trim(char *text)
{
    size_t length;

    text += strspn(text, SPACES);
    for (length = strlen(text); length && strchr(SPACES, text[length - 1]); length--)
        continue;
    text[length] = '\0';
    return text;
}

static bool set_cell(const struct source *source, struct draft *draft, int column, char *text)
{
    char *end;

    if (column < 0 || !*(text = trim(text)))
        return true;
    draft->has[column] = true;
    draft->row.text[column] = text;
    if (!columns[column].numeric)
        return true;
    draft->row.number[column] = strtod(text, &end);
    if (*end || !isfinite(draft->row.number[column]) || draft->row.number[column] < 0)
        return refuse("%s:%d: %s is \"%.40s\", but must be a plain number such as 1234.5",
                      source->name, source->line, columns[column].name, text);
    if (column == COLUMN_FORMAT_VERSION && draft->row.number[column] != ROW_FORMAT_VERSION)
        return refuse("%s:%d: the format version is %s, but this weft-bench reads %d", source->name,
                      source->line, text, ROW_FORMAT_VERSION);
    return true;
}

static bool add_row(const struct source *source, const struct draft *draft)
{
    static const enum column needed[] = {COLUMN_FORMAT_VERSION, COLUMN_TEST, COLUMN_BYTES,
                                         COLUMN_MEDIAN};
    struct results *results = source->results;

    for (size_t i = 0; i < WF_COUNT(needed); i++)
        if (!draft->has[needed[i]])
            return refuse("%s:%d: this result has no %s", source->name, source->line,
                          columns[needed[i]].name);
    results->rows = grow(results->rows, results->count, sizeof *results->rows);
    results->rows[results->count++] = draft->row;
    return true;
}

/* Ends the cell in place. Returns what followed it: `separator`, a newline, or 0 at the end. */
static char next_cell(struct source *source, char separator, char **cell)
{
    char *from = source->at + strspn(source->at, " "), *to = from, end;
    bool quoted = *from == '"';

    *cell = to;
    for (from += quoted; *from && (quoted || (*from != separator && !strchr("\r\n", *from)));
         from++) {
        if (quoted && *from == '"' && from[1] != '"') {
            quoted = false;
            continue;
        }
        from += quoted && *from == '"';
        source->line += *from == '\n';
        *to++ = *from;
    }
    end = *from == '\r' ? '\n' : *from;
    source->at = from + (*from == '\r' && from[1] == '\n' ? 2 : *from != '\0');
    *to = '\0';
    return end;
}

enum { CELLS_MAX = 256 };

/* Returns the number of cells, not counting empty ones at the end. */
static int next_line(struct source *source, char separator, char *cells[CELLS_MAX])
{
    int count = 0, filled = 0;

    source->line++;
    for (char end = separator, *cell; end == separator;) {
        end = next_cell(source, separator, &cell);
        if (count < CELLS_MAX)
            cells[count++] = cell;
        if (cell[strspn(cell, SPACES)])
            filled = count;
    }
    return filled;
}

/* Skips what stands above the header, such as a launcher's messages, and finds the separator. */
static bool find_header(struct source *source, char *separator)
{
    char *name = strcasestr(source->at, columns[COLUMN_MEDIAN].name), *start = name;

    if (!name)
        return refuse("%s is not a result file: weft-bench --output FILE.csv writes one",
                      source->name);
    while (start > source->at && !strchr("\r\n", start[-1]))
        start--;
    for (; source->at < start; source->at++)
        source->line += *source->at == '\n';
    *separator = start[strcspn(start, ",;\t|")];
    return *separator || refuse("%s:%d: the header has one column", source->name, source->line + 1);
}

static bool read_csv(struct source *source)
{
    char *cells[CELLS_MAX], separator = ',';
    int order[CELLS_MAX], width = 0, count;

    if (!find_header(source, &separator))
        return false;
    while (*source->at) {
        struct draft draft = {0};
        bool header = !width;

        count = next_line(source, separator, cells);
        if (!count || *cells[0] == '#')
            continue;
        /* Files that were joined with cat have a header each. */
        for (int i = 0; i < count; i++)
            header |= i < width && order[i] == COLUMN_MEDIAN && find_column(cells[i]) >= 0;
        if (header) {
            for (width = 0; width < count; width++)
                order[width] = find_column(cells[width]);
            continue;
        }
        if (count > width)
            return refuse("%s:%d: %d cells, but the header has %d", source->name, source->line,
                          count, width);
        for (int i = 0; i < count; i++)
            if (!set_cell(source, &draft, order[i], cells[i] + (*cells[i] == '\'')))
                return false;
        if (!add_row(source, &draft))
            return false;
    }
    return true;
}

static bool accept_json(struct source *source, char token)
{
    for (; *source->at && strchr(SPACES, *source->at); source->at++)
        source->line += *source->at == '\n';
    if (*source->at != token)
        return false;
    source->at++;
    return true;
}

static bool expect_json(struct source *source, char token)
{
    return accept_json(source, token) ||
           refuse("%s:%d: expected %c %s", source->name, source->line, token,
                  *source->at ? "here" : "before the end; was the run cut short?");
}

static char *put_utf8(char *to, unsigned long code)
{
    int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;

    *to++ = (char)(more ? 0xff80UL >> more | code >> 6 * more : code);
    while (more--)
        *to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return to;
}

static unsigned long take_hex(char **from)
{
    char digits[5];

    snprintf(digits, sizeof digits, "%.*s", (int)wf_min(4, (int64_t)strlen(*from)), *from);
    *from += strlen(digits);
    return strtoul(digits, NULL, 16);
}

static char *unescape(char **from, char *to)
{
    static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
    char letter = *(*from)++;
    unsigned long code;

    if (letter != 'u') {
        *to = strchr(letters, letter) ? controls[strchr(letters, letter) - letters] : letter;
        return to + 1;
    }
    code = take_hex(from);
    if (code >> 10 == 0xd800 >> 10 && strncmp(*from, "\\u", 2) == 0) {
        *from += 2;
        code = 0x10000 + ((code & 0x3ff) << 10 | (take_hex(from) & 0x3ff));
    }
    return put_utf8(to, code);
}

/* A string or a bare word, moved down over the byte before it to make room for its end. */
static bool read_scalar(struct source *source, char **text)
{
    bool quoted = accept_json(source, '"');
    char *from = source->at, *to = from - 1;

    *text = to;
    while (*from && !strchr(quoted ? "\"" : ",]}" SPACES, *from)) {
        if (*from == '\\' && from[1]) {
            from++;
            to = unescape(&from, to);
        } else {
            *to++ = *from++;
        }
    }
    source->at = from;
    *to = '\0';
    if (!quoted && strcmp(*text, "null") == 0)
        **text = '\0';
    return !quoted || expect_json(source, '"');
}

/* Scalars go into `draft`, from nested objects too; each object in a list is a result. */
static bool read_value(struct source *source, struct draft *draft, int column, int depth)
{
    char *text;

    if (depth > 16)
        return refuse("%s:%d: nested too deeply", source->name, source->line);
    if (accept_json(source, '{')) {
        if (accept_json(source, '}'))
            return true;
        do {
            if (!read_scalar(source, &text) || !expect_json(source, ':') ||
                !read_value(source, draft, find_column(text), depth + 1))
                return false;
        } while (accept_json(source, ','));
        return expect_json(source, '}');
    }
    if (accept_json(source, '[')) {
        if (accept_json(source, ']'))
            return true;
        do {
            struct draft item = {.has = {[COLUMN_FORMAT_VERSION] = true}};

            if (!read_value(source, &item, -1, depth + 1) ||
                (depth == 1 && !add_row(source, &item)))
                return false;
        } while (accept_json(source, ','));
        return expect_json(source, ']');
    }
    if (!*source->at)
        return expect_json(source, '}');
    return read_scalar(source, &text) && set_cell(source, draft, column, text);
}

static bool read_json(struct source *source)
{
    struct results *results = source->results;
    size_t first = results->count;
    struct draft run = {0};

    source->line = 1;
    if (!read_value(source, &run, -1, 0))
        return false;
    if (!run.has[COLUMN_FORMAT_VERSION])
        return refuse("%s is not a result file: it has no format_version", source->name);
    if (source->at[strspn(source->at, SPACES)])
        return refuse("%s:%d: there is more after the results", source->name, source->line);
    for (struct row *row = results->rows + first; row < results->rows + results->count; row++) {
        for (int column = COLUMN_LABEL; column < COLUMN_COUNT; column++) {
            row->text[column] = run.row.text[column];
            row->number[column] = run.row.number[column];
        }
    }
    return true;
}

bool results_read(const char *name, struct results *results)
{
    FILE *stream = strcmp(name, "-") == 0 ? stdin : fopen(name, "re");
    struct source source = {.name = name, .results = results};
    size_t room = 0, before = results->count;
    bool whole;

    if (!stream)
        return refuse("cannot read %s: %s", name, strerror(errno));
    errno = 0;
    if (getdelim(&source.at, &room, '\0', stream) < 0) {
        free(source.at);
        refuse("cannot read %s: %s", name, errno ? strerror(errno) : "it is empty");
        fclose(stream);
        return false;
    }
    whole = feof(stream);
    fclose(stream);
    results->files = grow(results->files, results->file_count, sizeof *results->files);
    results->files[results->file_count++] = source.at;
    if (!whole)
        return refuse("%s is not UTF-8 text: save it as CSV in that encoding", name);
    source.at += strncmp(source.at, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (!(source.at[strspn(source.at, SPACES)] == '{' ? read_json(&source) : read_csv(&source)))
        return false;
    return results->count > before || refuse("%s holds no results", name);
}

void results_free(struct results *results)
{
    for (size_t i = 0; i < results->file_count; i++)
        free(results->files[i]);
    free(results->files);
    free(results->rows);
}
