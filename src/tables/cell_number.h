// Numbers as spreadsheets show them: 1.5 or 1,5, and 1,234.5, 1.234,5, 1 234,5 or 1'234.5.
//
// A lone mark before three digits, as in 1,234, could separate thousands. It is read as decimal and noted, and the
// rest of the table has to bear that out.

#pragma once

#include "tables/cells.h"

typedef enum { PV_CELL_NUMBER, PV_CELL_MISSING, PV_CELL_TEXT } pv_cell_kind;

// What the numbers so far say of one mark.
typedef struct {
    bool is_decimal;       // in some number it can be nothing else
    int64_t doubtful_line; // of the first number in which it could separate thousands, or 0
    char doubtful[12];
} pv_mark_evidence;

typedef struct {
    pv_decimal_mark given;
    char delimiter;
    char likely; // the mark to try first
    int64_t line;
    pv_mark_evidence point, comma;
} pv_number_style;

pv_number_style pv_number_style_make(pv_decimal_mark given, char delimiter);

// Missing is an empty cell, or a word such as NA.
pv_cell_kind pv_cell_number(pv_span cell, pv_number_style *style, double *value);

// Notes a plain number whose decimal mark, if it has one, is the likely one.
void pv_note_mark(pv_span number, pv_number_style *style);

// Adds the evidence of later rows.
void pv_number_style_merge(pv_number_style *style, const pv_number_style *later);

// Fails if a doubtful number is contradicted or, once the table is `finished`, has found no support.
pv_status pv_number_style_check(const pv_number_style *style, bool finished, const char *name, pv_error *error);
