// An expansion is an exact sum of doubles whose bits do not overlap, smallest first. Zeros are never stored, so
// lattice points, whose differences and products are exact already, keep it to a single term.

#include "geom/predicates.h"

// Each addition lengthens an expansion by at most one. A volume adds 3 minors of 16 terms, each times a double.
typedef struct {
    int count;
    double terms[3 * 16 * 2];
} expansion;

// What rounding took from sum = a + b (Knuth).
static double sum_error(double a, double b, double sum)
{
    double b_part = sum - a;
    return (a - (sum - b_part)) + (b - b_part);
}

static void add(expansion *total, double value)
{
    if (value == 0) {
        return;
    }
    int kept = 0;
    for (int i = 0; i < total->count; i++) {
        double sum = value + total->terms[i];
        double error = sum_error(value, total->terms[i], sum);
        if (error != 0) {
            total->terms[kept++] = error;
        }
        value = sum;
    }
    if (value != 0) {
        total->terms[kept++] = value;
    }
    total->count = kept;
}

static inline void add_product(expansion *total, double a, double b)
{
    double product = a * b;
    if (product != 0) {
        add(total, fma(a, b, -product));
        add(total, product);
    }
}

// Adds (a - a_from) * (b - b_from).
static void add_product_of_differences(expansion *total, double a, double a_from, double b, double b_from)
{
    double a_high = a - a_from;
    double b_high = b - b_from;
    double a_low = sum_error(a, -a_from, a_high);
    double b_low = sum_error(b, -b_from, b_high);
    add_product(total, a_low, b_low);
    add_product(total, a_low, b_high);
    add_product(total, a_high, b_low);
    add_product(total, a_high, b_high);
}

static void set_cross(expansion *total, pv_vec2 a, pv_vec2 a_from, pv_vec2 b, pv_vec2 b_from)
{
    total->count = 0;
    add_product_of_differences(total, a.x, a_from.x, b.y, b_from.y);
    add_product_of_differences(total, a_from.y, a.y, b.x, b_from.x);
}

// Rounding to even leaves a gap between terms, so the smaller ones cannot cancel the largest.
static double rounded(const expansion *total)
{
    double sum = 0;
    for (int i = 0; i < total->count; i++) {
        sum += total->terms[i];
    }
    return sum;
}

double pv_cross2_exact(pv_vec2 a, pv_vec2 a_from, pv_vec2 b, pv_vec2 b_from)
{
    expansion cross;
    set_cross(&cross, a, a_from, b, b_from);
    return rounded(&cross);
}

double pv_volume_exact(const pv_vec3 *a, const pv_vec3 *b, const pv_vec3 *origin, const pv_vec3 *direction)
{
    expansion volume;
    volume.count = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (direction->at[axis] == 0) {
            continue;
        }
        expansion minor;
        pv_vec2 from = pv_drop_axis(origin, axis);
        set_cross(&minor, pv_drop_axis(a, axis), from, pv_drop_axis(b, axis), from);
        for (int i = 0; i < minor.count; i++) {
            add_product(&volume, minor.terms[i], direction->at[axis]);
        }
    }
    return rounded(&volume);
}

pv_vec3 pv_triangle_normal_exact(const pv_vec3 *a, const pv_vec3 *b, const pv_vec3 *c)
{
    pv_vec3 normal;
    for (int axis = 0; axis < 3; axis++) {
        pv_vec2 from = pv_drop_axis(a, axis);
        normal.at[axis] = pv_cross2_exact(pv_drop_axis(b, axis), from, pv_drop_axis(c, axis), from);
    }
    return normal;
}
