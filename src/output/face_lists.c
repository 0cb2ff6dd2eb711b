#include "output/face_lists.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { BUFFER_SIZE = 32768, LONGEST_LINE = 64 };

// Writes line `index` and returns its length, which is 0 for one that is left out.
typedef int line_fn(const pv_face_lists *lists, size_t index, char line[LONGEST_LINE]);

static int span_line(const pv_face_lists *lists, size_t index, char line[LONGEST_LINE])
{
    const pv_pixel_span *span = &lists->spans.items[index];
    return snprintf(line, LONGEST_LINE, "%d,%d,%d,%d\n", span->y, span->x0, span->x1, span->face);
}

static int count_line(const pv_face_lists *lists, size_t face, char line[LONGEST_LINE])
{
    return lists->pixels[face] ? snprintf(line, LONGEST_LINE, "%zu,%" PRId64 "\n", face, lists->pixels[face]) : 0;
}

static pv_status write_lines(const pv_face_lists *lists, pv_output *file, line_fn *format, size_t count,
                             pv_error *error)
{
    pv_status status = PV_OK;
    for (size_t index = 0; file->path && index < count && status == PV_OK;) {
        char buffer[BUFFER_SIZE];
        size_t size = 0;
        while (index < count && size + LONGEST_LINE <= sizeof buffer) {
            size += (size_t)format(lists, index++, buffer + size);
        }
        status = pv_output_write(file, buffer, size, error);
    }
    return status;
}

static pv_status write_heading(pv_output *file, const char *heading, pv_error *error)
{
    return file->path ? pv_output_write(file, heading, strlen(heading), error) : PV_OK;
}

pv_status pv_face_lists_begin(pv_face_lists *lists, uint32_t face_count, pv_error *error)
{
    if (lists->counts_file->path) {
        lists->face_count = face_count;
        lists->pixels = calloc((size_t)face_count + 1, sizeof *lists->pixels);
        if (!lists->pixels) {
            return pv_fail_memory(error);
        }
    }
    pv_status status = write_heading(lists->spans_file, "y,x0,x1,face\n", error);
    return status ? status : write_heading(lists->counts_file, "face,pixels\n", error);
}

pv_status pv_face_lists_add(pv_face_lists *lists, const pv_band *band, pv_error *error)
{
    if (!lists->spans_file->path && !lists->pixels) {
        return PV_OK;
    }
    if (!pv_find_spans(&lists->spans, band)) {
        return pv_fail_memory(error);
    }
    if (lists->pixels) {
        pv_count_span_pixels(lists->spans.items, lists->spans.count, lists->pixels);
    }
    return write_lines(lists, lists->spans_file, span_line, lists->spans.count, error);
}

pv_status pv_face_lists_end(pv_face_lists *lists, pv_error *error)
{
    return write_lines(lists, lists->counts_file, count_line, lists->face_count, error);
}

void pv_face_lists_free(pv_face_lists *lists)
{
    free(lists->pixels);
    free(lists->spans.items);
}
