// Tables for programs: TSV, CSV, JSON and JSON Lines.
#include "base/digits.h"
#include "output/table_state.h"
#include <math.h>
#include <snap/escape.h>
#include <snap/terminal.h>

// Leads up to this size are copied whole, whatever their length, which takes no branch or call.
enum { MICROSECONDS = 1000000, SHORT_LEAD = 16 };

static bool is_json(const snap_table *table) {
    return table->options.format == SNAP_JSON || table->options.format == SNAP_JSONL;
}

static bool holds_any(snap_text text, const char *characters) {
    for (; *characters; characters++)
        if (memchr(text.at, *characters, text.size))
            return true;
    return false;
}

static void put_csv_text(snap_sink *sink, snap_text text) {
    size_t blanks = 0;
    while (blanks < text.size &&
           (text.at[blanks] == ' ' || text.at[blanks] == '\t' || text.at[blanks] == '\n'))
        blanks++;
    bool formula = blanks < text.size && holds_any((snap_text){text.at + blanks, 1}, "=+-@");
    bool quoted = blanks || holds_any(text, ",;\"\t\n");
    snap_put(sink, "\"", quoted);
    snap_put(sink, "'", formula);
    for (const char *quote; (quote = memchr(text.at, '"', text.size));) {
        size_t size = (size_t)(quote + 1 - text.at);
        snap_put_printable(sink, (snap_text){text.at, size}, "\\\t\n");
        snap_put_char(sink, '"');
        text = (snap_text){text.at + size, text.size - size};
    }
    snap_put_printable(sink, text, "\\\t\n");
    snap_put(sink, "\"", quoted);
}

static void put_text(const snap_table *table, snap_text text) {
    if (table->options.format == SNAP_TSV)
        snap_put_escaped(table->sink, text);
    else if (table->options.format == SNAP_CSV)
        put_csv_text(table->sink, text);
    else
        snap_put_json_string(table->sink, text);
}

// Needs SNAP_LONGEST_NUMBER bytes of room.
SNAP_INLINE char *write_integer(char *at, snap_column_type type, const snap_cell *cell) {
    uint64_t magnitude = cell->natural;
    if (SNAP_UNLIKELY(cell->kind == SNAP_CELL_SIGNED && cell->integer < 0)) {
        *at++ = '-';
        magnitude = -magnitude;
    }
    if (type != SNAP_COLUMN_SECONDS)
        return snap_write_unsigned(at, magnitude);
    at = snap_write_unsigned(at, magnitude / MICROSECONDS);
    snap_store64(at, (snap_spread_digits(magnitude % MICROSECONDS) | SNAP_ASCII_ZEROS) >> 8);
    *at = '.';
    return at + 7;
}

void snap_plain_number(snap_sink *sink, snap_column_type type, const snap_cell *cell) {
    if (cell->kind == SNAP_CELL_REAL)
        snap_printf(sink, type == SNAP_COLUMN_SHARE ? "%.6f" : "%.15g", cell->real);
    else if (snap_sink_reserve(sink, SNAP_LONGEST_NUMBER))
        sink->size = (size_t)(write_integer(sink->bytes + sink->size, type, cell) - sink->bytes);
}

bool snap_plain_prepare(snap_table *table, snap_error *error) {
    snap_sink *leads = &table->text;
    for (size_t i = 0; i < table->fields.count; i++) {
        snap_field *field = &table->fields.at[i];
        field->lead = leads->size;
        if (i)
            snap_put_char(leads, table->options.format == SNAP_TSV ? '\t' : ',');
        if (is_json(table)) {
            snap_put_json_string(leads, snap_text_of(table->columns[field->column].name));
            snap_put_char(leads, ':');
        }
        field->lead_size = leads->size - field->lead;
    }
    snap_put_spaces(leads, SHORT_LEAD);
    return snap_sink_check(leads, error);
}

static void put_lead(const snap_table *table, const snap_field *field) {
    snap_put(table->sink, table->text.bytes + field->lead, field->lead_size);
}

static void put_header(const snap_table *table) {
    if (is_json(table) || table->options.no_header || !table->fields.count)
        return;
    for (size_t i = 0; i < table->fields.count; i++) {
        put_lead(table, &table->fields.at[i]);
        put_text(table, snap_text_of(table->columns[table->fields.at[i].column].name));
    }
    snap_put_char(table->sink, '\n');
}

SNAP_RARE void put_cell(const snap_table *table, const snap_field *field, const snap_cell *cell) {
    put_lead(table, field);
    if (cell->kind == SNAP_CELL_TEXT)
        put_text(table, cell->text);
    else if (cell->kind != SNAP_CELL_ABSENT && (cell->kind != SNAP_CELL_REAL || isfinite(cell->real)))
        snap_plain_number(table->sink, field->type, cell);
    else if (is_json(table))
        snap_put_string(table->sink, "null");
}

void snap_plain_row(snap_table *table, const snap_cell *cells) {
    snap_sink *sink = table->sink;
    if (!table->rows)
        put_header(table);
    if (table->options.format == SNAP_JSON)
        snap_put(sink, table->rows ? ",\n" : "[\n", 2);
    if (is_json(table))
        snap_put_char(sink, '{');
    for (size_t i = 0; i < table->fields.count; i++) {
        const snap_field *field = &table->fields.at[i];
        const snap_cell *cell = &cells[field->column];
        if ((cell->kind == SNAP_CELL_UNSIGNED || cell->kind == SNAP_CELL_SIGNED) &&
            field->lead_size <= SHORT_LEAD && snap_sink_reserve(sink, SHORT_LEAD + SNAP_LONGEST_NUMBER)) {
            char *at = sink->bytes + sink->size;
            memcpy(at, table->text.bytes + field->lead, SHORT_LEAD);
            sink->size = (size_t)(write_integer(at + field->lead_size, field->type, cell) - sink->bytes);
        } else {
            put_cell(table, field, cell);
        }
    }
    if (is_json(table))
        snap_put_char(sink, '}');
    if (table->options.format != SNAP_JSON)
        snap_put_char(sink, '\n');
}

void snap_plain_finish(snap_table *table) {
    if (!table->rows)
        put_header(table);
    if (table->options.format == SNAP_JSON)
        snap_put_string(table->sink, table->rows ? "\n]\n" : "[]\n");
}
