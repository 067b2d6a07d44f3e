/* Reads a result file in JSON. */
#include "common/world.h"
#include "results/number.h"
#include "results/source.h"

#include <jansson.h>
#include <stdio.h>

static bool take_cell(const struct source *source, const char *place, int column,
                      const json_t *value, struct row *row)
{
    const char *text = json_string_value(value);

    row->text[column] = text ? keep_text(source, text) : "";
    row->number[column] = json_number_value(value);
    if (!columns[column].numeric)
        return text || refuse("%s:%s: %s must be text", source->name, place, columns[column].name);
    if (text ? number_parse(text, '.', &row->number[column])
             : json_is_number(value) && row->number[column] >= 0)
        return true;
    return refuse("%s:%s: %s must be a number from 0 up", source->name, place,
                  columns[column].name);
}

static bool take_cells(const struct source *source, const char *place, json_t *object,
                       struct row *row)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        int column = find_column(json_object_iter_key(at));
        const json_t *value = json_object_iter_value(at);

        if (column >= 0 && !json_is_null(value) && !take_cell(source, place, column, value, row))
            return false;
    }
    return true;
}

static bool take_results(const struct source *source, json_t *document)
{
    const json_t *list = json_object_get(document, "results");
    struct row run = {0};

    if (!take_cells(source, "1", document, &run) ||
        !take_cells(source, " run", json_object_get(document, "run"), &run))
        return false;
    if (!run.text[COLUMN_FORMAT_VERSION])
        return refuse("%s is not a result file: it has no format_version", source->name);
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct row row = run;
        char place[32];

        snprintf(place, sizeof place, " result %zu", i + 1);
        if (!take_cells(source, place, json_array_get(list, i), &row) ||
            !add_result(source, place, &row))
            return false;
    }
    return true;
}

bool read_json(const struct source *source)
{
    json_error_t error;
    json_t *document = json_loads(source->text, JSON_DECODE_INT_AS_REAL, &error);
    bool fine;

    if (!document)
        return refuse("%s:%d: %s%s", source->name, error.line, error.text,
                      json_error_code(&error) == json_error_premature_end_of_input
                          ? "; was the run cut short?"
                          : "");
    fine = take_results(source, document);
    json_decref(document);
    return fine;
}
