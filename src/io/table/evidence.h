/* What the steps of a table's survey share. */
#ifndef KILN_IO_TABLE_EVIDENCE_H
#define KILN_IO_TABLE_EVIDENCE_H

#include "io/table/plan.h"

#define SKIP_LINES_FLAG " (--skip-lines in the command)."
#define WORD_ADVICE \
    "Write numbers as 1234.5 or 1.2345e3, without units. Remove any column of labels or dates, and start a note with #."

enum { POINT, COMMA, MARK_COUNT };
static const char decimal_marks[MARK_COUNT] = {'.', ','};

typedef struct {
    span letters; /* They start at NULL if there is no such cell. */
    int64_t line, column;
} placed_cell;

static inline void note_first(placed_cell *first, const placed_cell *cell) {
    if (!first->letters.start) *first = *cell;
}

typedef struct {
    table_line line;
    int64_t cell_count, first_filled, end_filled, number_count;
    int64_t missing_count, name_count; /* Of words such as NA, and of those that stand for no value. */
    placed_cell first_word;            /* The first that is neither a number nor missing. */
    bool has_lookalike;                /* One of those resembles a number. */
    bool has_plain_word;               /* One does not. */
} line_summary;

typedef struct {
    table_plan *plan;
    bool is_delimiter_given;
    line_reader headings;
    line_summary header, first_row; /* The header is the last heading, if it has letters. */
    int64_t heading_count, fewest_cells;
    int64_t whole_count;   /* Of the cells that have only a sign and digits. */
    int64_t gap_line;      /* The first of delimiters alone that is passed over above a row; 0 if none is. */
    table_line uneven_row; /* The first with another number of cells than those before. */
    int64_t uneven_count, usual_count;
    /* For each mark: the first cell that needs it to be the decimal one, and the first such as 1.234, in
     * which it could as well part thousands. */
    placed_cell proofs[MARK_COUNT], doubts[MARK_COUNT];
    bool has_sure_thousands;
    bool rules_out_one_column[MARK_COUNT]; /* A whole row is not one number with that decimal mark. */
    bool has_leading_zero;                 /* Past the first cell of a row, as in 1,05. */
} survey;

/* With `notes`, the line counts as evidence of how numbers are written. */
line_summary summarise_line(const table_plan *plan, const table_line *line, survey *notes);
kiln_status refuse_cell(const survey *work, const placed_cell *cell, const char *fault, const char *advice);
kiln_status refuse_word(const survey *work, const placed_cell *word, const char *advice);

/* ---- headings.c: titles, and the columns' names ---- */

/* Finds the first line that has only numbers, and leaves the plan's reader after the last heading. */
kiln_status find_first_row(survey *work);
/* These are for when the rows have been surveyed. */
kiln_status check_headings(const survey *work);
bool has_column_names(const survey *work);
kiln_status fit_column_names(survey *work);

/* ---- labels.c: what pandas and R write to label rows and columns ---- */

kiln_status take_numbered_header(survey *work);
/* These are for when the rows have been surveyed. */
kiln_status settle_row_labels(survey *work);
void warn_of_numbered_columns(const survey *work);

/* ---- decimal_mark.c ---- */

kiln_status choose_decimal_mark(survey *work);

#endif
